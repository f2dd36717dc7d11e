/* SPDX-License-Identifier: MIT */
/* Stand-ins for the runtimes' functions. One passes on any arguments, so it needs no prototype. */
#ifndef RUNTIME_STUBS_H
#define RUNTIME_STUBS_H

#include "capture/preload/runtime/functions.h"

/*
 * Returns a stub that calls @target, or @target itself if none can be had. @lazy_slot is given
 * when @target only has the loader bind that slot: the stub then takes the slot back afterwards.
 */
void *stub_for(const struct function *function, void *target, void **lazy_slot);

/* What the stub at @address calls; NULL if that is no stub. */
void *stub_target(const void *address);

#endif
