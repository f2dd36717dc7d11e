executable('callers', 'callers.c', dependencies: kfd_headers, c_args: '-g', override_options: ['optimization=0', 'b_lto=false'])
pytest_files += files('test_stacktraces.py')
