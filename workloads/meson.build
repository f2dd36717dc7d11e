rocm_runpath = '-Wl,--enable-new-dtags,-rpath,' + rocm_path / 'lib'
library_sources = files('library.c')

subdir('hsa')
subdir('opencl')
subdir('rocblas')

# The whole program but its kernels, so that a test can link it with others.
workload_host_code = declare_dependency(
  link_whole: static_library(
    'workload',
    help_text,
    ['check.c', 'dgemm.c', 'main.c', 'memset.c', 'options.c', 'problem.c', 'vector_add.c'],
    [hsa_sources, opencl_sources, rocblas_sources],
    include_directories: [public_headers, kernel_headers, rocm_headers],
  ),
  include_directories: kernel_headers,
  dependencies: dependency('dl'),
  link_args: rocm_runpath,
)
workload_program = declare_dependency(sources: code_objects, dependencies: workload_host_code)
