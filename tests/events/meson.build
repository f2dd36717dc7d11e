pytest_files += files('test_events_live.py', 'test_events_shown.py')
