util_sources = files(
  'alloc.c',
  'demangle.c',
  'duration.c',
  'json.c',
  'markup.c',
  'message.c',
  'proc.c',
  'ranges.c',
  'scan.c',
  'string_set.c',
  'text.c',
)
