vgpu_model_sources = files('models.c')

vgpu_driver_sources = vgpu_model_sources + files(
  'drm.c',
  'events.c',
  'files.c',
  'hardware.c',
  'kfd.c',
  'memory.c',
  'process.c',
  'queue_buffers.c',
  'queues.c',
  'save_area.c',
  'svm.c',
  'tables.c',
  'topology.c',
)

# For a transport that sees the process's calls to mmap().
vgpu_mmap_sources = files('mmap.c')
