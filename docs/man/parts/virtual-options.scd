## The virtual GPU

*--virtual*
	Run on the virtual GPU. The options below need this one.

	Its timings say nothing about a real GPU. With *--backend ebpf*, the
	transport is fuse.

; include transport

; include virtual-machine
