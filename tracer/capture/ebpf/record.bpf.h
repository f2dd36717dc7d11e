/* SPDX-License-Identifier: MIT */
/* Building records and sending them. A function that is not static is verified only once. */
#ifndef EBPF_RECORD_H
#define EBPF_RECORD_H

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "capture/ebpf/kernel_types.bpf.h"
#include "capture/ebpf/shared.h"
#include "util/macros.h"

#define PAGE 4096UL
/* Parts that are cut to nothing can start past PARTS_MAX. */
#define LAST_PART_START (PARTS_MAX + 512)

const volatile struct settings settings;
uint64_t lost;

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, RING_SIZE);
} ring SEC(".maps");

/* No program runs twice at once on a CPU, but one can interrupt another. So each has a desk. */
enum desk {
	DESK_ENTER,
	DESK_EXIT,
	DESK_FORK,
	DESK_EXEC,
	DESK_DEATH,
	DESKS,
};

struct draft {
	uint8_t entry_head[ABI_HEAD_MAX + sizeof(uint64_t)];
	uint32_t entry_head_size;
	uint32_t bytes_before_look;
	union {
		struct kfdt_record record;
		struct kfdt_call call;
		struct kfdt_note note;
		uint8_t bytes[LAST_PART_START + PART_MAX + 2 * sizeof(struct kfdt_part)];
	};
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, DESKS);
	__type(key, uint32_t);
	__uint(value_size, sizeof(struct draft));
} drafts SEC(".maps");

static __always_inline struct draft *draft_on(uint32_t desk)
{
	return bpf_map_lookup_elem(&drafts, &desk);
}

static __always_inline void count_loss(void)
{
	__sync_fetch_and_add(&lost, 1);
}

/* Gives the verifier a bound that the compiler cannot optimise away. */
static __always_inline uint64_t at_most(uint64_t value, uint64_t most)
{
	asm volatile("if %[value] <= %[most] goto +1; %[value] = %[most]"
		     : [value] "+r"(value)
		     : [most] "r"(most));
	return value;
}

static __always_inline struct kfdt_part *next_part(struct draft *draft)
{
	return (struct kfdt_part *)(draft->bytes + at_most(draft->record.size, LAST_PART_START));
}

static __always_inline void finish_part(struct draft *draft, struct kfdt_part *place,
					struct kfdt_part part)
{
	uint64_t *last = (uint64_t *)((char *)(place + 1) + at_most(part.size & ~7U, PART_MAX));

	*place = part;
	*last &= BIT(8 * (part.size % 8)) - 1;
	draft->record.size += sizeof(part) + KFDT_ALIGN(part.size);
}

static __always_inline uint64_t readable_length(void *to, uint64_t from, uint64_t size)
{
	uint64_t length = 0;

	for (unsigned int page = 0; page <= PART_MAX / PAGE && length < size; page++) {
		char byte;

		if (bpf_probe_read_user(&byte, 1, (void *)(from + length)))
			break;
		length += PAGE - (from + length) % PAGE;
	}
	length = at_most(MIN(length, size), PART_MAX);
	return bpf_probe_read_user(to, length, (void *)from) ? 0 : length;
}

/* Copies the program's memory. A page that it has not touched, or that is swapped, is unreadable.
 */
__noinline int add_part(uint32_t desk, uint32_t kind, uint32_t key, uint64_t from, uint64_t size)
{
	struct draft *draft = draft_on(desk);
	struct kfdt_part part = { .kind = kind, .key = key }, *place;
	uint64_t kept;

	if (!draft || draft->record.size > LAST_PART_START)
		return 0;
	place = next_part(draft);
	kept = at_most(MIN(size, PARTS_MAX - MIN(draft->record.size, PARTS_MAX)), PART_MAX);
	part.size = kept;
	part.state = kept < size ? KFDT_CUT : KFDT_WHOLE;
	if (bpf_probe_read_user(place + 1, kept, (void *)from)) {
		part.size = readable_length(place + 1, from, kept);
		part.state = KFDT_UNREADABLE;
	}
	finish_part(draft, place, part);
	return 0;
}

__noinline int add_string(uint32_t desk, uint64_t from, uint64_t most)
{
	struct draft *draft = draft_on(desk);
	struct kfdt_part part = { .kind = KFDT_PART_TEXT }, *place;
	long length;

	if (!draft)
		return 0;
	place = next_part(draft);
	length = bpf_probe_read_user_str(place + 1, at_most(most + 2, PART_MAX), (void *)from) - 1;
	if (length < 0)
		part.state = KFDT_UNREADABLE;
	else if ((uint64_t)length > most)
		part.state = KFDT_CUT;
	part.size = length < 0 ? 0 : MIN((uint64_t)length, most);
	finish_part(draft, place, part);
	return 0;
}

/* @size is a constant. */
static __always_inline void add_own_args(struct draft *draft, const void *args, size_t size)
{
	struct kfdt_part *place = (struct kfdt_part *)(&draft->call + 1);

	__builtin_memcpy(place + 1, args, size);
	finish_part(draft, place, (struct kfdt_part){ .kind = KFDT_PART_ARGS, .size = size });
}

/*
 * Entries leave some room, so that a call whose entry was kept also keeps its exit. While the ring
 * is under half full, each CPU looks only now and then.
 */
static __always_inline bool has_room_for_entry(struct draft *draft)
{
	uint64_t used;

	if (draft->bytes_before_look > draft->record.size) {
		draft->bytes_before_look -= draft->record.size;
		return true;
	}
	used = bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA);
	draft->bytes_before_look = used < RING_SIZE / 2 ? PAGE : 0;
	return used < RING_SIZE - RING_SIZE / 16;
}

/* Waking the collector would cost more than all the rest, so it polls. */
static __always_inline bool send(struct draft *draft)
{
	uint64_t size = at_most(draft->record.size, sizeof(draft->bytes));
	bool is_urgent = draft->record.type == SESSION_INSPECT;

	if ((draft->record.type != KFDT_ENTRY || has_room_for_entry(draft)) &&
	    !bpf_ringbuf_output(&ring, draft->bytes, size,
				is_urgent ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP))
		return true;
	count_loss();
	return false;
}

#endif
