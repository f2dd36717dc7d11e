subdir('isa')
vgpu_launcher = disabler()
vgpu_inproc = disabler()
