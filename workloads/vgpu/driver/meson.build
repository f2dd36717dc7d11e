vgpu_driver_sources = files(
  'drm.c',
  'events.c',
  'files.c',
  'hardware.c',
  'kfd.c',
  'memory.c',
  'process.c',
  'queues.c',
  'svm.c',
  'tables.c',
  'topology.c',
)

# For a transport that sees the process's calls to mmap().
vgpu_mmap_sources = files('mmap.c')
