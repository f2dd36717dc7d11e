/* SPDX-License-Identifier: MIT */
/* What the reading of one file may take. docs/limits.md has the figures. */
#ifndef CLI_ALLOWANCE_H
#define CLI_ALLOWANCE_H

#include "model/census.h"
#include "trace/record.h"

#define ALLOWANCE_STRIDE_BYTES (4U << 20)
/* JSON can take this many times the memory of its text. */
#define ALLOWANCE_HEADER_WEIGHT 256

struct allowance {
	uint64_t memory_before;
	size_t unweighed_bytes;
};

struct allowance allowance_start(void);
/* Which limit has been passed, or NULL. The caller frees it. */
char *allowance_excess(struct allowance *allowance);

/* After each record: whether it is time to ask that. */
static inline bool allowance_is_due(struct allowance *allowance, const struct kfdt_record *record)
{
	allowance->unweighed_bytes +=
		record->type == KFDT_HEADER ? record->size * ALLOWANCE_HEADER_WEIGHT : record->size;
	return allowance->unweighed_bytes >= ALLOWANCE_STRIDE_BYTES || census_excess();
}

#endif
