/* SPDX-License-Identifier: MIT */
/* Writing records into the shared lanes. Safe in a signal handler; errno is the caller's to keep.
 */
#ifndef PRELOAD_SEND_H
#define PRELOAD_SEND_H

#include <stddef.h>

#include "capture/preload/lock.h"

/* A record in the making. */
struct draft {
	const struct caller *caller;
	struct kfdt_record *record;
	struct hold hold;
	unsigned int lane;
	uint64_t position; /* of its key */
};

static inline size_t part_room(size_t size)
{
	return sizeof(struct kfdt_part) + KFDT_ALIGN(size);
}

/*
 * Starts a record with the @fixed bytes at @head, and with room for @parts bytes of parts.
 * Returns false if there is no collector, or if the record had to be dropped.
 */
bool draft_start(struct draft *draft, const struct caller *caller, const struct kfdt_record *head,
		 size_t fixed, size_t parts);
void draft_add_own(struct draft *draft, struct kfdt_part part, const void *from);
/* These two copy from memory that need not be readable. */
void draft_add(struct draft *draft, struct kfdt_part part, const void *from);
void draft_add_string(struct draft *draft, const char *from, size_t most);
void draft_send(struct draft *draft);

bool collector_is_listening(struct session *session);

/* For a forked child. Returns whether the thread was writing a record, which is its parent's. */
bool send_after_fork(void);

/* These keep errno. */
void send_note(const struct caller *caller, struct kfdt_note note, const char *text);
void send_phase(const struct caller *caller, const char *name);
/* With the strings of @list that @wanted accepts, or all of them. */
void send_list(const struct caller *caller, struct kfdt_note note, char *const *list,
	       bool (*wanted)(const char *));
void send_list_with_args(const struct caller *caller, struct kfdt_note note, char *const *list,
			 struct abi_bytes args);

#endif
