/* SPDX-License-Identifier: MIT */
#include "model/stack.h"

struct frames frames_of(const struct kfdt_record *stack)
{
	return (struct frames){
		record_args(stack),
		record_text(stack),
		part_bytes(record_part(stack, KFDT_PART_TEXT, KFDT_STACK_FUNCTIONS)),
		part_bytes(record_part(stack, KFDT_PART_TEXT, KFDT_STACK_SOURCES)),
	};
}

static struct abi_bytes next_or_empty(struct abi_bytes *list)
{
	struct abi_bytes item;

	return text_list_next(list, &item) ? item : part_bytes(NULL);
}

bool frames_next(struct frames *frames, struct frame *frame)
{
	if (frames->addresses.size < sizeof(frame->address))
		return false;
	frame->address = abi_read(frames->addresses, 0, sizeof(frame->address));
	frames->addresses.data += sizeof(frame->address);
	frames->addresses.size -= sizeof(frame->address);
	frame->module = next_or_empty(&frames->modules);
	frame->function = next_or_empty(&frames->functions);
	frame->source = next_or_empty(&frames->sources);
	return true;
}
