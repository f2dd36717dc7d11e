pytest_files += files('test_hardware.py')
