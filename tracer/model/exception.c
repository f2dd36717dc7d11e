/* SPDX-License-Identifier: MIT */
#include "model/exception.h"

#include <string.h>

#include "abi/kfd.h"

static bool read_exception(const struct nested_array *events, size_t index, struct object *event,
			   struct exception *found)
{
	/* Of an event older than the trace, only a fault's data can be told from a signal's. */
	bool is_fault = event->type == KFD_EVENT_MEMORY || event->predates_trace;

	if (!is_fault && event->type != KFD_EVENT_HW_EXCEPTION)
		return false;
	*found = (struct exception){ event, is_fault, .data = array_item(events, index) };
	found->fields = abi_field_named(events->element->members,
					is_fault ? "memory_exception_data" : "hw_exception_data")
				->members;
	found->gpu_id = struct_member(found->fields, found->data, "gpu_id", NULL);
	return found->gpu_id;
}

bool event_exception(const struct event *wait, struct exception *found)
{
	struct nested_array before, after;

	if (!event_succeeded(wait))
		return false;
	before = event_array(wait, wait->entry);
	after = event_array(wait, wait->exit);
	for (size_t i = 0; i < MIN(after.count, wait->related_count); i++) {
		/* The caller's array can hold an old one. */
		if (!wait->related[i] || (i < before.count && memcmp(array_item(&before, i).data,
								     array_item(&after, i).data,
								     after.element->size) == 0))
			continue;
		if (read_exception(&after, i, wait->related[i], found))
			return event_out(wait, "wait_result") == KFD_WAIT_COMPLETE;
	}
	return false;
}
