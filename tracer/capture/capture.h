/* SPDX-License-Identifier: MIT */
/*
 * Tracing a command with the preload library:
 *
 *	capture_new(), capture_launch()
 *	while (capture_collect())
 *		capture_acknowledge();
 *	capture_free()
 */
#ifndef CAPTURE_CAPTURE_H
#define CAPTURE_CAPTURE_H

#include <sys/types.h>

#include "trace/record.h"

/*
 * A note for the sink, and not for the file: a process waits to be looked at. value: its pid, or 0
 * if /proc does not have it; text: its ROCm variables.
 */
#define CAPTURE_INSPECT (UINT8_MAX - 1)

struct capture_options {
	char **argv;
	const char *library;
	int stdout_fd; /* or -1 to share ours */
	bool drop_when_full;
	bool synchronous; /* a call waits until its entry is acknowledged */
	bool keep_sigusr2;
};

/* Forks the command's process, which waits. Returns NULL after saying why. */
struct capture *capture_new(const struct capture_options *options, const struct record_sink *sink);
void capture_free(struct capture *capture);
pid_t capture_pid(const struct capture *capture);

/* Returns 0, or the negative errno with which the command could not be run. */
int capture_launch(struct capture *capture);

/* Gives the sink what has arrived. Returns false when there will be no more. */
bool capture_collect(struct capture *capture);
/* Tells the programs that the sink has dealt with their records, and waits for more. */
void capture_acknowledge(struct capture *capture);

void capture_each_process(const struct capture *capture, void (*visit)(void *context, pid_t pid),
			  void *context);
/* Kills the command and all that it started. */
void capture_kill(struct capture *capture);
bool capture_take_sigusr2(struct capture *capture);

/* These two are for after the last capture_collect(). */
int capture_wait_status(const struct capture *capture);
enum kfdt_end capture_end(const struct capture *capture);

#endif
