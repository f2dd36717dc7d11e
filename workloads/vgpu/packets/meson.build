vgpu_packets_sources = files('aql.c', 'packets.c', 'scratch.c', 'sdma.c', 'signal.c')
