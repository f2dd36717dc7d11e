pytest_files += files('test_count_results.py', 'test_dev.py')
