pytest_files += files('test_export_html.py', 'test_export_page.py', 'test_export_perfetto.py')
