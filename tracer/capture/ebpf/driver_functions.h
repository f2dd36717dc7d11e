/* SPDX-License-Identifier: MIT */
/* The functions of amdgpu whose failures --kernel reports. */
#ifndef EBPF_DRIVER_FUNCTIONS_H
#define EBPF_DRIVER_FUNCTIONS_H

#include <stddef.h>
#include <stdint.h>

struct driver_function {
	const char *name;
	uint32_t tag; /* TAG_POINTER, TAG_OUTERMOST */
};

extern const struct driver_function driver_functions[];
extern const size_t driver_function_count;

#endif
