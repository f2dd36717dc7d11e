*--transport* *inproc*|*fuse*
	Answer calls inside the process (the default), or as real system calls,
	which strace and eBPF can see.
