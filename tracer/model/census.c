/* SPDX-License-Identifier: MIT */
#include "model/census.h"

#define LIMIT(what, most) { "too many " what " at once: the limit is " #most, most }

static const struct {
	const char *refusal;
	size_t most;
} limits[CENSUS_KINDS] = {
	[CENSUS_OBJECTS] = LIMIT("buffers, queues and events", 2000000),
	[CENSUS_PROCESSES] = LIMIT("processes", 100000),
	[CENSUS_THREADS] = LIMIT("threads", 4000000),
	[CENSUS_FDS] = LIMIT("device fds", 1000000),
	[CENSUS_OWN_QUEUES] = LIMIT("queues in one process", 8192),
	[CENSUS_VARIETIES] = LIMIT("kinds of request, error or event", 16384),
};

static size_t counts[CENSUS_KINDS];
static unsigned int passed; /* a bit for each kind */

void census_start(void)
{
	passed = 0;
}

void census_note(enum census_kind kind, size_t count)
{
	if (count > limits[kind].most)
		passed |= 1U << kind;
}

void census_add(enum census_kind kind)
{
	census_note(kind, ++counts[kind]);
}

void census_remove(enum census_kind kind)
{
	counts[kind]--;
}

const char *census_excess(void)
{
	return passed ? limits[__builtin_ctz(passed)].refusal : NULL;
}
