/* SPDX-License-Identifier: MIT */
#ifndef IMPORT_KERNEL_H
#define IMPORT_KERNEL_H

#include <stdbool.h>
#include <stddef.h>

/* Whether a message that is known to be the kernel's, without its time, concerns amdgpu or KFD. */
bool kernel_message_is_ours(const char *message, size_t length);

#endif
