test(
  'save_area',
  executable('save-area', 'save_area.c', dependencies: [cmocka, tracer_core]),
  env: test_env,
  protocol: 'tap',
  suite: 'doctor',
)

shared_library('mock-driver', 'mock_driver.c', dependencies: kfd_headers)

pytest_files += files('test_doctor.py')
