/* SPDX-License-Identifier: MIT */
/* What the user is told on standard error, during a recording and at its end. */
#ifndef CLI_NOTICES_H
#define CLI_NOTICES_H

#include "cli/recorder.h"
#include "util/string_set.h"

/* Set the recording; the rest starts as zero. */
struct notices {
	const struct recording *recording;
	struct string_set warnings;
	uint64_t kfd_ioctls, calls, lost;
};

void notices_put(struct notices *notices, const struct kfdt_record *record);
/* @file_name is NULL unless a whole trace was written. */
void notices_sum_up(const struct notices *notices, const char *file_name, bool is_virtual);
void notices_free(struct notices *notices);

#endif
