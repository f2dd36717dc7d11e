project(
  'kfdtrace',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-fno-strict-aliasing', # records are read both as words and as structs
  cc.get_supported_arguments(
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wundef',
    '-Wvla',
    '-Wwrite-strings',
    '-Wno-missing-field-initializers',
  ),
  language: 'c',
)

public_headers = include_directories('include')
threads = dependency('threads')
# A sanitized build is slow anyway, and would take minutes to link.
lto = 'b_lto=@0@'.format(get_option('b_sanitize') == 'none')

subdir('tracer')
subdir('kernels')
subdir('workloads')

# kfdtrace finds its companions beside itself, so they are all linked in this directory.
executable('kfdtrace', dependencies: tracer_program, override_options: lto)
executable('kfdtrace-workload', dependencies: workload_program)
executable('kfdtrace-virtual', dependencies: vgpu_launcher)
executable('kfdtrace-vgpud', dependencies: vgpu_fuse)

# A stray export from a preloaded library would replace one of the program's own functions.
shared_library(
  'kfdtrace-preload',
  dependencies: tracer_preload,
  gnu_symbol_visibility: 'hidden',
  override_options: lto, # a traced call passes through five of its files
)
shared_library('kfdtrace-vgpu', dependencies: vgpu_inproc, gnu_symbol_visibility: 'hidden')

subdir('tests')
