pytest_files += files('test_inject_rules.py')
