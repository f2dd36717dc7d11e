/* SPDX-License-Identifier: MIT */
/* The packet processors. Each runs its queue until it is stopped or meets something it cannot do.
 */
#ifndef VGPU_PACKETS_H
#define VGPU_PACKETS_H

#include "../driver/queue.h"

void packets_run(struct queue *queue);

void aql_run(struct queue *queue);
void sdma_run(struct queue *queue);

/* Raises the fault for the access in queue->miss, which @actor made. */
void packets_fault_on_miss(struct queue *queue, const char *actor);

#endif
