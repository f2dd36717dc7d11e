/* SPDX-License-Identifier: MIT */
/* Reading a workload's problem from the command line. */
#ifndef KFDTRACE_WORKLOADS_PROBLEM_H
#define KFDTRACE_WORKLOADS_PROBLEM_H

#include "workload.h"

/* What the options said. Any can be NULL. */
struct problem_options {
	const char *size, *transpose, *preset;
};

/* False follows a message. */
bool problem_parse(struct problem *problem, const struct workload *workload,
		   struct problem_options given);
bool parse_number(const char *option, const char *text, uint32_t least, uint32_t *number);

#endif
