/* SPDX-License-Identifier: MIT */
/* The compiled kernels, which embed.py puts in the program. */
#ifndef KFDTRACE_KERNELS_CODE_OBJECTS_H
#define KFDTRACE_KERNELS_CODE_OBJECTS_H

#include <stddef.h>

struct code_object {
	const char *kernel; /* the name of the source file, and of the kernel in it */
	const char *target; /* a processor such as "gfx906", with any xnack and sramecc setting */
	const void *elf;
	size_t size;
};

/* Ends with an entry whose kernel is NULL. */
extern const struct code_object code_objects[];

#endif
