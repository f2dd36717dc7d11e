/* SPDX-License-Identifier: MIT */
#include "capture/preload/lock.h"

#include <signal.h>

#include "util/macros.h"

static bool is_on_signal_stack(void)
{
	stack_t stack;

	return sigaltstack(NULL, &stack) < 0 || stack.ss_flags & SS_ONSTACK;
}

COLD void holds_give_up_abandoned(struct holds *holds, uintptr_t frame)
{
	for (unsigned int depth; (depth = holds->depth); holds->depth = depth - 1) {
		_Atomic uint64_t *lock = holds->list[depth - 1].lock;
		uint64_t token = holds->list[depth - 1].token;

		/* A hook that we have interrupted is above us, unless we are on another stack. */
		if (depth < HOLDS_MAX &&
		    (holds->list[depth - 1].frame > frame || is_on_signal_stack()))
			return;
		holds->list[depth - 1].lock = NULL;
		if (lock)
			atomic_compare_exchange_strong(lock, &token, 0);
	}
}
