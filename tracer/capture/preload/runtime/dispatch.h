/* SPDX-License-Identifier: MIT */
/* Kernel launches, read from a queue's ring just before the program rings its doorbell. */
#ifndef RUNTIME_DISPATCH_H
#define RUNTIME_DISPATCH_H

#include "capture/preload/runtime/functions.h"

void queue_created(const struct runtime_call *call);
void queue_going(const struct runtime_call *call);
void signal_storing(const struct runtime_call *call);

#endif
