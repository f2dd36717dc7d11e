/* SPDX-License-Identifier: MIT */
/* Single requests, with good and bad arguments. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "probe.h"

#define NO_GPU 0x1234
#define NO_HANDLE ((uint64_t)NO_GPU << 32 | 1)
#define NO_QUEUE 1
#define NO_FD 99

/* Newer than the header of Linux 6.1. */
#define EXPORT_DMABUF AMDKFD_IOWR(0x24, uint32_t[4])
#define RUNTIME_ENABLE AMDKFD_IOWR(0x25, uint32_t[4])
#define DBG_TRAP AMDKFD_IOWR(0x26, uint32_t[8])
#define DBG_TRAP_OPS 15

static _Alignas(PAGE) uint32_t buffer[PAGE] = { NO_GPU, 0xffff };
#define BUFFER ((uintptr_t)buffer)
#define WORDS(count) ((struct nested){ buffer, (count) * sizeof(buffer[0]) })

static unsigned long resized(unsigned long request, size_t size)
{
	return _IOC(_IOC_DIR(request), _IOC_TYPE(request), _IOC_NR(request), size);
}

static void send_zeros(const char *label, unsigned long request)
{
	uint8_t zeros[PAGE] = { 0 };

	probe_send(label, request, zeros, NOTHING);
}

void sweep(unsigned long request)
{
	/* About half, and between two fields. */
	size_t size = _IOC_SIZE(request), half = size > 8 ? size / 16 * 8 : size / 8 * 4;
	uint8_t *page =
		mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	require(page != MAP_FAILED && !mprotect(page + PAGE, PAGE, PROT_NONE), "mmap");
	send_zeros("zeroed", request);
	send_zeros("short", resized(request, half));
	send_zeros("long", resized(request, size + 16));
	send_zeros("wrong type", request ^ 1U << _IOC_TYPESHIFT);
	probe_ioctl("null", request, NULL, NOTHING);
	probe_ioctl("unmapped", request, (void *)UNMAPPED, NOTHING);
	probe_ioctl("at the end of a page", request, page + PAGE - size, NOTHING);
	memset(page, 0, PAGE);
	probe_ioctl("past the end of a page", request, page + PAGE - half, NOTHING);
	require(!mprotect(page, PAGE, PROT_READ), "mprotect");
	probe_ioctl("read-only", request, page, NOTHING);
}

static void send_queue_requests(void)
{
	const struct kfd_ioctl_create_queue_args good = {
		BUFFER,
		BUFFER,
		BUFFER,
		.ring_size = PAGE,
		.gpu_id = NO_GPU,
		.queue_type = KFD_IOC_QUEUE_TYPE_COMPUTE_AQL,
		.queue_percentage = KFD_MAX_QUEUE_PERCENTAGE,
		.queue_priority = 7,
	};
	struct kfd_ioctl_create_queue_args args;

#define CREATE_QUEUE(label, field, value)   \
	(args = good, args.field = (value), \
	 probe_send(label, AMDKFD_IOC_CREATE_QUEUE, &args, NOTHING))
	CREATE_QUEUE("no such GPU", gpu_id, NO_GPU);
	CREATE_QUEUE("no such queue type", queue_type, 9);
	CREATE_QUEUE("small ring", ring_size, 16);
	CREATE_QUEUE("odd ring", ring_size, 3000);
	CREATE_QUEUE("ring in the kernel", ring_base_address, -PAGE);
	CREATE_QUEUE("read pointer in the kernel", read_pointer_address, -PAGE);
	CREATE_QUEUE("percentage", queue_percentage, KFD_MAX_QUEUE_PERCENTAGE + 1);
	CREATE_QUEUE("priority", queue_priority, KFD_MAX_QUEUE_PRIORITY + 1);

	SEND("no such queue", DESTROY_QUEUE, destroy_queue, NO_QUEUE);
	SEND("no such queue", UPDATE_QUEUE, update_queue, BUFFER, NO_QUEUE, PAGE, 100, 7);
	SEND("odd ring", UPDATE_QUEUE, update_queue, BUFFER, NO_QUEUE, 3000, 100, 7);
	SEND_WITH(WORDS(2), "no such queue", SET_CU_MASK, set_cu_mask, NO_QUEUE, 64, BUFFER);
	SEND("odd mask", SET_CU_MASK, set_cu_mask, NO_QUEUE, 33, BUFFER);
	SEND("unmapped mask", SET_CU_MASK, set_cu_mask, NO_QUEUE, 64, UNMAPPED);
	SEND("no such queue", GET_QUEUE_WAVE_STATE, get_queue_wave_state, BUFFER, 0, 0, NO_QUEUE);
	SEND("no such queue", ALLOC_QUEUE_GWS, alloc_queue_gws, NO_QUEUE, 1);
}

static void send_memory_requests(void)
{
	static const unsigned long map_and_unmap[] = { AMDKFD_IOC_MAP_MEMORY_TO_GPU,
						       AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU };

	SEND("not a render node", ACQUIRE_VM, acquire_vm, STDIN_FILENO, NO_GPU);
	SEND("no such fd", ACQUIRE_VM, acquire_vm, NO_FD, NO_GPU);
	SEND("no such GPU", ALLOC_MEMORY_OF_GPU, alloc_memory_of_gpu, BUFFER, PAGE,
	     .gpu_id = NO_GPU, .flags = KFD_IOC_ALLOC_MEM_FLAGS_GTT);
	SEND("no such buffer", FREE_MEMORY_OF_GPU, free_memory_of_gpu, NO_HANDLE);
	for (size_t i = 0; i < COUNT(map_and_unmap); i++) {
#define MAP(nested, label, ...)             \
	probe_send(label, map_and_unmap[i], \
		   &(struct kfd_ioctl_map_memory_to_gpu_args){ NO_HANDLE, __VA_ARGS__ }, nested)
		MAP(WORDS(2), "no such buffer", BUFFER, 2);
		MAP(WORDS(1), "more done than asked", BUFFER, 1, 2);
		MAP(NOTHING, "unmapped array", UNMAPPED, 1);
		MAP(NOTHING, "absurd count", BUFFER, UINT32_MAX);
	}
	SEND("not a DMA buffer", GET_DMABUF_INFO, get_dmabuf_info, 0, BUFFER, 64, .dmabuf_fd = 0);
	SEND("no such fd", GET_DMABUF_INFO, get_dmabuf_info, .dmabuf_fd = NO_FD);
	SEND("not a DMA buffer", IMPORT_DMABUF, import_dmabuf, BUFFER, 0, NO_GPU, STDIN_FILENO);
	SEND("no such fd", IMPORT_DMABUF, import_dmabuf, BUFFER, 0, NO_GPU, NO_FD);
	probe_send("no such buffer", EXPORT_DMABUF, (uint64_t[2]){ NO_HANDLE }, NOTHING);
	SEND("no such GPU", AVAILABLE_MEMORY, get_available_memory, .gpu_id = NO_GPU);

	/* Only GET_ATTR: with no GPU, SET_ATTR oopses some kernels that are built with SVM. */
	uint64_t svm[] = { BUFFER, PAGE, KFD_IOCTL_SVM_OP_GET_ATTR | 1ULL << 32,
			   KFD_IOCTL_SVM_ATTR_GRANULARITY };

	probe_send("one attribute", resized(AMDKFD_IOC_SVM, sizeof(svm)), svm, NOTHING);
	probe_send("attribute left out", AMDKFD_IOC_SVM, svm, NOTHING);
}

void scenario_plausible(void)
{
	send_queue_requests();
	send_memory_requests();
	SEND("no such GPU", GET_CLOCK_COUNTERS, get_clock_counters, 0x77, .gpu_id = NO_GPU);
	SEND("stale count", GET_PROCESS_APERTURES, get_process_apertures, .num_of_nodes = 7);
	SEND("room for 1", GET_PROCESS_APERTURES_NEW, get_process_apertures_new, BUFFER + PAGE, 1);
	SEND("room for 4", GET_PROCESS_APERTURES_NEW, get_process_apertures_new, BUFFER + PAGE, 4);
	SEND("no such GPU", SET_MEMORY_POLICY, set_memory_policy, .gpu_id = NO_GPU);
	SEND("no such policy", SET_MEMORY_POLICY, set_memory_policy, .default_policy = 9);
	SEND("no such GPU", SET_SCRATCH_BACKING_VA, set_scratch_backing_va, BUFFER, NO_GPU);
	SEND("no such GPU", GET_TILE_CONFIG, get_tile_config, BUFFER, BUFFER, 32, 16, NO_GPU);
	SEND("no such GPU", SET_TRAP_HANDLER, set_trap_handler, BUFFER, BUFFER, NO_GPU);
	SEND("no such GPU", SMI_EVENTS, smi_events, NO_GPU);
	SEND("removed", DBG_REGISTER_DEPRECATED, dbg_register, NO_GPU);
	SEND("removed", DBG_UNREGISTER_DEPRECATED, dbg_unregister, NO_GPU);
	SEND("removed", DBG_ADDRESS_WATCH_DEPRECATED, dbg_address_watch, BUFFER, NO_GPU, 64);
	SEND("removed", DBG_WAVE_CONTROL_DEPRECATED, dbg_wave_control, BUFFER, NO_GPU, 64);
	SEND("query", SET_XNACK_MODE, set_xnack_mode, -1);
	SEND("on", SET_XNACK_MODE, set_xnack_mode, 1);
	SEND("no checkpoint", CRIU_OP, criu, .op = KFD_CRIU_OP_UNPAUSE);
	SEND("no such operation", CRIU_OP, criu, .op = 9);
	probe_mmap("MMIO of no GPU", PAGE, 0);
	probe_mmap("doorbells of no GPU", 2 * PAGE, 3ULL << 62);
}

/* The driver looks only at a request's number and size. */
void scenario_dispatch(void)
{
	static const struct {
		const char *label;
		unsigned long request;
	} cases[] = {
		{ "size 0", _IOC(_IOC_READ, 'K', 1, 0) },
		{ "size 4", _IOC(_IOC_READ, 'K', 1, 4) },
		{ "largest size", _IOC(_IOC_READ, 'K', 1, _IOC_SIZEMASK) },
		{ "no direction", _IOC(_IOC_NONE, 'K', 1, 8) },
		{ "wrong direction", _IOC(_IOC_WRITE, 'K', 1, 8) },
		{ "high bits", AMDKFD_IOC_GET_VERSION | ~0UL << 32 },
		{ "TCGETS", TCGETS },
		{ "number 0", AMDKFD_IOWR(0, uint64_t) },
		{ "number 0x40", AMDKFD_IOWR(0x40, uint64_t) },
		{ "number 0xff", AMDKFD_IOWR(0xff, uint64_t) },
	};
	uint8_t args[_IOC_SIZEMASK];

	for (size_t i = 0; i < COUNT(cases); i++) {
		memset(args, FILLER, sizeof(args));
		probe_send(cases[i].label, cases[i].request, args, NOTHING);
	}
}

void scenario_debugger(void)
{
	enum {
		ENABLE,
		DISABLE
	};

	probe_send("enable", RUNTIME_ENABLE, (uint64_t[2]){ BUFFER, 1 }, NOTHING);
	probe_send("enable again", RUNTIME_ENABLE, (uint64_t[2]){ BUFFER, 1 }, NOTHING);
	probe_send("disable", RUNTIME_ENABLE, (uint64_t[2]){ 0 }, NOTHING);

	probe_send("attach", DBG_TRAP, (uint32_t[8]){ getpid(), ENABLE }, NOTHING);
	for (uint32_t op = DISABLE + 1; op < DBG_TRAP_OPS; op++)
		probe_send("operation", DBG_TRAP, (uint32_t[8]){ getpid(), op }, NOTHING);
	probe_send("detach", DBG_TRAP, (uint32_t[8]){ getpid(), DISABLE }, NOTHING);
}
