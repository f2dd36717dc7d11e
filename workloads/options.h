/* SPDX-License-Identifier: MIT */
#ifndef KFDTRACE_WORKLOADS_OPTIONS_H
#define KFDTRACE_WORKLOADS_OPTIONS_H

#include "workload.h"

struct options {
	const struct workload *workload;
	const struct api *api;
	struct problem problem;
	struct wishes wishes;
	uint32_t repeat;
	bool host_only;
	bool check_only;
	bool help; /* if set, the other fields mean nothing */
};

/* False follows a message. */
bool options_parse(struct options *options, int argc, char **argv);
void options_print_help(void);

#endif
