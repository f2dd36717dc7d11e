/* SPDX-License-Identifier: MIT */
/*
 * `runtime_mix STEPS` has ROCr make the calls of a long-running program: buffers of many sizes come
 * and go, in host and device memory, and some are copied while the host waits.
 */
#include <err.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <stdlib.h>

#define LIVE_BUFFERS 64
#define COPY_SIZE 4096
#define CHECK(call) ((call) == HSA_STATUS_SUCCESS ? (void)0 : errx(1, #call " failed"))

static struct side {
	hsa_agent_t agent;
	hsa_amd_memory_pool_t pool;
	void *buffers[LIVE_BUFFERS];
} host, device;

static hsa_status_t take_pool(hsa_amd_memory_pool_t pool, void *side)
{
	hsa_amd_segment_t segment;

	CHECK(hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_SEGMENT, &segment));
	if (segment != HSA_AMD_SEGMENT_GLOBAL)
		return HSA_STATUS_SUCCESS;
	((struct side *)side)->pool = pool;
	return HSA_STATUS_INFO_BREAK;
}

static hsa_status_t take_agent(hsa_agent_t agent, void *unused)
{
	hsa_device_type_t type;
	struct side *side;

	(void)unused;
	CHECK(hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type));
	side = type == HSA_DEVICE_TYPE_GPU ? &device : &host;
	side->agent = agent;
	hsa_amd_agent_iterate_memory_pools(agent, take_pool, side);
	return HSA_STATUS_SUCCESS;
}

static void *replace_buffer(struct side *side)
{
	void **buffer = &side->buffers[random() % LIVE_BUFFERS];
	size_t pages = 1 + random() % (1 << random() % 12);

	if (*buffer)
		CHECK(hsa_amd_memory_pool_free(*buffer));
	CHECK(hsa_amd_memory_pool_allocate(side->pool, pages * 4096, 0, buffer));
	CHECK(hsa_amd_agents_allow_access(1, &device.agent, NULL, *buffer));
	return *buffer;
}

static void copy_and_wait(void *to, const void *from)
{
	hsa_signal_t done;

	CHECK(hsa_signal_create(1, 0, NULL, &done));
	CHECK(hsa_amd_memory_async_copy(to, device.agent, from, host.agent, COPY_SIZE, 0, NULL,
					done));
	while (hsa_signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX,
					 HSA_WAIT_STATE_BLOCKED))
		;
	CHECK(hsa_signal_destroy(done));
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: runtime_mix STEPS");
	CHECK(hsa_init());
	CHECK(hsa_iterate_agents(take_agent, NULL));
	for (long steps = strtol(argv[1], NULL, 10); steps > 0; steps--) {
		void *from = replace_buffer(&host), *to = replace_buffer(&device);

		if (random() % 2)
			copy_and_wait(to, from);
	}
	CHECK(hsa_shut_down());
	return 0;
}
