host_sources = files(
  'ask.c',
  'ask_drm.c',
  'ask_hsa.c',
  'ask_opencl.c',
  'devices.c',
  'libraries.c',
  'machine.c',
  'sysfs.c',
  'threads.c',
)
subdir('doctor')

# ROCr and OpenCL are loaded at run time, so only their headers are needed.
rocm_headers = get_option('rocm_path') / 'include'
host_dependencies = declare_dependency(
  include_directories: include_directories(
    import('fs').is_file(rocm_headers / 'hsa/hsa.h') ? rocm_headers : '.',
    is_system: true,
  ),
  dependencies: dependency('libdrm'),
)
