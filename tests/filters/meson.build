pytest_files += files('test_filters.py')
