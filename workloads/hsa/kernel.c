/* SPDX-License-Identifier: MIT */
#include "kernel.h"

#include <error.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

static bool read_descriptor(struct kernel *kernel, const struct device *device)
{
	char name[NAME_MAX + 1];
	hsa_executable_symbol_t symbol;

	snprintf(name, sizeof(name), "%s.kd", device->code->kernel);
	return CALL(hsa_executable_get_symbol_by_name, kernel->executable, name, &device->gpu,
		    &symbol) &&
	       CALL(hsa_executable_symbol_get_info, symbol,
		    HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &kernel->object) &&
	       CALL(hsa_executable_symbol_get_info, symbol,
		    HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE,
		    &kernel->kernarg_size) &&
	       CALL(hsa_executable_symbol_get_info, symbol,
		    HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE,
		    &kernel->group_segment_size) &&
	       CALL(hsa_executable_symbol_get_info, symbol,
		    HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE,
		    &kernel->private_segment_size);
}

bool kernel_load(struct kernel *kernel, const struct device *device)
{
	hsa_profile_t profile;

	return CALL(hsa_agent_get_info, device->gpu, HSA_AGENT_INFO_PROFILE, &profile) &&
	       CALL(hsa_code_object_reader_create_from_memory, device->code->elf,
		    device->code->size, &kernel->reader) &&
	       CALL(hsa_executable_create_alt, profile, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT,
		    NULL, &kernel->executable) &&
	       CALL(hsa_executable_load_agent_code_object, kernel->executable, device->gpu,
		    kernel->reader, NULL, NULL) &&
	       CALL(hsa_executable_freeze, kernel->executable, NULL) &&
	       read_descriptor(kernel, device);
}

bool kernel_unload(struct kernel *kernel)
{
	bool ok = true;

	if (kernel->executable.handle)
		ok &= CALL(hsa_executable_destroy, kernel->executable);
	if (kernel->reader.handle)
		ok &= CALL(hsa_code_object_reader_destroy, kernel->reader);
	return ok;
}

/* Arguments lie in order, each aligned to its size. Hidden ones may follow, and are zero. */
bool kernel_write_arguments(const struct kernel *kernel, const struct job *job,
			    void *const *addresses, void *kernarg)
{
	size_t offset = 0;

	memset(kernarg, 0, kernel->kernarg_size);
	for (const struct argument *argument = job->arguments; argument->kind != ARGUMENT_END;
	     argument++) {
		const void *value = &argument->uint;
		size_t size = sizeof(argument->uint);

		if (argument->kind == ARGUMENT_BUFFER) {
			value = &addresses[argument->buffer];
			size = sizeof(*addresses);
		}
		offset = roundup(offset, size);
		if (offset + size > kernel->kernarg_size) {
			error(0, 0, "%s takes %" PRIu32 " bytes of arguments, and was given more",
			      job->kernel, kernel->kernarg_size);
			return false;
		}
		memcpy((char *)kernarg + offset, value, size);
		offset += size;
	}
	return true;
}
