model_sources = files(
  'effects.c',
  'event.c',
  'expected.c',
  'fields.c',
  'flight.c',
  'gpu.c',
  'kernel.c',
  'model.c',
  'object.c',
  'place.c',
  'process.c',
  'timeline.c',
)
