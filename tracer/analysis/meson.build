analysis_sources = files(
  'tally.c',
)
