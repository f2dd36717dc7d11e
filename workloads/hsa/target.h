/* SPDX-License-Identifier: MIT */
/* Target ids: a processor, then settings of its features, as in "gfx906:sramecc+:xnack-". */
#ifndef KFDTRACE_WORKLOADS_HSA_TARGET_H
#define KFDTRACE_WORKLOADS_HSA_TARGET_H

#include "code_objects.h"

/* Of the code objects that suit a GPU, the one that was built for most of its settings, or NULL. */
const struct code_object *target_find_code(const struct code_object *table, const char *kernel,
					   const char *gpu);

#endif
