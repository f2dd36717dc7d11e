/* SPDX-License-Identifier: MIT */
#include "packets.h"

#include <inttypes.h>
#include <stdio.h>

void packets_fault_on_miss(struct queue *queue, const char *actor)
{
	const struct miss *miss = &queue->miss;
	char reason[128];

	(void)snprintf(reason, sizeof(reason), "%s %s 0x%" PRIx64 ", which is %s", actor,
		       miss->write ? "wrote to" : "read from", miss->address,
		       miss->read_only ? "read-only" : "not mapped");
	queue_fault(queue, reason);
}

/* Such a queue can be created, but ROCr never gives one any work. */
static void pm4_run(struct queue *queue)
{
	uint64_t doorbell;
	struct ring ring;

	while (queue_poll(queue, &doorbell, &ring)) {
		if (doorbell == DOORBELL_NOT_RUNG) {
			queue_pause(queue);
			continue;
		}
		queue->miss = (struct miss){ .address = ring.address };
		queue_fault(queue, "PM4 queues are not implemented");
	}
}

void packets_run(struct queue *queue)
{
	if (queue->type == KFD_IOC_QUEUE_TYPE_COMPUTE_AQL)
		aql_run(queue);
	else if (queue->type == KFD_IOC_QUEUE_TYPE_SDMA)
		sdma_run(queue);
	else
		pm4_run(queue);
}
