pytest_files += files('test_check_command.py')
pytest_files += files('test_check_devices.py')
pytest_files += files('test_check_queues.py')
pytest_files += files('test_check_waits.py')
