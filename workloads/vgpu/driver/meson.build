vgpu_driver_sources = files(
  'drm.c',
  'events.c',
  'hardware.c',
  'kfd.c',
  'memory.c',
  'mmap.c',
  'process.c',
  'queues.c',
  'tables.c',
  'topology.c',
)
