util_sources = files(
  'alloc.c',
  'json.c',
  'markup.c',
  'message.c',
  'proc.c',
  'ranges.c',
  'text.c',
)
