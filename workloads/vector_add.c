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

static struct job describe(uint32_t count)
{
	size_t bytes = count * sizeof(float);

	return (struct job){
		.kernel = "vector_add",
		.size = count,
		.buffer_count = BUFFER_COUNT,
		.buffers = { [A] = { bytes }, [B] = { bytes }, [C] = { bytes, .is_result = true } },
		.arguments = { { ARGUMENT_BUFFER, .buffer = A },
			       { ARGUMENT_BUFFER, .buffer = B },
			       { ARGUMENT_BUFFER, .buffer = C },
			       { ARGUMENT_UINT, .uint = count } },
		.dimensions = 1,
		.grid = { count, 1, 1 },
		.workgroup = { 64, 1, 1 },
	};
}

static void prepare(struct job *job)
{
	float *a = job->buffers[A].data;
	float *b = job->buffers[B].data;

	for (uint32_t i = 0; i < job->size; i++) {
		a[i] = (float)i;
		b[i] = 2 * (float)i;
	}
	printf("vector-add: c[i] = a[i] + b[i] for i < %" PRIu32 ", with a[i] = i and b[i] = 2i\n",
	       job->size);
}

static void compute(struct job *job)
{
	const float *a = job->buffers[A].data;
	const float *b = job->buffers[B].data;
	float *c = job->buffers[C].data;

	for (uint32_t i = 0; i < job->size; i++)
		c[i] = a[i] + b[i];
}

/* 3x and x + 2x round the same exact value once, so they are equal for every float x. */
static float expected(uint32_t i)
{
	return 3 * (float)i;
}

static bool check(const struct job *job)
{
	const float *c = job->buffers[C].data;
	uint32_t wrong = 0;
	uint32_t first = 0;

	for (uint32_t i = 0; i < job->size; i++) {
		if (c[i] != expected(i) && wrong++ == 0)
			first = i;
	}
	if (wrong) {
		printf("FAIL: c[%" PRIu32 "] is %.9g, expected %.9g; %" PRIu32 " of %" PRIu32
		       " elements wrong\n",
		       first, c[first], expected(first), wrong, job->size);
		return false;
	}
	printf("PASS: %" PRIu32 " of %" PRIu32 " elements correct\n", job->size, job->size);
	return true;
}

const struct workload vector_add_workload = {
	.name = "vector-add",
	.default_size = 100,
	.describe = describe,
	.prepare = prepare,
	.compute = compute,
	.check = check,
};
