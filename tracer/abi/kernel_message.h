/* SPDX-License-Identifier: MIT */
#ifndef ABI_KERNEL_MESSAGE_H
#define ABI_KERNEL_MESSAGE_H

#include <stdbool.h>
#include <stddef.h>

/*
 * How the driver's lines start that do not name it, up to a NULL. Older drivers tag only some lines
 * of a page fault, and people trim the tags.
 */
extern const char *const kernel_untagged_messages[];

/* Whether a message that is known to be the kernel's, without its time, concerns amdgpu or KFD. */
bool kernel_message_is_ours(const char *message, size_t length);

#endif
