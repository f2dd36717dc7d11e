/* SPDX-License-Identifier: MIT */
#include "call.h"

#include <error.h>

#define NAMED(status) [-(status)] = #status

/* OpenCL has no function that names a status. These are the ones that our calls can give. */
static const char *const status_names[] = {
	NAMED(CL_DEVICE_NOT_FOUND),
	NAMED(CL_DEVICE_NOT_AVAILABLE),
	NAMED(CL_COMPILER_NOT_AVAILABLE),
	NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE),
	NAMED(CL_OUT_OF_RESOURCES),
	NAMED(CL_OUT_OF_HOST_MEMORY),
	NAMED(CL_BUILD_PROGRAM_FAILURE),
	NAMED(CL_MAP_FAILURE),
	NAMED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
	NAMED(CL_INVALID_VALUE),
	NAMED(CL_INVALID_PLATFORM),
	NAMED(CL_INVALID_DEVICE),
	NAMED(CL_INVALID_CONTEXT),
	NAMED(CL_INVALID_COMMAND_QUEUE),
	NAMED(CL_INVALID_MEM_OBJECT),
	NAMED(CL_INVALID_PROGRAM_EXECUTABLE),
	NAMED(CL_INVALID_KERNEL_NAME),
	NAMED(CL_INVALID_ARG_INDEX),
	NAMED(CL_INVALID_ARG_SIZE),
	NAMED(CL_INVALID_KERNEL_ARGS),
	NAMED(CL_INVALID_WORK_GROUP_SIZE),
	NAMED(CL_INVALID_WORK_ITEM_SIZE),
	NAMED(CL_INVALID_OPERATION),
	NAMED(CL_INVALID_BUFFER_SIZE),
	NAMED(CL_INVALID_GLOBAL_WORK_SIZE),
};

cl_int opencl_status;

bool opencl_succeeded(const char *what, cl_int status)
{
	const cl_int count = sizeof(status_names) / sizeof(*status_names);

	if (status == CL_SUCCESS)
		return true;
	if (status < 0 && status > -count && status_names[-status])
		error(0, 0, "%s failed with status %d: %s", what, status, status_names[-status]);
	else
		error(0, 0, "%s failed with status %d", what, status);
	return false;
}

void *opencl_created(const char *what, void *object)
{
	return opencl_succeeded(what, opencl_status) ? object : NULL;
}
