# Debian ships no pkg-config file for ROCr.
rocm_path = get_option('rocm_path')
if import('fs').is_file(rocm_path / 'include/hsa/hsa.h')
  rocr = declare_dependency(
    dependencies: cc.find_library('hsa-runtime64', dirs: rocm_path / 'lib'),
    include_directories: include_directories(rocm_path / 'include', is_system: true),
    link_args: '-Wl,-rpath,' + rocm_path / 'lib',
  )
else
  rocr = cc.find_library('hsa-runtime64', has_headers: 'hsa/hsa.h')
endif

hsa_sources = files('agents.c', 'call.c', 'device.c', 'kernel.c', 'queue.c', 'run.c')
