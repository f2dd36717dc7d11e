/* SPDX-License-Identifier: MIT */
/*
 * `mix CALLS BUFFERS [bare]` writes a made-up trace of a long run to standard output. Each step
 * makes the calls that ROCr makes for it: a random one of the live buffers is replaced, a kernel is
 * launched and waited for, or the runtime's own thread is woken. `bare` leaves out attribution.
 * The number of runtime calls goes to standard error.
 */
#include <err.h>
#include <linux/kfd_ioctl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "made_up.h"
#include "util/alloc.h"

#define PID 100
#define SLOT_PAGES 4096ULL
#define RING 0x7e0000000000
#define QUEUE_HANDLE ((uint64_t)GPU_ID << 32)
#define FIRST_SIGNAL 3
#define SIGNALS 64
/* The header's own shifts a signed 1. */
#define WRITABLE (1U << 31)
#define FOR_EVER 0xfffffffe

static struct buffer {
	uint64_t handle, address, size;
	bool on_device;
} *buffers;
static bool attributes;
static size_t runtime_calls;

static void begin(const char *function)
{
	if (attributes)
		put(new_note(KFDT_SPAN_BEGIN, function));
	runtime_calls += attributes;
}

static void end(void)
{
	if (attributes)
		put(new_note(KFDT_SPAN_END, NULL));
}

static void put_cpu_mapping(enum kfdt_syscall syscall, const struct buffer *buffer)
{
	struct kfdt_mmap_args args = { buffer->address, buffer->size, buffer->address,
				       PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED };
	struct kfdt_call call = { .syscall = syscall, KFDT_DRM, RENDER_MINOR, .fd = 6 };
	struct abi_bytes bytes = { (const uint8_t *)&args, sizeof(args) };

	if (syscall == KFDT_MUNMAP) {
		call.fd = -1;
		bytes.size = offsetof(struct kfdt_mmap_args, offset);
	}
	put_call_half(KFDT_ENTRY, call, bytes, (struct array){ 0 });
	call.result = syscall == KFDT_MMAP ? (int64_t)buffer->address : 0;
	put_call_half(KFDT_EXIT, call, (struct abi_bytes){ 0 }, (struct array){ 0 });
}

/* It moves about in its slot, and so overlaps freed buffers in part. */
static void allocate(size_t slot)
{
	struct buffer *buffer = &buffers[slot];

	*buffer = (struct buffer){
		.handle = QUEUE_HANDLE + 1 + slot,
		.address = 0x7f0000000000 - (slot * SLOT_PAGES + random() % 2048) * PAGE,
		.size = random_pages() * PAGE,
		.on_device = random() % 4 == 0,
	};
	begin("hsa_amd_memory_pool_allocate");
	put_alloc(buffer->handle, buffer->address, buffer->size,
		  WRITABLE | (buffer->on_device ? KFD_IOC_ALLOC_MEM_FLAGS_VRAM
						: KFD_IOC_ALLOC_MEM_FLAGS_USERPTR));
	if (buffer->on_device) {
		put_cpu_mapping(KFDT_MMAP, buffer);
	} else {
		end();
		begin("hsa_amd_agents_allow_access");
	}
	put_mapping(AMDKFD_IOC_MAP_MEMORY_TO_GPU, buffer->handle);
	end();
}

static void replace_buffer(size_t slot)
{
	begin("hsa_amd_memory_pool_free");
	put_free(buffers[slot].handle);
	if (buffers[slot].on_device)
		put_cpu_mapping(KFDT_MUNMAP, &buffers[slot]);
	end();
	allocate(slot);
}

static void put_wait_half(enum kfdt_type type, const struct kfd_event_data *events, uint32_t count)
{
	struct kfd_ioctl_wait_events_args args = { 0x6000, count, count == 1, FOR_EVER };

	put_half(type, AMDKFD_IOC_WAIT_EVENTS, &args,
		 (struct array){ events, count * sizeof(*events) });
}

static void launch_and_wait(void)
{
	static const char *const kernels[] = { "gemm", "softmax", "layer_norm", "all_reduce" };
	static uint64_t packets;
	struct kfd_event_data signal = { .event_id = FIRST_SIGNAL + random() % SIGNALS };
	struct kfdt_dispatch packet = {
		RING, packets++, RING + PAGE, { 65536, 1, 1 }, { 64, 1, 1 }
	};
	struct kfdt_part part = { KFDT_PART_ARGS, .size = sizeof(packet) };
	const char *kernel = kernels[random() % ARRAY_SIZE(kernels)];

	if (attributes)
		put(record_append(new_note(KFDT_DISPATCH, kernel), part, &packet));
	begin("hsa_signal_wait_scacquire");
	put_wait_half(KFDT_ENTRY, &signal, 1);
	pass_time(random() % 2000000);
	put_wait_half(KFDT_EXIT, &signal, 1);
	end();
}

static void put_runtime_thread(enum kfdt_type type)
{
	static const struct kfd_event_data events[] = { { .event_id = 1 }, { .event_id = 2 } };

	made_up_tid = PID + 1;
	put_wait_half(type, events, ARRAY_SIZE(events));
	made_up_tid = PID;
}

static void wake_runtime_thread(void)
{
	begin("hsa_amd_signal_async_handler");
	put_ioctl(AMDKFD_IOC_SET_EVENT, &(struct kfd_ioctl_set_event_args){ .event_id = 1 });
	end();
	put_runtime_thread(KFDT_EXIT);
	put_runtime_thread(KFDT_ENTRY);
}

static void replace_signal(void)
{
	uint32_t id = FIRST_SIGNAL + random() % SIGNALS;

	begin("hsa_signal_destroy");
	put_destroy_event(id);
	end();
	begin("hsa_signal_create");
	put_create_event(id);
	end();
}

static void start_runtime(void)
{
	begin("hsa_init");
	for (uint32_t id = 1; id < FIRST_SIGNAL + SIGNALS; id++)
		put_create_event(id);
	put_alloc(QUEUE_HANDLE, RING, PAGE, KFD_IOC_ALLOC_MEM_FLAGS_USERPTR);
	put_mapping(AMDKFD_IOC_MAP_MEMORY_TO_GPU, QUEUE_HANDLE);
	put_ioctl(AMDKFD_IOC_CREATE_QUEUE, &(struct kfd_ioctl_create_queue_args){
						   .ring_base_address = RING,
						   .ring_size = PAGE,
						   .gpu_id = GPU_ID,
						   .queue_type = KFD_IOC_QUEUE_TYPE_COMPUTE_AQL,
					   });
	end();
	put_runtime_thread(KFDT_ENTRY);
}

int main(int argc, char **argv)
{
	uint64_t calls = argc >= 3 ? strtoull(argv[1], NULL, 10) : 0;
	size_t count = argc >= 3 ? strtoul(argv[2], NULL, 10) : 0;

	attributes = argc == 3;
	if (!calls || !count || argc > 4 || (!attributes && strcmp(argv[3], "bare") != 0))
		errx(2, "usage: mix CALLS BUFFERS [bare]");
	buffers = xreallocarray(NULL, count, sizeof(*buffers));

	made_up_start(PID, true);
	start_runtime();
	for (size_t slot = 0; slot < count; slot++)
		allocate(slot);
	while (made_up_calls < calls) {
		long choice = random() % 10;

		if (choice < 3)
			replace_buffer(random() % count);
		else if (choice < 8)
			launch_and_wait();
		else if (choice < 9)
			wake_runtime_thread();
		else
			replace_signal();
	}
	put_runtime_thread(KFDT_EXIT);
	made_up_finish();
	fprintf(stderr, "%zu\n", runtime_calls);
	free(buffers);
	return EXIT_SUCCESS;
}
