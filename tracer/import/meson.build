import_sources = files(
  'import.c',
  'kernel.c',
  'lines.c',
  'log.c',
  'runtime.c',
  'strace.c',
  'strace_calls.c',
  'strace_line.c',
  'strace_tasks.c',
  'symbols.c',
  'thunk.c',
  'tinygrad.c',
)
