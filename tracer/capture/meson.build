capture_sources = files(
  'capture.c',
  'command.c',
  'kernel_log.c',
  'inject.c',
  'inject_condition.c',
  'lanes.c',
  'mappings.c',
  'preload_source.c',
  'tracker.c',
  'witness.c',
)

subdir('preload')
subdir('ebpf')
