/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <error.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "options.h"

enum status {
	STATUS_PASS,
	STATUS_WRONG_RESULT,
	STATUS_TROUBLE,
};

/* All ones is NaN, so an element that the kernel never wrote fails the check. */
#define POISON 0xff

static bool allocate_buffers(struct job *job)
{
	for (size_t i = 0; i < job->buffer_count; i++) {
		struct buffer *buffer = &job->buffers[i];

		buffer->data = malloc(buffer->size);
		if (!buffer->data) {
			error(0, errno, "cannot allocate a buffer of %zu bytes", buffer->size);
			return false;
		}
		if (buffer->is_result)
			memset(buffer->data, POISON, buffer->size);
	}
	return true;
}

static bool run_job(const struct options *options, struct job *job)
{
	options->workload->prepare(job);
	if (options->host_only)
		return options->api->run_on_host(job, options->workload->compute);
	return options->api->run_on_device(job);
}

static enum status run(const struct options *options)
{
	struct job job = options->workload->describe(options->size);
	enum status status = STATUS_TROUBLE;

	if (allocate_buffers(&job) && run_job(options, &job))
		status = options->workload->check(&job) ? STATUS_PASS : STATUS_WRONG_RESULT;
	for (size_t i = 0; i < job.buffer_count; i++)
		free(job.buffers[i].data);
	return status;
}

int main(int argc, char **argv)
{
	static char name[] = "kfdtrace";
	enum status status = STATUS_PASS;
	struct options options;

	/* Users meet this program as `kfdtrace run`, so error() and getopt speak under that name.
	 */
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
