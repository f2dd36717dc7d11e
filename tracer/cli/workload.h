/* SPDX-License-Identifier: MIT */
/* Running the built-in workloads' program. */
#ifndef CLI_WORKLOAD_H
#define CLI_WORKLOAD_H

#include "cli/recorder.h"
#include "cli/words.h"

/* Asks the program, which says what is wrong. @argv starts with its path. */
bool workload_accepts(const struct words *argv);

/* Prints the timeline, then the workload's own lines, then its verdict. Returns our exit status. */
int workload_trace(struct recording recording);

#endif
