/* SPDX-License-Identifier: MIT */
/* The call stacks of --stacks. */
#ifndef PRELOAD_STACK_H
#define PRELOAD_STACK_H

#include "capture/preload/call.h"

/* For the constructor: libc loads its unwinder at first use, which a signal handler must not be. */
void stack_prepare(void);
/* Sends the stack, if it is wanted, of a call whose entry or exit is about to be sent. */
void stack_send_if_chosen(const struct call *call);

#endif
