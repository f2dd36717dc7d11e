pytest_files += files('test_inject_rules.py', 'test_inject_sweep.py')
