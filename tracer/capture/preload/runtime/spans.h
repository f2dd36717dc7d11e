/* SPDX-License-Identifier: MIT */
/* The runtime calls that a thread is in. One is recorded only when something happens inside it. */
#ifndef RUNTIME_SPANS_H
#define RUNTIME_SPANS_H

#include "capture/preload/runtime/functions.h"

/* @frame is where the call's return address is. @function must last for ever. */
void span_enter(const struct caller *caller, const struct function *function, void *const *frame);
void span_leave(const struct caller *caller, void *const *frame);

/* Call before sending a record that belongs under them. Safe in a signal handler. */
void spans_record(const struct caller *caller);

#endif
