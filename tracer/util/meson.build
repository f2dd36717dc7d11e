util_sources = files(
  'alloc.c',
  'json.c',
  'message.c',
  'ranges.c',
  'text.c',
)
