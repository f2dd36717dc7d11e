/* SPDX-License-Identifier: MIT */
/* Include this after the header that defines the F_ commands: libc's, or for BPF the kernel's. */
#ifndef ABI_FCNTL_H
#define ABI_FCNTL_H

#include <stdint.h>

/* The third argument is whatever a register held, unless the command takes one. */
static inline uint64_t abi_fcntl_argument(int command, unsigned long argument)
{
	switch (command) {
	case F_GETFD:
	case F_GETFL:
	case F_GETOWN:
		return 0;
	case F_DUPFD:
	case F_DUPFD_CLOEXEC:
	case F_SETFD:
	case F_SETFL:
		return (unsigned int)argument;
	default:
		return argument;
	}
}

#endif
