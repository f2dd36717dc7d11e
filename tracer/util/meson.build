util_sources = files(
  'alloc.c',
  'json.c',
  'markup.c',
  'message.c',
  'proc.c',
  'ranges.c',
  'string_set.c',
  'text.c',
)
