/* SPDX-License-Identifier: MIT */
/* What the parts of the command processor share. False ends the queue's work, as in queue.h. */
#ifndef VGPU_AQL_H
#define VGPU_AQL_H

#include "../driver/queue.h"
#include "aql_format.h"

/* The address of the runtime's amd_queue_t. */
static inline uint64_t aql_descriptor(const struct queue *queue)
{
	return queue->read_pointer - QUEUE_READ_INDEX;
}

static inline bool aql_has_property(struct queue *queue, uint32_t property, bool *has)
{
	uint32_t properties = 0;
	bool read = queue_read(queue, aql_descriptor(queue) + QUEUE_PROPERTIES, &properties,
			       sizeof(properties));

	*has = properties & property;
	return read;
}

bool signal_read(struct queue *queue, uint64_t signal, int64_t *value);
bool signal_add(struct queue *queue, uint64_t signal, int64_t addend);

/* Fills in dispatch->scratch. It stays empty if the queue has no runtime that provides any. */
bool scratch_acquire(struct queue *queue, struct isa_dispatch *dispatch);
bool scratch_release(struct queue *queue);

#endif
