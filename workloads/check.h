/* SPDX-License-Identifier: MIT */
/* Comparing every element of a result with what the workload expects. */
#ifndef KFDTRACE_WORKLOADS_CHECK_H
#define KFDTRACE_WORKLOADS_CHECK_H

#include "workload.h"

/* All ones is NaN, and no index, so an element that the kernel never wrote fails the check. */
#define POISON 0xff
/* After the result, where a workgroup's spare work-items would write. It must stay poison. */
#define GUARD_SIZE 512

/* Starts as zero. */
struct findings {
	uint32_t rounds;
	double largest_error; /* relative; once it is NaN, it stays so */
	size_t wrong;
	size_t first_wrong;
	bool wrote_past_end; /* counted as wrong, if no element is */
};

/* Adds a round to findings that have nothing wrong yet. */
void check_round(struct findings *findings, const struct workload *workload, const struct job *job);

/* The last line starts with PASS or FAIL. */
void check_report(const struct findings *findings, const struct workload *workload,
		  const struct job *job);

#endif
