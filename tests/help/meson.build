# These run none of our C that other tests do not.
if get_option('b_sanitize') == 'none'
  shared_module('getopt_spy', 'getopt_spy.c')
  pytest_files += files('test_help_completion.py', 'test_help_options.py', 'test_help_pages.py')
endif
