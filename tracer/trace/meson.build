trace_sources = files(
  'codec.c',
  'header.c',
  'reader.c',
  'record.c',
  'writer.c',
)
