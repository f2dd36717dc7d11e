/* SPDX-License-Identifier: MIT */
/* An OpenCL library with two GPUs: AMD's kind at 03:00.0, and another maker's at 0001:41:00.0. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char amd_gpu, other_gpu;

__attribute__((constructor)) static void misbehave(void)
{
	const char *how = getenv("MOCK_OPENCL");

	if (how && strcmp(how, "hang") == 0)
		pause();
	else if (how)
		abort();
}

static cl_int give(void *to, size_t room, size_t *size_given, const void *from, size_t size)
{
	if (size_given)
		*size_given = size;
	memcpy(to, from, size < room ? size : room);
	return CL_SUCCESS;
}

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
	*count = 1;
	platforms[0] = NULL;
	return room ? CL_SUCCESS : CL_INVALID_VALUE;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info what, size_t room, void *value,
			 size_t *size)
{
	static const char name[] = "Mock\033[2J";

	return platform || what != CL_PLATFORM_NAME ? CL_INVALID_VALUE
						    : give(value, room, size, name, sizeof(name));
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room,
		      cl_device_id *devices, cl_uint *count)
{
	*count = 2;
	devices[0] = (cl_device_id)&other_gpu;
	devices[1] = (cl_device_id)&amd_gpu;
	return platform || !type || room < 2 ? CL_INVALID_VALUE : CL_SUCCESS;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t room, void *value,
		       size_t *size)
{
	static const unsigned char topology[24] = { 1, [21] = 3 };
	static const cl_device_pci_bus_info_khr pci = { 1, 0x41, 0, 0 };
	static const cl_device_type type = CL_DEVICE_TYPE_GPU;

	if (what == CL_DEVICE_TYPE)
		return give(value, room, size, &type, sizeof(type));
	if (what == CL_DEVICE_TOPOLOGY_AMD && device == (cl_device_id)&amd_gpu)
		return give(value, room, size, topology, sizeof(topology));
	if (what == CL_DEVICE_PCI_BUS_INFO_KHR && device == (cl_device_id)&other_gpu)
		return give(value, room, size, &pci, sizeof(pci));
	return CL_INVALID_VALUE;
}
