/* SPDX-License-Identifier: MIT */
#include "model/driver.h"

#include "abi/smi.h"
#include "model/place.h"
#include "util/clock.h"

#define NOTABLY_UNMOVED_NS (10 * NS_PER_S)

struct kfdt_queue_sample queue_sample_of(const struct kfdt_record *record)
{
	struct abi_bytes args = record_args(record);

	return (struct kfdt_queue_sample){ abi_read(args, 0, 8), abi_read(args, 8, 8) };
}

static void follow_queue(struct event *event, struct object *queue)
{
	struct kfdt_queue_sample now = queue_sample_of(event->first);
	uint64_t time_ns = event->first->time_ns;

	event->subject = object_get(queue);
	if (queue->pending_ns && queue->pending_read == now.read)
		event->unmoved_ns = time_ns - MIN(queue->pending_ns, time_ns);
	else
		queue->pending_ns = now.read != now.write ? time_ns : 0;
	queue->pending_read = now.read;
}

void driver_note_relate(struct event *event)
{
	const struct kfdt_note *note = record_note(event->first);
	struct object_store *store = &event->process->objects;
	struct object *queue;
	struct smi_event smi;
	struct place place;

	if (note->head.type == KFDT_QUEUE_SAMPLE) {
		queue = store_find(store, (struct object_key){ note->value, OBJECT_QUEUE });
		if (queue)
			follow_queue(event, queue);
	} else if (note->head.type == KFDT_SMI_EVENT &&
		   smi_parse(record_text(event->first), &smi) && smi_has(&smi, SMI_ADDRESS)) {
		place = place_address(store, smi.fields[SMI_ADDRESS]);
		if (place.kind == PLACE_INSIDE)
			event->subject = object_get(place.buffer);
	}
}

bool event_is_routine_sample(const struct event *event)
{
	return event->first->type == KFDT_THREAD_SAMPLE ||
	       (event->first->type == KFDT_QUEUE_SAMPLE && event->unmoved_ns < NOTABLY_UNMOVED_NS);
}
