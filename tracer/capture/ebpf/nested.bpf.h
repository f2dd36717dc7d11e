/* SPDX-License-Identifier: MIT */
/* Copying the buffers that an ioctl's struct points to, by the rules of the ABI tables. */
#ifndef EBPF_NESTED_H
#define EBPF_NESTED_H

#include "capture/ebpf/record.bpf.h"

#pragma clang attribute push(__attribute__((always_inline)), apply_to = function)

/* Both heads are followed by room for a whole word. */
uint64_t abi_read(struct abi_bytes bytes, size_t offset, size_t size)
{
	uint64_t word = *(const uint64_t *)(bytes.data + at_most(offset, ABI_HEAD_MAX));

	size = at_most(bytes.size - at_most(offset, bytes.size), size);
	return size < sizeof(word) ? word & (BIT(8 * size) - 1) : word;
}

#include "abi/nested.c" /* NOLINT(bugprone-suspicious-include): BPF has no linker here */

#pragma clang attribute pop

static __always_inline const struct kfdt_part *args_part(const struct draft *draft)
{
	return (const struct kfdt_part *)(&draft->call + 1);
}

static __always_inline struct nested_run nested_run_of(const struct kfdt_call *call)
{
	uint64_t device = at_most(call->device, KFDT_DRM), number = call->request & 0xff;

	/* KFD goes by the number alone, whatever the type letter; but the kernel takes its own. */
	if (device == KFDT_DRM ? (call->request >> 8 & 0xff) != ABI_DRM_TYPE
			       : !(call->request >> 16))
		return (struct nested_run){ 0 };
	return (struct nested_run){ settings.runs[device][number].first,
				    settings.runs[device][number].count };
}

__noinline int add_nested_buffer(uint32_t desk, uint32_t rule)
{
	const struct abi_nested *nested =
		(const struct abi_nested *)&settings.rules[at_most(rule, NESTED_RULES_MAX - 1)];
	struct draft *draft = draft_on(desk);
	struct abi_bytes entry, exit;
	uint64_t size;

	/* Or the compiler would take the rules for the zeros that they are before loading. */
	asm volatile("" : "+r"(nested));
	if (!draft)
		return 0;
	entry = (struct abi_bytes){ draft->entry_head, draft->entry_head_size };
	exit = (struct abi_bytes){ (const uint8_t *)(args_part(draft) + 1), entry.size };
	if (draft->record.type == KFDT_ENTRY)
		size = abi_nested_input_size(nested, entry);
	else
		size = abi_nested_output_size(nested, entry, exit);
	/* After a failure, a buffer for output still holds the program's own data. */
	if (!size || (nested->element.flow == ABI_OUT && draft->call.error))
		return 0;
	return add_part(desk, KFDT_PART_NESTED, nested->pointer_at,
			abi_read(entry, nested->pointer_at, sizeof(uint64_t)), size);
}

/* How much of the struct in a draft the rules may read, or 0 if that is not all there. */
static __always_inline uint32_t head_size(const struct draft *draft)
{
	uint32_t wanted = MIN(draft->call.request >> 16 & 0x3fff, ABI_HEAD_MAX);

	return args_part(draft)->size >= wanted ? wanted : 0;
}

static __always_inline void add_nested(uint32_t desk, struct nested_run run)
{
	for (uint32_t i = 0; i < NESTED_RUN_MAX && i < run.count; i++)
		add_nested_buffer(desk, run.first + i);
}

#endif
