/* SPDX-License-Identifier: MIT */
/* The frames of a call's stack, from the innermost out. */
#ifndef MODEL_STACK_H
#define MODEL_STACK_H

#include "trace/record.h"

struct frame {
	uint64_t address;                          /* in its module's file */
	struct abi_bytes module, function, source; /* each can be empty */
};

struct frames {
	struct abi_bytes addresses, modules, functions, sources;
};

/* Takes NULL. */
struct frames frames_of(const struct kfdt_record *stack);
/* Returns false at the end. */
bool frames_next(struct frames *frames, struct frame *frame);

#endif
