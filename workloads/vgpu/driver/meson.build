vgpu_driver_sources = files(
  'drm.c',
  'events.c',
  'hardware.c',
  'kfd.c',
  'memory.c',
  'process.c',
  'queues.c',
  'tables.c',
  'topology.c',
)

# For a transport that sees the process's calls to mmap().
vgpu_mmap_sources = files('mmap.c')
