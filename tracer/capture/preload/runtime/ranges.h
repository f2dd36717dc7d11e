/* SPDX-License-Identifier: MIT */
/* roctx ranges as phases. The process's phase is the newest range that is still open. */
#ifndef RUNTIME_RANGES_H
#define RUNTIME_RANGES_H

#include "capture/preload/runtime/functions.h"

void range_pushed(const struct runtime_call *call);
void range_popped(const struct runtime_call *call);
void range_started(const struct runtime_call *call);
void range_stopped(const struct runtime_call *call);

#endif
