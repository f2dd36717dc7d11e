/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <error.h>
#include <kfdtrace/marker.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>

#include "check.h"
#include "options.h"

#define GIB ((double)(1 << 30))
/* Ours, one that the copy engines can reach, and on an APU the device's. */
#define COPIES 3

/* malloc() promises more than there is, and the kernel would then kill the program. */
static bool fits_in_memory(const struct job *job, bool host_only)
{
	double needed = (double)job->notes.size, present;
	struct sysinfo machine;

	if (sysinfo(&machine) < 0)
		return true;
	present = ((double)machine.totalram + (double)machine.totalswap) * machine.mem_unit;
	for (size_t i = 0; i < job->buffer_count; i++)
		needed += (double)job->buffers[i].size * (host_only ? 1 : COPIES);
	if (needed > present)
		error(0, 0, "this size needs %.1f GiB of host memory, and the machine has %.1f GiB",
		      needed / GIB, present / GIB);
	return needed <= present;
}

static bool allocate(struct buffer *buffer)
{
	if (!buffer->size)
		return true;
	buffer->data = malloc(buffer->size);
	if (!buffer->data)
		error(0, errno, "cannot allocate a buffer of %zu bytes", buffer->size);
	return buffer->data;
}

static bool allocate_buffers(struct job *job)
{
	job->buffers[job->result.buffer].size += GUARD_SIZE;
	for (size_t i = 0; i < job->buffer_count; i++)
		if (!allocate(&job->buffers[i]))
			return false;
	return allocate(&job->notes);
}

static void prepare(const struct workload *workload, struct job *job)
{
	const struct buffer *result = &job->buffers[job->result.buffer];

	memset(result->data, POISON, result->size);
	if (workload->prepare)
		workload->prepare(job);
}

/* Stops at the first wrong result. */
static bool run_rounds(const struct options *options, struct job *job, struct findings *findings)
{
	for (;;) {
		if (options->host_only) {
			kfdtrace_phase("computation on the CPU");
			options->workload->compute(job);
		} else if (!options->api->execute(job)) {
			return false;
		}
		kfdtrace_phase("check");
		check_round(findings, options->workload, job);
		if (findings->wrong || findings->rounds == options->repeat)
			return true;
		prepare(options->workload, job);
	}
}

static bool run_job(const struct options *options, struct job *job, struct findings *findings)
{
	const struct api *api = options->api;
	bool ok;

	prepare(options->workload, job);
	ok = api->start(&options->wishes);
	if (ok && options->host_only) {
		printf("computing on the CPU\n");
		ok = run_rounds(options, job, findings);
	} else if (ok) {
		ok = api->set_up(job) && run_rounds(options, job, findings);
		ok &= api->clean_up();
	}
	if (api->stop)
		ok &= api->stop();
	kfdtrace_phase_end();
	return ok;
}

static enum status run(const struct options *options)
{
	struct job job = options->workload->describe(options->problem);
	enum status status = STATUS_TROUBLE;
	struct findings findings = { 0 };

	options->workload->introduce(&job);
	if (fits_in_memory(&job, options->host_only) && allocate_buffers(&job) &&
	    run_job(options, &job, &findings)) {
		check_report(&findings, options->workload, &job);
		status = findings.wrong ? STATUS_WRONG_RESULT : STATUS_PASS;
	}
	for (size_t i = 0; i < job.buffer_count; i++)
		free(job.buffers[i].data);
	free(job.notes.data);
	return status;
}

int main(int argc, char **argv)
{
	static char name[] = "kfdtrace";
	enum status status = STATUS_PASS;
	struct options options;

	/* Users meet this program as `kfdtrace run`, so it complains under that name. */
	program_invocation_name = argv[0] = name;
	/* ROCr aborts on a GPU memory fault, which would lose buffered lines. */
	setlinebuf(stdout);

	if (!options_parse(&options, argc, argv))
		return STATUS_TROUBLE;
	if (options.help)
		options_print_help();
	else if (!options.check_only)
		status = run(&options);
	if (ferror(stdout)) {
		error(0, 0, "cannot write to standard output");
		return STATUS_TROUBLE;
	}
	return status;
}
