/* SPDX-License-Identifier: MIT */
/* Whether a built-in workload runs on the machine's GPU or on the virtual one. */
#ifndef CLI_GPU_CHOICE_H
#define CLI_GPU_CHOICE_H

#include "cli/record_options.h"

/*
 * Returns true if the workload can run from this process. For the virtual GPU, it first starts our
 * command in @argv again. Returns false after saying why.
 */
bool choose_gpu(char *const *argv, const struct record_options *options, bool needs_hardware);

#endif
