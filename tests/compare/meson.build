pytest_files += files('test_compare.py')
