# The kernel's and libdrm's own headers, so that the device shares no mistake with the tracer.
kfd_headers = declare_dependency(
  include_directories: include_directories('compat'),
  dependencies: dependency('libdrm').partial_dependency(compile_args: true, includes: true),
)

subdir('isa')
subdir('driver')
subdir('packets')

vgpu_core = declare_dependency(
  sources: [vgpu_driver_sources, vgpu_packets_sources, files('common.c')],
  dependencies: [kfd_headers, threads, vgpu_isa],
)

vgpu_command_sources = files('command.c')

subdir('inproc')
subdir('fuse')

vgpu_launcher = declare_dependency(
  sources: [vgpu_command_sources, vgpu_model_sources, help_text, files('launcher.c')],
  dependencies: preloadable,
)
