/* SPDX-License-Identifier: MIT */
/*
 * A workload describes a job (a kernel with its buffers, arguments and grid) and checks the result.
 * An API runs any job. Neither knows the other.
 */
#ifndef KFDTRACE_WORKLOADS_WORKLOAD_H
#define KFDTRACE_WORKLOADS_WORKLOAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define JOB_MAX_BUFFERS 4
#define JOB_MAX_ARGUMENTS 16

struct buffer {
	size_t size;
	bool is_result;
	void *data; /* in ordinary host memory */
};

enum argument_kind {
	ARGUMENT_END,
	ARGUMENT_BUFFER,
	ARGUMENT_UINT,
};

struct argument {
	enum argument_kind kind;
	union {
		size_t buffer; /* an index into the job's buffers */
		uint32_t uint;
	};
};

struct job {
	const char *kernel;
	uint32_t size; /* of the problem, in the workload's own unit */
	size_t buffer_count;
	struct buffer buffers[JOB_MAX_BUFFERS];
	struct argument arguments[JOB_MAX_ARGUMENTS + 1];
	unsigned dimensions;
	uint32_t grid[3]; /* in work-items */
	uint16_t workgroup[3];
};

struct workload {
	const char *name;
	uint32_t default_size;
	/* The job for a problem of this size. Its buffers have no data yet. */
	struct job (*describe)(uint32_t size);
	/* Fills the inputs, and prints a line that states the problem. */
	void (*prepare)(struct job *job);
	/* Does the kernel's work on the CPU. */
	void (*compute)(struct job *job);
	/* Checks every element of the result, and prints a line that starts with PASS or FAIL. */
	bool (*check)(const struct job *job);
};

/* Each function starts the runtime, lists its devices and stops it. False follows a message. */
struct api {
	const char *name;
	/* Copies every buffer to a GPU, runs the kernel, and copies the results back. */
	bool (*run_on_device)(struct job *job);
	/* Calls compute() instead, and leaves the GPU alone. */
	bool (*run_on_host)(struct job *job, void (*compute)(struct job *job));
};

extern const struct workload vector_add_workload;
extern const struct api rocr_api;

#endif
