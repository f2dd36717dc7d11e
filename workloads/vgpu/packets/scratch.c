/* SPDX-License-Identifier: MIT */
/*
 * Scratch memory. The runtime allocates it when the command processor asks, through the queue's
 * error signal, and clears that signal once it has.
 */
#include <string.h>
#include <sys/param.h>

#include "aql.h"

#define WAVE_LANES 64

static bool read_scratch(struct queue *queue, struct isa_scratch *scratch)
{
	struct queue_scratch fields;

	if (!queue_read(queue, aql_descriptor(queue) + QUEUE_SCRATCH, &fields, sizeof(fields)))
		return false;
	memcpy(scratch->resource, fields.resource, sizeof(fields.resource));
	scratch->waves = SCRATCH_WAVES(fields.ring_size);
	scratch->wave_size = SCRATCH_WAVE_SIZE(fields.ring_size);
	return true;
}

static bool is_enough(const struct isa_dispatch *dispatch)
{
	const uint16_t *size = dispatch->workgroup_size;

	return dispatch->scratch.wave_size / WAVE_LANES >= dispatch->private_segment_size &&
	       dispatch->scratch.waves >=
		       howmany((uint64_t)size[0] * size[1] * size[2], WAVE_LANES);
}

static bool ask_runtime(struct queue *queue, enum aql_error request)
{
	uint64_t signal;
	int64_t value;

	if (!queue_read(queue, aql_descriptor(queue) + QUEUE_ERROR_SIGNAL, &signal, sizeof(signal)))
		return false;
	if (!signal)
		return true;
	if (!signal_add(queue, signal, request))
		return false;
	while (signal_read(queue, signal, &value)) {
		if (!value)
			return true;
		queue_pause(queue);
	}
	return false;
}

bool scratch_acquire(struct queue *queue, struct isa_dispatch *dispatch)
{
	if (!read_scratch(queue, &dispatch->scratch))
		return false;
	if (is_enough(dispatch))
		return true;
	if (!ask_runtime(queue, AQL_NEEDS_SCRATCH) || !read_scratch(queue, &dispatch->scratch))
		return false;
	if (!is_enough(dispatch))
		dispatch->scratch = (struct isa_scratch){ 0 };
	return true;
}

/* The runtime wants a large allocation back at once, and drops the property when it has it. */
bool scratch_release(struct queue *queue)
{
	bool once;

	if (!aql_has_property(queue, QUEUE_PROPERTY_SCRATCH_ONCE, &once) ||
	    (once && !ask_runtime(queue, AQL_RETURNS_SCRATCH)))
		return false;
	while (aql_has_property(queue, QUEUE_PROPERTY_SCRATCH_ONCE, &once)) {
		if (!once)
			return true;
		queue_pause(queue);
	}
	return false;
}
