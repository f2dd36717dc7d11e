/* SPDX-License-Identifier: MIT */
/* Recording the entry and the exit of one call. Both keep errno. */
#ifndef PRELOAD_CALL_H
#define PRELOAD_CALL_H

#include "abi/abi.h"
#include "capture/preload/fds.h"

struct call {
	struct caller caller;
	struct kfdt_call record;
	const char *path;
	const void *args;
	size_t args_size;

	const struct abi_nested *nested;
	bool entry_recorded;
	struct abi_bytes entry; /* the start of the arguments, as they went in */
	uint8_t entry_copy[ABI_HEAD_MAX];
};

/* Sets up a call with no arguments. The hook then fills in what it has. */
void call_init(struct call *call, struct caller caller, enum kfdt_syscall syscall, int fd,
	       struct node node);
void call_enter(struct call *call);
/* @result is -1, with errno set, for a failure. */
void call_exit(struct call *call, int64_t result);

bool thread_is_in_call(void);

#endif
