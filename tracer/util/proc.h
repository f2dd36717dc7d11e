/* SPDX-License-Identifier: MIT */
/* Reading /proc. A process can go at any time, so nothing here is an error. */
#ifndef UTIL_PROC_H
#define UTIL_PROC_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "util/text.h"

/* Whether /proc is of our own pid namespace. */
bool proc_is_ours(void);
/* All of /proc/PID/NAME. Empty, with errno set, if it cannot be read. */
struct text proc_read(pid_t pid, const char *name);
/* A line of /proc/PID/status, such as "PPid". 0 if there is none. */
long proc_status_number(pid_t pid, const char *key);
/* 'R', 'S', 'T' and so on, or 0. */
char proc_state(pid_t tid);
struct proc_thread {
	char state;
	uint64_t cpu_ns; /* in whole clock ticks */
};
bool proc_thread(pid_t pid, pid_t tid, struct proc_thread *thread);
/* A thread that still has the process's memory and files, or 0. The first need not be one. */
pid_t proc_live_thread(pid_t pid);
/* Visits the numbers in /proc/PID/NAME, or with a @pid of 0 in /proc. */
void proc_each(pid_t pid, const char *name, void (*visit)(void *context, int number),
	       void *context);

#endif
