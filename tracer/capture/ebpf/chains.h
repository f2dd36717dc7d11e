/* SPDX-License-Identifier: MIT */
/* From the failures of the driver's functions, the chain that led to a call's error. */
#ifndef EBPF_CHAINS_H
#define EBPF_CHAINS_H

#include "trace/record.h"

/* Zero is a valid empty one. */
struct chains {
	struct failing_thread *threads;
};

/* Keeps failures back, and passes the rest on: a failed exit with its chain added. */
void chains_put(struct chains *chains, const struct kfdt_record *record,
		const struct record_sink *sink);
void chains_free(struct chains *chains);

#endif
