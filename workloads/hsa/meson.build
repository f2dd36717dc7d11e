hsa_sources = [
  files('agents.c', 'call.c', 'device.c', 'kernel.c', 'queue.c', 'run.c', 'target.c'),
  library_sources,
]
