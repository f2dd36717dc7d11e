test(
  'save_area',
  executable('save-area', 'save_area.c', dependencies: [cmocka, tracer_core]),
  env: test_env,
  protocol: 'tap',
  suite: 'doctor',
)

pytest_files += files()
