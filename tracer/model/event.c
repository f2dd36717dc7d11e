/* SPDX-License-Identifier: MIT */
#include "model/event.h"

#include <assert.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/ioctl.h>

struct event *event_new(const struct kfdt_record *record, struct process *process)
{
	struct event *event = xzalloc(sizeof(*event));

	event->references = 1;
	event->process = process_get(process);
	event->phase = phase_get(process ? process->phase : NULL);
	event->in = event->out = part_bytes(NULL);
	if (record->type == KFDT_EXIT) {
		event_set_exit(event, record);
		event->first = event->exit;
	} else if (record->type == KFDT_ENTRY) {
		event->first = event->entry = record_copy(record);
		event->in = record_args(event->entry);
	} else {
		event->first = record_copy(record);
	}
	if (record_is_call(record))
		event->request = call_request(record_call(record));
	return event;
}

void event_set_exit(struct event *event, const struct kfdt_record *exit)
{
	event->exit = record_copy(exit);
	event->out = record_args(event->exit);
	event->state = CALL_RETURNED;
}

struct event *event_get(struct event *event)
{
	event->references++;
	return event;
}

void event_put(struct event *event)
{
	if (--event->references)
		return;
	for (size_t i = 0; i < event->related_count; i++)
		object_put(event->related[i]);
	free(event->related);
	object_put(event->subject);
	phase_put(event->phase);
	span_put(event->span);
	process_put(event->process);
	if (event->first != event->exit)
		free((void *)event->first);
	free(event->exit);
	free(event->stack);
	free(event);
}

unsigned int event_kfd_request(const struct event *event)
{
	const struct kfdt_call *call = event_call(event);

	if (!event->request || call->syscall != KFDT_IOCTL || call->device != KFDT_KFD)
		return 0;
	return event->request->fields ? _IOC_NR(call->request) : 0;
}

bool event_duration(const struct event *event, uint64_t *ns)
{
	if (!event->entry || !event->exit)
		return false;
	if ((event->entry->flags | event->exit->flags) & (KFDT_NO_TIME | KFDT_FOUND) &&
	    !(event->exit->flags & KFDT_DURATION_ONLY))
		return false;
	*ns = MAX(event->exit->time_ns, event->entry->time_ns) - event->entry->time_ns;
	return true;
}

bool event_has_args(const struct event *event)
{
	const struct kfdt_part *in = record_part(event->entry, KFDT_PART_ARGS, 0);
	const struct kfdt_part *out = record_part(event->exit, KFDT_PART_ARGS, 0);

	return (in && in->state == KFDT_WHOLE) || (out && out->state == KFDT_WHOLE);
}

uint64_t struct_member(const struct abi_field *fields, struct abi_bytes bytes, ...)
{
	size_t offset = 0, size = 0;
	va_list path;

	va_start(path, bytes);
	for (const char *name; (name = va_arg(path, const char *));) {
		const struct abi_field *field = abi_field_named(fields, name);

		assert(field);
		offset += field->offset;
		size = field->size;
		fields = field->members;
	}
	va_end(path);
	return abi_read(bytes, offset, size);
}

uint64_t event_in(const struct event *event, const char *name)
{
	return struct_member(event->request->fields,
			     event->in.size >= event->out.size ? event->in : event->out, name,
			     NULL);
}

uint64_t event_out(const struct event *event, const char *name)
{
	return struct_member(event->request->fields,
			     event->out.size >= event->in.size ? event->out : event->in, name,
			     NULL);
}

struct nested_array event_array(const struct event *event, const struct kfdt_record *half)
{
	const struct abi_nested *nested = event->request->nested;
	struct abi_bytes bytes =
		part_bytes(record_part(half, KFDT_PART_NESTED, nested->pointer_at));

	return (struct nested_array){ &nested->element, bytes, bytes.size / nested->element.size };
}

struct abi_bytes array_item(const struct nested_array *array, size_t index)
{
	return (struct abi_bytes){ array->bytes.data + index * array->element->size,
				   array->element->size };
}
