opencl_sources = files('call.c', 'devices.c', 'run.c')
