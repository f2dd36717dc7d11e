# These run none of our C that other tests do not.
if get_option('b_sanitize') == 'none'
  pytest_files += files('test_schemas.py')
endif
