/* SPDX-License-Identifier: MIT */
/* What is known of one process's runtimes. A child starts with it all zero, and so unlocked. */
#ifndef RUNTIME_STATE_H
#define RUNTIME_STATE_H

#include <pthread.h>

struct runtime_state {
	pthread_mutex_t lock;
	struct queue *_Atomic queues;
	struct kernel *kernels;
	struct range *ranges;
};

/* Returns NULL in a signal handler whose thread has the lock. */
struct runtime_state *runtime_lock(void);
void runtime_unlock(struct runtime_state *state);

#endif
