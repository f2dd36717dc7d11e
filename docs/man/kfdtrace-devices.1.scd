kfdtrace-devices(1)

# NAME

kfdtrace-devices - list the GPUs, as each layer of ROCm and OpenCL sees them

# SYNOPSIS

*kfdtrace devices* [_OPTION_]...

# DESCRIPTION

List KFD nodes, render nodes, HSA agents and OpenCL devices, and say which are
the same GPU.

They are matched by PCI address and render node. AMD's OpenCL gives no PCI
domain, so its devices are not matched where two GPUs differ only in that.

What is missing or broken is a line that says *problem*, such as an ICD file
whose library cannot be loaded. Each driver and runtime is asked in a child
process, so one that hangs or crashes spoils only its own part. ROCr is the one
under /opt/rocm, or else the system's.

# OPTIONS

*--format* *text*|*json*
	For people (the default), or for scripts.

*--timeout* _SECONDS_
	How long a driver or a runtime may take to answer (default: 30).

; include help

## The virtual GPU

*--virtual*
	List the virtual GPU in place of this machine's. The options below imply
	this one.

; include virtual-machine

# EXAMPLES

*kfdtrace devices*
	Find which render node and which agent belong to a GPU.

*kfdtrace devices --gpus 2 --format json*
	Try a script on two virtual GPUs.

# EXIT STATUS

0, whatever is missing or broken; 2 for trouble.

# ENVIRONMENT

*OCL_ICD_VENDORS*, *OPENCL_VENDOR_PATH*
	Where OpenCL's ICD files are, as for the ICD loader.

# SEE ALSO

*kfdtrace*(1), *kfdtrace-doctor*(1)
