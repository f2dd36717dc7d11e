/* SPDX-License-Identifier: MIT */
#include <inttypes.h>
#include <stdio.h>

#include "workload.h"

enum {
	A,
	B,
	C,
	BUFFER_COUNT,
};

static struct job describe(struct problem problem)
{
	uint32_t count = problem.m;
	size_t bytes = count * sizeof(float);

	return (struct job){
		.problem = problem,
		.kernel = "vector_add",
		.buffer_count = BUFFER_COUNT,
		.buffers = { [A] = { bytes }, [B] = { bytes }, [C] = { bytes } },
		.result = { "c", C, TYPE_FLOAT, count },
		.arguments = { { TYPE_BUFFER, .buffer = A },
			       { TYPE_BUFFER, .buffer = B },
			       { TYPE_BUFFER, .buffer = C },
			       { TYPE_UINT, .uint = count } },
		.dimensions = 1,
		.grid = { count, 1, 1 },
		.workgroup = { 64, 1, 1 },
	};
}

static void introduce(const struct job *job)
{
	printf("vector-add: c[i] = a[i] + b[i] for i < %" PRIu32 ", with a[i] = i and b[i] = 2i\n",
	       job->problem.m);
}

static void prepare(struct job *job)
{
	float *a = job->buffers[A].data;
	float *b = job->buffers[B].data;

	for (uint32_t i = 0; i < job->problem.m; i++) {
		a[i] = (float)i;
		b[i] = 2 * (float)i;
	}
}

static void compute(struct job *job)
{
	const float *a = job->buffers[A].data;
	const float *b = job->buffers[B].data;
	float *c = job->buffers[C].data;

	for (uint32_t i = 0; i < job->problem.m; i++)
		c[i] = a[i] + b[i];
}

/* 3x and x + 2x round the same exact value once, so they are equal for every float x. */
static double expected(const struct job *job, size_t index)
{
	(void)job;
	return 3 * (float)index;
}

const struct workload vector_add_workload = {
	.name = "vector-add",
	.default_problem = { 100 },
	.describe = describe,
	.introduce = introduce,
	.prepare = prepare,
	.compute = compute,
	.expected = expected,
};
