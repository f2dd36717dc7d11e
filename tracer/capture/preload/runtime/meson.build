preload_sources += files(
  'dispatch.c',
  'functions.c',
  'imports.c',
  'kernels.c',
  'ranges.c',
  'spans.c',
  'state.c',
  'stubs.c',
)
