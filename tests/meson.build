cmocka = dependency('cmocka', required: get_option('tests'))
pytest = find_program('pytest-3', 'pytest', required: get_option('tests'))
if not cmocka.found() or not pytest.found()
  subdir_done()
endif

test_env = environment(
  {
    'CMOCKA_MESSAGE_OUTPUT': 'TAP',
    'KFDTRACE_BUILD': meson.project_build_root(),
    'PYTHONDONTWRITEBYTECODE': '1',
  },
)

# Each directory adds its pytest files to this list.
pytest_files = []

subdir('tools')
subdir('isa')
subdir('vgpu')
subdir('workloads')
subdir('hardware')
subdir('abi')
subdir('trace')
subdir('e2e')
subdir('preload')
subdir('vm')
subdir('recording')
subdir('ebpf')
subdir('import')
subdir('diff')
subdir('compare')
subdir('check')
subdir('doctor')
subdir('inject')
subdir('events')
subdir('runtime')
subdir('stacktraces')
subdir('filters')
subdir('summary')
subdir('export')
subdir('bench')

fs = import('fs')
foreach file : pytest_files
  test(
    fs.stem(file),
    pytest,
    args: ['--tap', '-p', 'no:terminal', file],
    env: test_env,
    protocol: 'tap',
    suite: fs.name(fs.parent(file)),
    timeout: 600,
  )
endforeach
