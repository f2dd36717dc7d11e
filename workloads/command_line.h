/* SPDX-License-Identifier: MIT */
/* The workloads' options. `kfdtrace run` takes them too, and passes them on. */
#ifndef KFDTRACE_WORKLOADS_COMMAND_LINE_H
#define KFDTRACE_WORKLOADS_COMMAND_LINE_H

#include <getopt.h>

enum workload_option {
	WORKLOAD_API = 1024, /* clear of letters, and of record's options */
	WORKLOAD_DEVICE,
	WORKLOAD_GPU,
	WORKLOAD_HARDWARE,
	WORKLOAD_HOST_ONLY,
	WORKLOAD_PLATFORM,
	WORKLOAD_PRESET,
	WORKLOAD_REPEAT,
	WORKLOAD_ROCM_PATH,
	WORKLOAD_SIZE,
	WORKLOAD_TRANSPOSE,
};

/* Each is X(name, has_arg, value). */
/* clang-format off */
#define WORKLOAD_OPTIONS(X) \
	X("api", required_argument, WORKLOAD_API) \
	X("device", required_argument, WORKLOAD_DEVICE) \
	X("gpu", required_argument, WORKLOAD_GPU) \
	X("hardware", no_argument, WORKLOAD_HARDWARE) \
	X("host-only", no_argument, WORKLOAD_HOST_ONLY) \
	X("platform", required_argument, WORKLOAD_PLATFORM) \
	X("preset", required_argument, WORKLOAD_PRESET) \
	X("repeat", required_argument, WORKLOAD_REPEAT) \
	X("rocm-path", required_argument, WORKLOAD_ROCM_PATH) \
	X("size", required_argument, WORKLOAD_SIZE) \
	X("transpose", required_argument, WORKLOAD_TRANSPOSE)

#define WORKLOAD_FOR_GETOPT(name, has_arg, value) { name, has_arg, NULL, value },

#define WORKLOAD_HELP \
	"Workloads:\n" \
	"  vector-add              c[i] = a[i] + b[i], in floats; 100 elements by default\n" \
	"  memset                  values[i] = i, in unsigned integers; 512 by default\n" \
	"  dgemm                   C = 1.1 op(A) op(B) + 0.9 C, in doubles; 150x140x30 by default\n" \
	"\n" \
	"Options:\n" \
	"  --api API               hsa (the default), opencl, or for dgemm rocblas\n" \
	"  --size N                the number of elements; for dgemm, N or MxNxK\n" \
	"  --transpose NN|NT|TN|TT for dgemm: whether A and B are transposed (default: NN)\n" \
	"  --preset rocblas-sample for dgemm: rocBLAS's example, which is NT and 1023x1024x1025\n" \
	"  --repeat N              copy, compute and check N times\n" \
	"  --host-only             start the runtime and list its devices, but compute on the CPU\n" \
	"  --gpu N                 which of the runtime's AMD GPUs to use, counting from 0\n" \
	"  --platform N|NAME       for opencl: a platform's number, or a part of its name\n" \
	"  --device N|NAME         for opencl: a device's number, or a part of its name\n" \
	"  --rocm-path DIR         use the ROCm libraries in DIR: another ROCm, or a private build\n"
/* clang-format on */

#endif
