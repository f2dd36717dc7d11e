pytest_files += files()
