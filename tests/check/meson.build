pytest_files += files('test_check_command.py')
