trace_sources = files(
  'codec.c',
  'header.c',
  'reader.c',
  'record.c',
  'topology.c',
  'writer.c',
)
