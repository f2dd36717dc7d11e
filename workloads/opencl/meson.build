cc.has_header('CL/cl.h', required: true, args: '-DCL_TARGET_OPENCL_VERSION=120')

opencl_sources = files('call.c', 'devices.c', 'run.c')
