/* SPDX-License-Identifier: MIT */
/* Comparing every element of a result with what the workload expects. */
#ifndef KFDTRACE_WORKLOADS_CHECK_H
#define KFDTRACE_WORKLOADS_CHECK_H

#include "workload.h"

/* Starts as zero. */
struct findings {
	uint32_t rounds;
	double largest_error; /* relative; once it is NaN, it stays so */
	size_t wrong;
	size_t first_wrong;
};

/* Adds a round to findings that have nothing wrong yet. */
void check_round(struct findings *findings, const struct workload *workload, const struct job *job);

/* The last line starts with PASS or FAIL. */
void check_report(const struct findings *findings, const struct workload *workload,
		  const struct job *job);

#endif
