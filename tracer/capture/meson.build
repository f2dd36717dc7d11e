capture_sources = files(
  'capture.c',
  'command.c',
  'lanes.c',
  'mappings.c',
  'tracker.c',
)

subdir('preload')
