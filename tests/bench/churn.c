/* SPDX-License-Identifier: MIT */
/*
 * `churn VARIANT CALLS` writes a made-up trace to standard output: buffers of many sizes are
 * allocated, mapped, unmapped and freed. Each variant has addresses, handles and a pid of its own.
 */
#include <err.h>
#include <linux/kfd_ioctl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "trace/writer.h"
#include "util/alloc.h"
#include "util/macros.h"

#define CALLS_A_BUFFER 4
#define LIVE_BUFFERS 64
#define CHANGES 10
#define PAGE 4096
#define GPU_ID 0x1b2c

enum variant {
	BASE,
	ALIKE,
	CHANGED,
	SHUFFLED,
	VRAM,
	EVENTS
};
static const char *const variant_names[] = { "base",     "alike", "changed",
					     "shuffled", "vram",  "events" };

static enum variant variant;
static struct trace_writer *writer;
static uint64_t now;

static struct kfdt_record head(enum kfdt_type type, uint32_t size)
{
	uint32_t pid = 100 + variant;

	now += 1000;
	return (struct kfdt_record){
		.size = size, .type = type, .pid = pid, .tid = pid, .time_ns = now
	};
}

static void put(struct kfdt_record *record)
{
	trace_writer_put(writer, record);
	free(record);
}

static void put_note(enum kfdt_type type, const char *text)
{
	put(record_new_note((struct kfdt_note){ .head = head(type, sizeof(struct kfdt_note)) },
			    text));
}

static void put_half(enum kfdt_type type, uint32_t request, const void *args)
{
	static const uint32_t gpu_id = GPU_ID;
	struct kfdt_call call = { .head = head(type, sizeof(call)),
				  .device = KFDT_KFD,
				  .fd = 3,
				  .request = request,
				  .pointer = 0x7ffc0000 };
	struct kfdt_part part = { .kind = KFDT_PART_ARGS, .size = _IOC_SIZE(request) };
	struct kfdt_record *record = record_append(record_copy(&call.head), part, args);

	if (type == KFDT_ENTRY && (request == AMDKFD_IOC_MAP_MEMORY_TO_GPU ||
				   request == AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU)) {
		part = (struct kfdt_part){
			.kind = KFDT_PART_NESTED,
			.key = offsetof(struct kfd_ioctl_map_memory_to_gpu_args,
					device_ids_array_ptr),
			.size = sizeof(gpu_id),
		};
		record = record_append(record, part, &gpu_id);
	}
	put(record);
}

static uint64_t handle_of(size_t slot)
{
	return (uint64_t)GPU_ID << 32 | (slot + variant);
}

static void put_mapping(uint32_t request, size_t slot)
{
	struct kfd_ioctl_map_memory_to_gpu_args args = { .handle = handle_of(slot),
							 .device_ids_array_ptr = 0x5000,
							 .n_devices = 1 };

	put_half(KFDT_ENTRY, request, &args);
	args.n_success = 1;
	put_half(KFDT_EXIT, request, &args);
}

static void allocate(size_t slot, uint64_t pages)
{
	struct kfd_ioctl_alloc_memory_of_gpu_args args = {
		.va_addr = ((uint64_t)(variant + 1) << 44) + (slot << 24),
		.size = pages * PAGE,
		.gpu_id = GPU_ID,
		.flags = variant == VRAM ? KFD_IOC_ALLOC_MEM_FLAGS_VRAM
					 : KFD_IOC_ALLOC_MEM_FLAGS_GTT,
	};

	put_half(KFDT_ENTRY, AMDKFD_IOC_ALLOC_MEMORY_OF_GPU, &args);
	args.handle = handle_of(slot);
	args.mmap_offset = args.va_addr;
	put_half(KFDT_EXIT, AMDKFD_IOC_ALLOC_MEMORY_OF_GPU, &args);
	put_mapping(AMDKFD_IOC_MAP_MEMORY_TO_GPU, slot);
}

static void release(size_t slot)
{
	struct kfd_ioctl_free_memory_of_gpu_args args = { .handle = handle_of(slot) };

	put_mapping(AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU, slot);
	put_half(KFDT_ENTRY, AMDKFD_IOC_FREE_MEMORY_OF_GPU, &args);
	put_half(KFDT_EXIT, AMDKFD_IOC_FREE_MEMORY_OF_GPU, &args);
}

static uint32_t *choose_sizes(size_t count)
{
	uint32_t *pages = xreallocarray(NULL, count, sizeof(*pages));

	for (size_t i = 0; i < count; i++) {
		long limit = 1L << random() % 12;

		pages[i] = 1 + random() % limit;
	}
	for (size_t i = 0; variant == CHANGED && i < CHANGES; i++)
		pages[i * count / CHANGES] += 1000;
	for (size_t left = count; variant == SHUFFLED && left > 1; left--) {
		size_t other = random() % left;
		uint32_t last = pages[left - 1];

		pages[left - 1] = pages[other];
		pages[other] = last;
	}
	return pages;
}

static void churn_buffers(size_t count)
{
	uint32_t *pages = choose_sizes(count);

	for (size_t i = 0; i < count + LIVE_BUFFERS; i++) {
		if (i >= LIVE_BUFFERS)
			release(i % LIVE_BUFFERS);
		if (i < count)
			allocate(i % LIVE_BUFFERS, pages[i]);
	}
	free(pages);
}

static void churn_events(size_t count)
{
	while (count--) {
		struct kfd_ioctl_create_event_args create = { 0 };
		struct kfd_ioctl_destroy_event_args destroy = { .event_id = 1 };

		put_half(KFDT_ENTRY, AMDKFD_IOC_CREATE_EVENT, &create);
		create.event_id = destroy.event_id;
		put_half(KFDT_EXIT, AMDKFD_IOC_CREATE_EVENT, &create);
		put_half(KFDT_ENTRY, AMDKFD_IOC_DESTROY_EVENT, &destroy);
		put_half(KFDT_EXIT, AMDKFD_IOC_DESTROY_EVENT, &destroy);
	}
}

int main(int argc, char **argv)
{
	size_t calls = argc == 3 ? strtoul(argv[2], NULL, 10) : 0;

	if (calls < CALLS_A_BUFFER)
		errx(2, "usage: churn VARIANT CALLS");
	while (strcmp(variant_names[variant], argv[1]) != 0)
		if (++variant == ARRAY_SIZE(variant_names))
			errx(2, "unknown variant '%s'", argv[1]);

	writer = trace_writer_new(STDOUT_FILENO);
	put_note(KFDT_HEADER, "{\"topology\":[{\"node\":1,\"gpu_id\":6956,\"properties\":{}}]}");
	if (variant == EVENTS)
		churn_events(calls / 2);
	else
		churn_buffers(calls / CALLS_A_BUFFER);
	put_note(KFDT_END, NULL);
	trace_writer_flush(writer);
	if (trace_writer_error(writer))
		errx(EXIT_FAILURE, "cannot write");
	trace_writer_free(writer);
	return EXIT_SUCCESS;
}
