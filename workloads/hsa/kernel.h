/* SPDX-License-Identifier: MIT */
/* A kernel, loaded onto a GPU. */
#ifndef KFDTRACE_WORKLOADS_HSA_KERNEL_H
#define KFDTRACE_WORKLOADS_HSA_KERNEL_H

#include "device.h"
#include "workload.h"

struct kernel {
	hsa_code_object_reader_t reader;
	hsa_executable_t executable;
	const struct code_object *code;
	uint64_t object;
	uint32_t kernarg_size;
	uint32_t group_segment_size;
	uint32_t private_segment_size;
};

/* Loads the device's code object into a zeroed kernel, which then always needs kernel_unload(). */
bool kernel_load(struct kernel *kernel, const struct device *device);
bool kernel_unload(struct kernel *kernel);
void kernel_print(const struct kernel *kernel);

/* Writes the job's arguments to kernarg_size bytes, given its buffers' addresses on the GPU. */
bool kernel_write_arguments(const struct kernel *kernel, const struct job *job,
			    void *const *addresses, void *kernarg);

#endif
