/* SPDX-License-Identifier: MIT */
/* Writes a made-up trace of one process on one GPU to standard output. Every call succeeds. */
#ifndef BENCH_MADE_UP_H
#define BENCH_MADE_UP_H

#include "trace/record.h"

#define PAGE 4096
#define GPU_ID 0x1b2c
#define RENDER_MINOR 128

/* The thread of the next record, and how many calls have returned. */
extern uint32_t made_up_tid;
extern uint64_t made_up_calls;

/* With @jitter, the time between records varies as a real clock's does. */
void made_up_start(uint32_t pid, bool jitter);
void made_up_finish(void);

void pass_time(uint64_t ns);
struct kfdt_record *new_note(enum kfdt_type type, const char *text);
/* Writes and frees it. */
void put(struct kfdt_record *record);

/* An array that an ioctl's struct points to, from its first member or from @pointer_at. */
struct array {
	const void *data;
	uint32_t size;
	uint16_t pointer_at;
};

void put_call_half(enum kfdt_type type, struct kfdt_call call, struct abi_bytes args,
		   struct array array);
void put_half(enum kfdt_type type, uint32_t request, const void *args, struct array array);
/* Both halves of one that writes nothing back. */
void put_ioctl(uint32_t request, const void *args);

void put_alloc(uint64_t handle, uint64_t address, uint64_t size, uint32_t flags);
/* MAP_MEMORY_TO_GPU or UNMAP_MEMORY_FROM_GPU */
void put_mapping(uint32_t request, uint64_t handle);
void put_free(uint64_t handle);
void put_create_event(uint32_t id);
void put_destroy_event(uint32_t id);

/* From 1 to 2048, and most often few. */
uint32_t random_pages(void);

#endif
