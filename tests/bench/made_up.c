/* SPDX-License-Identifier: MIT */
#include "made_up.h"

#include <err.h>
#include <linux/kfd_ioctl.h>
#include <stdlib.h>
#include <unistd.h>

#include "trace/writer.h"

#define NO_ARRAY ((struct array){ 0 })

uint32_t made_up_tid;
uint64_t made_up_calls;

static struct trace_writer *writer;
static uint32_t process_id;
static bool has_jitter;
static uint64_t now;

void made_up_start(uint32_t pid, bool jitter)
{
	writer = trace_writer_new(STDOUT_FILENO);
	made_up_tid = process_id = pid;
	has_jitter = jitter;
	put(new_note(KFDT_HEADER, "{\"topology\":[{\"node\":1,\"gpu_id\":6956,"
				  "\"properties\":{\"drm_render_minor\":128}}]}"));
}

void made_up_finish(void)
{
	put(new_note(KFDT_END, NULL));
	trace_writer_flush(writer);
	if (trace_writer_error(writer))
		errx(EXIT_FAILURE, "cannot write");
	trace_writer_free(writer);
}

void pass_time(uint64_t ns)
{
	now += ns;
}

static struct kfdt_record head(enum kfdt_type type, uint32_t size)
{
	pass_time(has_jitter ? 100 + random() % 5000 : 1000);
	return (struct kfdt_record){
		.size = size, .type = type, .pid = process_id, .tid = made_up_tid, .time_ns = now
	};
}

struct kfdt_record *new_note(enum kfdt_type type, const char *text)
{
	return record_new_note((struct kfdt_note){ .head = head(type, sizeof(struct kfdt_note)) },
			       text);
}

void put(struct kfdt_record *record)
{
	trace_writer_put(writer, record);
	free(record);
}

void put_call_half(enum kfdt_type type, struct kfdt_call call, struct abi_bytes args,
		   struct array array)
{
	struct kfdt_part part = { .kind = KFDT_PART_ARGS, .size = args.size };
	struct kfdt_record *record;

	call.head = head(type, sizeof(call));
	record = record_copy(&call.head);
	if (args.size)
		record = record_append(record, part, args.data);
	part = (struct kfdt_part){ KFDT_PART_NESTED, .key = array.pointer_at, .size = array.size };
	put(array.size ? record_append(record, part, array.data) : record);
	made_up_calls += type == KFDT_EXIT;
}

void put_half(enum kfdt_type type, uint32_t request, const void *args, struct array array)
{
	struct kfdt_call call = {
		.device = KFDT_KFD, .fd = 3, .request = request, .pointer = 0x7ffc0000
	};

	put_call_half(type, call, (struct abi_bytes){ args, _IOC_SIZE(request) }, array);
}

void put_ioctl(uint32_t request, const void *args)
{
	put_half(KFDT_ENTRY, request, args, NO_ARRAY);
	put_half(KFDT_EXIT, request, args, NO_ARRAY);
}

void put_alloc(uint64_t handle, uint64_t address, uint64_t size, uint32_t flags)
{
	struct kfd_ioctl_alloc_memory_of_gpu_args args = {
		.va_addr = address, .size = size, .gpu_id = GPU_ID, .flags = flags
	};

	put_half(KFDT_ENTRY, AMDKFD_IOC_ALLOC_MEMORY_OF_GPU, &args, NO_ARRAY);
	args.handle = handle;
	args.mmap_offset = address;
	put_half(KFDT_EXIT, AMDKFD_IOC_ALLOC_MEMORY_OF_GPU, &args, NO_ARRAY);
}

void put_mapping(uint32_t request, uint64_t handle)
{
	static const uint32_t gpu_id = GPU_ID;
	struct kfd_ioctl_map_memory_to_gpu_args args = { .handle = handle,
							 .device_ids_array_ptr = 0x5000,
							 .n_devices = 1 };
	struct array ids = { &gpu_id, sizeof(gpu_id),
			     offsetof(__typeof__(args), device_ids_array_ptr) };

	put_half(KFDT_ENTRY, request, &args, ids);
	args.n_success = 1;
	put_half(KFDT_EXIT, request, &args, NO_ARRAY);
}

void put_free(uint64_t handle)
{
	put_mapping(AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU, handle);
	put_ioctl(AMDKFD_IOC_FREE_MEMORY_OF_GPU,
		  &(struct kfd_ioctl_free_memory_of_gpu_args){ .handle = handle });
}

void put_create_event(uint32_t id)
{
	struct kfd_ioctl_create_event_args args = { .auto_reset = 1 };

	put_half(KFDT_ENTRY, AMDKFD_IOC_CREATE_EVENT, &args, NO_ARRAY);
	args.event_id = args.event_slot_index = args.event_trigger_data = id;
	put_half(KFDT_EXIT, AMDKFD_IOC_CREATE_EVENT, &args, NO_ARRAY);
}

void put_destroy_event(uint32_t id)
{
	put_ioctl(AMDKFD_IOC_DESTROY_EVENT,
		  &(struct kfd_ioctl_destroy_event_args){ .event_id = id });
}

uint32_t random_pages(void)
{
	long limit = 1L << random() % 12;

	return 1 + random() % limit;
}
