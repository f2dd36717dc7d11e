abi_sources = files(
  'abi.c',
  'drm_requests.c',
  'kfd_debugger.c',
  'kfd_profiler.c',
  'kfd_requests.c',
  'kfd_types.c',
  'nested.c',
  'rocm.c',
  'save_area.c',
  'syscalls.c',
)

# What the driver says in words. The hooks have no use for it.
abi_text_sources = files(
  'kernel_message.c',
  'smi.c',
)
