/* SPDX-License-Identifier: MIT */
/* Learns from good runs which fields, and which calls, vary anyway. */
#ifndef DIFF_BASELINE_H
#define DIFF_BASELINE_H

#include "analysis/diff/lens.h"

void learn_baseline(struct lens *lens, const struct script *a, struct script *const *runs,
		    size_t count);

#endif
