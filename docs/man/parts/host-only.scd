*--host-only*
	Start the runtime and list its devices, but compute on the CPU.
