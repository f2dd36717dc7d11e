subdir('hsa')

# The whole program but its code objects, so that a test can link it with others.
workload_host_code = declare_dependency(
  link_whole: static_library(
    'workload',
    ['main.c', 'options.c', 'vector_add.c', hsa_sources],
    include_directories: [public_headers, kernel_headers],
    dependencies: rocr,
  ),
  include_directories: kernel_headers,
  dependencies: rocr,
)
workload_program = declare_dependency(sources: code_objects, dependencies: workload_host_code)

subdir('vgpu')
