/* SPDX-License-Identifier: MIT */
/* Work for a GPU, one piece at a time: each function returns when the GPU has finished. */
#ifndef KFDTRACE_WORKLOADS_HSA_QUEUE_H
#define KFDTRACE_WORKLOADS_HSA_QUEUE_H

#include "kernel.h"

struct queue {
	hsa_queue_t *aql;
	hsa_signal_t done;
	_Atomic hsa_status_t error; /* set by the runtime's own thread */
};

/* Sets up a zeroed queue, which must not move, and always needs queue_destroy(). */
bool queue_create(struct queue *queue, const struct device *device);
bool queue_destroy(struct queue *queue);

/* The runtime sends copies through queues of its own, usually to an SDMA engine. */
bool queue_copy(struct queue *queue, void *to, hsa_agent_t to_agent, const void *from,
		hsa_agent_t from_agent, size_t size);
bool queue_dispatch(struct queue *queue, const struct kernel *kernel, const struct job *job,
		    void *kernarg);

#endif
