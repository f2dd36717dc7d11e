pytest_files += files('test_summary.py')
