/* SPDX-License-Identifier: MIT */
/* Applying the rules of --inject to a call. Safe in a signal handler. */
#ifndef PRELOAD_INJECT_H
#define PRELOAD_INJECT_H

#include "capture/preload/call.h"

bool enter_under_rules(struct call *call);

/* call_enter(), and then any delay. Returns false, with errno set, if the call must not be made. */
static inline bool call_enter_or_fail(struct call *call)
{
	if (call->caller.session && call->caller.session->inject.count)
		return enter_under_rules(call);
	call_enter(call);
	return true;
}

#endif
