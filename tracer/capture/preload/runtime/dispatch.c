/* SPDX-License-Identifier: MIT */
#include "capture/preload/runtime/dispatch.h"

#include <stdlib.h>
#include <string.h>

#include "capture/preload/peek.h"
#include "capture/preload/runtime/kernels.h"
#include "capture/preload/runtime/spans.h"
#include "capture/preload/send.h"
#include "util/macros.h"

#define QUEUE_COOPERATIVE 2
#define PACKET_INVALID 1
#define PACKET_KERNEL_DISPATCH 2

/* The start of amd_queue_t, which the GPU's firmware reads too. */
struct rocr_queue {
	uint32_t type, features;
	uint64_t ring, doorbell;
	uint32_t size;
	uint8_t unused[28];
	uint64_t write_index;
	uint8_t unused_too[64];
	uint64_t read_index;
};

/* hsa_kernel_dispatch_packet_t */
struct packet {
	uint8_t type, fences;
	uint16_t dimensions;
	uint16_t workgroup[4];
	uint32_t grid[3];
	uint32_t private_size, group_size;
	uint64_t kernel_object;
	uint64_t unused[3];
};

/* Never freed but used again, so that a store to any other signal takes no lock. */
struct queue {
	struct queue *next;
	_Atomic uint64_t doorbell; /* 0 when unused */
	uint64_t address, ring;
	uint32_t size;
	bool is_shared; /* each hsa_queue_create() gives the same one */
	uint64_t first_unread, end_rung;
	uint64_t *read_in_slot; /* the index of the last packet read from each, plus one */
};

static struct queue *find_doorbell(const struct runtime_state *state, uint64_t doorbell)
{
	struct queue *queue = state->queues;

	while (queue && atomic_load_explicit(&queue->doorbell, memory_order_relaxed) != doorbell)
		queue = queue->next;
	return queue;
}

static void forget(struct queue *queue)
{
	queue->doorbell = 0;
	queue->address = 0;
	free(queue->read_in_slot);
	queue->read_in_slot = NULL;
}

static void send_dispatch(const struct caller *caller, const struct queue *queue, uint64_t index,
			  const struct packet *packet, const char *name)
{
	struct kfdt_note note = { .head.type = KFDT_DISPATCH };
	struct kfdt_dispatch dispatch = {
		.ring = queue->ring,
		.packet = index,
		.kernel_object = packet->kernel_object,
		.grid = { packet->grid[0], packet->grid[1], packet->grid[2] },
		.workgroup = { packet->workgroup[0], packet->workgroup[1], packet->workgroup[2] },
		.private_size = packet->private_size,
		.group_size = packet->group_size,
	};
	struct kfdt_part args = { .kind = KFDT_PART_ARGS, .size = sizeof(dispatch) };
	size_t length = name ? strlen(name) : 0;
	struct kfdt_part text = { .kind = KFDT_PART_TEXT,
				  .state = length > SESSION_PAYLOAD_MAX ? KFDT_CUT : KFDT_WHOLE,
				  .size = MIN(length, SESSION_PAYLOAD_MAX) };
	struct draft draft;

	spans_record(caller);
	if (!draft_start(&draft, caller, &note.head, sizeof(note),
			 part_room(args.size) + part_room(text.size)))
		return;
	draft_add_own(&draft, args, &dispatch);
	if (name)
		draft_add_own(&draft, text, name);
	draft_send(&draft);
}

/* Returns false if the packet has yet to be written, by a thread that will then ring for it. */
static bool read_packet(const struct caller *caller, const struct queue *queue, uint64_t index,
			uint64_t end_written)
{
	const struct packet *slot = (const struct packet *)queue->ring + index % queue->size;
	struct packet packet;
	const char *name;

	/* The header comes first in the copy, and is written last. */
	if (peek(caller, &packet, slot, sizeof(packet)) < sizeof(packet))
		return true;
	if (packet.type == PACKET_INVALID && index >= end_written)
		return false;
	name = kernel_name(&caller->process->runtime, packet.kernel_object);
	/* After another thread's ring the GPU may have run it, which wipes out only its type. */
	if (packet.type == PACKET_KERNEL_DISPATCH || (packet.type == PACKET_INVALID && name))
		send_dispatch(caller, queue, index, &packet, name);
	return true;
}

/* Reads each packet before @end that has not been read. @is_over: no thread is writing one. */
static void read_ring(const struct caller *caller, struct queue *queue, uint64_t end, bool is_over)
{
	struct rocr_queue now;

	/* It may have gone unseen, as in hsa_shut_down(), and left its handle to another signal. */
	if (peek(caller, &now, (void *)queue->address, sizeof(now)) < sizeof(now) ||
	    now.doorbell != queue->doorbell || now.ring != queue->ring) {
		forget(queue);
		return;
	}
	queue->end_rung = MAX(queue->end_rung, MIN(end, now.read_index + queue->size));
	for (uint64_t index = queue->first_unread; index < queue->end_rung; index++) {
		uint64_t *last_read = &queue->read_in_slot[index % queue->size];
		bool is_overwritten = index + queue->size < queue->end_rung;

		if (*last_read <= index) {
			if (is_overwritten)
				caller->session->lost++;
			else if (!read_packet(caller, queue, index,
					      is_over ? now.write_index : now.read_index))
				continue;
			*last_read = index + 1;
		}
		if (index == queue->first_unread)
			queue->first_unread++;
	}
}

void signal_storing(const struct runtime_call *call)
{
	struct caller caller = self();
	uint64_t doorbell = call->arg[0];
	struct queue *queue = doorbell ? find_doorbell(&caller.process->runtime, doorbell) : NULL;
	struct runtime_state *state = queue ? runtime_lock() : NULL;

	if (!state)
		return;
	if (queue->doorbell == doorbell)
		read_ring(&caller, queue, call->arg[1] + 1, false);
	runtime_unlock(state);
}

static void follow(struct runtime_state *state, const struct rocr_queue *made)
{
	struct queue *queue = find_doorbell(state, made->doorbell);

	if (queue && queue->is_shared && queue->ring == made->ring &&
	    queue->end_rung <= made->write_index)
		return;
	if (queue)
		forget(queue);
	queue = find_doorbell(state, 0);
	if (!queue) {
		queue = calloc(1, sizeof(*queue));
		if (!queue)
			return;
		queue->next = state->queues;
		state->queues = queue;
	}
	queue->read_in_slot = calloc(made->size, sizeof(*queue->read_in_slot));
	if (!queue->read_in_slot)
		return;
	queue->address = (uintptr_t)made;
	queue->ring = made->ring;
	queue->size = made->size;
	queue->is_shared = made->type == QUEUE_COOPERATIVE;
	queue->first_unread = queue->end_rung = made->write_index;
	queue->doorbell = made->doorbell;
}

void queue_created(const struct runtime_call *call)
{
	struct runtime_state *state = (int)call->result == 0 ? runtime_lock() : NULL;

	if (!state)
		return;
	/* The last of its eight parameters. */
	follow(state, *(const struct rocr_queue **)call->stack[1]);
	runtime_unlock(state);
}

void queue_going(const struct runtime_call *call)
{
	struct runtime_state *state = call->arg[0] ? runtime_lock() : NULL;
	struct caller caller = self();

	if (!state)
		return;
	for (struct queue *queue = state->queues; queue; queue = queue->next) {
		if (queue->address != call->arg[0])
			continue;
		read_ring(&caller, queue, 0, !queue->is_shared);
		if (!queue->is_shared)
			forget(queue);
	}
	runtime_unlock(state);
}
