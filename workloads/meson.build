workload_program = disabler()
subdir('vgpu')
