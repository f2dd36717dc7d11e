host_sources = files(
  'libraries.c',
  'machine.c',
  'sysfs.c',
  'threads.c',
)
