output_sources = files(
  'field_json.c',
  'field_text.c',
  'fields.c',
  'fold.c',
  'jsonl.c',
  'request.c',
  'row.c',
  'story.c',
  'story_kfd.c',
  'story_system.c',
  'text.c',
  'title.c',
)
