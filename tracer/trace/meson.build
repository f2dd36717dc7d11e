trace_sources = files(
  'codec.c',
  'header.c',
  'read_ahead.c',
  'reader.c',
  'record.c',
  'topology.c',
  'writer.c',
)
