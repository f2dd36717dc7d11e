executable(
  'calls',
  'calls.c',
  include_directories: tracer_headers,
  dependencies: [kfd_headers, threads],
)
executable('runtime_mix', 'runtime_mix.c', dependencies: rocr)
executable('churn', 'churn.c', dependencies: [kfd_headers, tracer_core])
shared_module(
  'fprintf_shim',
  'fprintf_shim.c',
  include_directories: tracer_headers,
  override_options: 'b_sanitize=none',
)

pytest_files += files('test_bench.py')
