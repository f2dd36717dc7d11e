rocblas_sources = files('run.c')
