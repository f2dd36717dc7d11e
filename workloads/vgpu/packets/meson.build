vgpu_packets_sources = files('aql.c', 'packets.c', 'sdma.c')
