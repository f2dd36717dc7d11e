# Debian ships no pkg-config file for ROCr. The workloads need only its headers; some tests link it.
if import('fs').is_file(rocm_path / 'include/hsa/hsa.h')
  rocr = declare_dependency(
    dependencies: cc.find_library('hsa-runtime64', dirs: rocm_path / 'lib'),
    include_directories: include_directories(rocm_path / 'include', is_system: true),
    link_args: rocm_runpath,
  )
else
  rocr = cc.find_library('hsa-runtime64', has_headers: 'hsa/hsa.h')
endif

hsa_sources = [
  files('agents.c', 'call.c', 'device.c', 'kernel.c', 'queue.c', 'run.c', 'target.c'),
  library_sources,
]
