/* SPDX-License-Identifier: MIT */
/* Runs a job through ROCr, the HSA runtime, with a phase marker for each step. */
#include <error.h>
#include <kfdtrace/marker.h>
#include <stdio.h>
#include <string.h>

#include "queue.h"

struct run {
	struct job *job;
	struct device device;
	struct queue queue;
	struct kernel kernel;
	/* Copy engines cannot reach ordinary host memory, so each buffer passes through another. */
	void *staging[JOB_MAX_BUFFERS];
	void *local[JOB_MAX_BUFFERS];
	void *kernarg;
};

static bool start_runtime(void)
{
	kfdtrace_phase("runtime start: hsa_init");
	if (call_succeeded("hsa_init", hsa_init()))
		return true;
	error(0, 0, "the runtime needs an AMD GPU, the amdgpu driver and access to /dev/kfd");
	return false;
}

static bool stop_runtime(void)
{
	bool ok;

	kfdtrace_phase("runtime stop: hsa_shut_down");
	ok = call_succeeded("hsa_shut_down", hsa_shut_down());
	kfdtrace_phase_end();
	return ok;
}

static bool list_agents(struct agents *agents)
{
	kfdtrace_phase("agent discovery: hsa_iterate_agents");
	if (!agents_discover(agents))
		return false;
	agents_print(agents);
	return true;
}

static bool create_queue(struct run *run)
{
	kfdtrace_phase("queue creation: hsa_queue_create");
	return queue_create(&run->queue, &run->device);
}

static bool load_kernel(struct run *run)
{
	kfdtrace_phase("kernel load: hsa_executable_freeze");
	return kernel_load(&run->kernel, &run->device);
}

static bool allocate(struct run *run)
{
	const struct device *device = &run->device;

	kfdtrace_phase("allocation: hsa_amd_memory_pool_allocate");
	for (size_t i = 0; i < run->job->buffer_count; i++) {
		size_t size = run->job->buffers[i].size;

		if (!device_allocate(device, device->local_pool, size, &run->local[i]) ||
		    !device_allocate(device, device->staging_pool, size, &run->staging[i]))
			return false;
	}
	return device_allocate(device, device->kernarg_pool, run->kernel.kernarg_size,
			       &run->kernarg);
}

/* Results go too: their poison replaces whatever an earlier run left in device memory. */
static bool copy_to_device(struct run *run)
{
	kfdtrace_phase("copy to GPU: hsa_amd_memory_async_copy");
	for (size_t i = 0; i < run->job->buffer_count; i++) {
		const struct buffer *buffer = &run->job->buffers[i];

		memcpy(run->staging[i], buffer->data, buffer->size);
		if (!queue_copy(&run->queue, run->local[i], run->device.gpu, run->staging[i],
				run->device.cpu, buffer->size))
			return false;
	}
	return true;
}

static bool dispatch(struct run *run)
{
	kfdtrace_phase("dispatch");
	return kernel_write_arguments(&run->kernel, run->job, run->local, run->kernarg) &&
	       queue_dispatch(&run->queue, &run->kernel, run->job, run->kernarg);
}

static bool copy_from_device(struct run *run)
{
	kfdtrace_phase("copy from GPU: hsa_amd_memory_async_copy");
	for (size_t i = 0; i < run->job->buffer_count; i++) {
		struct buffer *buffer = &run->job->buffers[i];

		if (!buffer->is_result)
			continue;
		if (!queue_copy(&run->queue, run->staging[i], run->device.cpu, run->local[i],
				run->device.gpu, buffer->size))
			return false;
		memcpy(buffer->data, run->staging[i], buffer->size);
	}
	return true;
}

/* The queue goes first, since after an error its waves may still refer to the rest. */
static bool clean_up(struct run *run)
{
	bool ok;

	kfdtrace_phase("clean-up: hsa_queue_destroy, hsa_amd_memory_pool_free");
	ok = queue_destroy(&run->queue);
	ok &= kernel_unload(&run->kernel);
	for (size_t i = 0; i < run->job->buffer_count; i++) {
		ok &= device_free(run->local[i]);
		ok &= device_free(run->staging[i]);
	}
	ok &= device_free(run->kernarg);
	return ok;
}

static bool run_on_device(struct job *job)
{
	struct agents agents = { 0 };
	struct run run = { .job = job };
	bool ok;

	if (!start_runtime())
		return false;
	ok = list_agents(&agents) && device_choose(&run.device, &agents, job->kernel) &&
	     create_queue(&run) && load_kernel(&run) && allocate(&run) && copy_to_device(&run) &&
	     dispatch(&run) && copy_from_device(&run);
	ok &= clean_up(&run);
	agents_free(&agents);
	return stop_runtime() && ok;
}

static bool run_on_host(struct job *job, void (*compute)(struct job *job))
{
	struct agents agents = { 0 };
	bool ok;

	if (!start_runtime())
		return false;
	ok = list_agents(&agents);
	if (ok && !agents_have_gpu(&agents))
		agents_explain_no_gpu();
	if (ok) {
		kfdtrace_phase("computation on the CPU");
		printf("computing on the CPU\n");
		compute(job);
	}
	agents_free(&agents);
	return stop_runtime() && ok;
}

const struct api rocr_api = {
	.name = "hsa",
	.run_on_device = run_on_device,
	.run_on_host = run_on_host,
};
