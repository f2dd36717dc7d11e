executable(
  'calls',
  'calls.c',
  include_directories: tracer_headers,
  dependencies: [kfd_headers, threads],
)
executable('runtime_mix', 'runtime_mix.c', dependencies: rocr)
made_up = static_library('made_up', 'made_up.c', dependencies: [kfd_headers, tracer_core])
foreach name : ['churn', 'mix']
  executable(name, name + '.c', link_with: made_up, dependencies: [kfd_headers, tracer_core])
endforeach
shared_module(
  'fprintf_shim',
  'fprintf_shim.c',
  include_directories: tracer_headers,
  override_options: 'b_sanitize=none',
)

pytest_files += files('test_bench.py')
