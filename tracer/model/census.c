/* SPDX-License-Identifier: MIT */
#include "model/census.h"

#include <stddef.h>

#define LIMIT(what, most) { "too many " what " at once: the limit is " #most, most }

static const struct {
	const char *refusal;
	size_t most;
} limits[CENSUS_KINDS] = {
	[CENSUS_OBJECTS] = LIMIT("buffers, queues and events", 2000000),
	[CENSUS_PROCESSES] = LIMIT("processes", 100000),
	[CENSUS_THREADS] = LIMIT("threads", 4000000),
	[CENSUS_FDS] = LIMIT("device fds", 1000000),
};

static size_t counts[CENSUS_KINDS];
static unsigned int passed; /* a bit for each kind */

void census_add(enum census_kind kind)
{
	if (counts[kind]++ == limits[kind].most)
		passed |= 1U << kind;
}

void census_remove(enum census_kind kind)
{
	if (--counts[kind] == limits[kind].most)
		passed &= ~(1U << kind);
}

const char *census_excess(void)
{
	return passed ? limits[__builtin_ctz(passed)].refusal : NULL;
}
