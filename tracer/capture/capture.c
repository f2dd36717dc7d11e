/* SPDX-License-Identifier: MIT */
#include "capture/capture.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/command.h"
#include "capture/lanes.h"
#include "capture/session.h"
#include "capture/tracker.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"

/* The lanes hold some 50 ms of one thread's calls at full speed. */
#define IDLE_SLEEP_NS (10 * NS_PER_MS)
#define BUSY_SLEEP_NS (1 * NS_PER_MS)
#define BUSY_BYTES (64U << 10)
#define HOUSEKEEPING_NS (50 * NS_PER_MS)
/* How long processes may linger before we say so, or leave them if we were told to stop. */
#define LINGER_NS NS_PER_S
/* How long a killed process may take to go. One that is stuck in the driver never does. */
#define KILL_PATIENCE_NS (5 * NS_PER_S)

struct capture {
	struct lanes *lanes;
	struct tracker *tracker;
	struct command command;
	char *library;
	int library_fd;

	bool had_children; /* that we inherited, and must not wait for */
	bool interrupted, said_lingering, detached;
	int wait_status;
	size_t last_bytes;
	uint64_t housekeeping_ns, exited_ns, killed_ns;
};

static void set_variable(const char *name, char *value)
{
	setenv(name, value, 1);
	free(value);
}

/* Ours goes in front, to see the calls that a later library answers, but behind a sanitizer. */
static char *preload_list(const char *library)
{
	const char *others = getenv("LD_PRELOAD");
	const char *sanitizer = others ? strstr(others, "san.so") : NULL;
	int first = others ? (int)strcspn(others, ": ") : 0;

	if (!others || !*others)
		return xasprintf("%s", library);
	if (sanitizer && sanitizer < others + first)
		return xasprintf("%.*s:%s%s", first, others, library, others + first);
	return xasprintf("%s:%s", library, others);
}

static void prepare_environment(void *context)
{
	const struct capture *capture = context;
	const char *asan_options;

	set_variable("LD_PRELOAD", preload_list(capture->library));
	set_variable(SESSION_VARIABLE, xasprintf("%d", lanes_id(capture->lanes)));
	/* The library gives this as a default too, but a program can have defaults of its own. */
	asan_options = getenv("ASAN_OPTIONS");
	set_variable("ASAN_OPTIONS",
		     xasprintf("%s%sverify_asan_link_order=0", asan_options ? asan_options : "",
			       asan_options ? ":" : ""));
}

static bool locate_library(struct capture *capture, const char *path)
{
	capture->library_fd = open(path, O_RDONLY | O_CLOEXEC);
	if (capture->library_fd < 0) {
		message("cannot open the preload library %s: %s", path, strerror(errno));
		return false;
	}
	/* LD_PRELOAD has no way to quote its separators. */
	if (strpbrk(path, " :"))
		capture->library = xasprintf("/proc/%d/fd/%d", getpid(), capture->library_fd);
	else
		capture->library = xasprintf("%s", path);
	return true;
}

struct capture *capture_new(const struct capture_options *options, const struct record_sink *sink)
{
	struct capture *capture = xzalloc(sizeof(*capture));
	struct command_setup setup = {
		.argv = options->argv,
		.stdout_fd = options->stdout_fd,
		.keep_sigusr2 = options->keep_sigusr2,
		.prepare = prepare_environment,
		.context = capture,
	};
	siginfo_t child;
	int error;

	capture->command.channel = -1;
	capture->tracker = tracker_new(sink);
	if (!locate_library(capture, options->library))
		goto fail;
	capture->lanes = lanes_new(options->drop_when_full, options->synchronous);
	if (!capture->lanes) {
		message("cannot make %zu MiB of System V shared memory: %s",
			sizeof(struct session) >> 20, strerror(errno));
		goto fail;
	}

	/* Orphans become our children, so we know when the last process has gone. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	capture->had_children = waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0;
	error = command_fork(&capture->command, &setup);
	if (error) {
		message("cannot start a process: %s", strerror(-error));
		goto fail;
	}
	tracker_expect(capture->tracker, capture->command.pid, options->argv[0]);
	return capture;

fail:
	capture_free(capture);
	return NULL;
}

void capture_free(struct capture *capture)
{
	command_abandon(&capture->command);
	if (capture->lanes)
		lanes_free(capture->lanes);
	if (capture->library_fd >= 0)
		close(capture->library_fd);
	tracker_free(capture->tracker);
	free(capture->library);
	free(capture);
}

pid_t capture_pid(const struct capture *capture)
{
	return capture->command.pid;
}

int capture_launch(struct capture *capture)
{
	return command_release(&capture->command);
}

/* Returns whether we still have children. */
static bool reap(struct capture *capture, uint64_t now_ns)
{
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
		tracker_note_exit(capture->tracker, pid, status);
		if (pid == capture->command.pid && !capture->exited_ns) {
			command_stop_forwarding();
			capture->wait_status = status;
			capture->exited_ns = now_ns;
		}
	}
	return pid == 0;
}

static bool all_have_gone(const struct capture *capture, bool have_children)
{
	if (!have_children)
		return true;
	return capture->had_children && capture->exited_ns &&
	       !tracker_count_alive(capture->tracker) && !lanes_have_writers(capture->lanes);
}

static bool should_detach(struct capture *capture, uint64_t now_ns)
{
	bool lingering = capture->exited_ns && now_ns - capture->exited_ns > LINGER_NS;

	capture->interrupted |= command_take_interruption();
	if (capture->killed_ns && now_ns - capture->killed_ns > KILL_PATIENCE_NS) {
		message("some processes did not go when killed, and may be stuck in the driver");
		return true;
	}
	if (lingering && capture->interrupted) {
		message("some processes are still running, from now on untraced");
		return true;
	}
	if (lingering && !capture->said_lingering) {
		message("the command has exited; waiting for the processes that it left running "
			"(Ctrl-C stops tracing them)");
		capture->said_lingering = true;
	}
	return false;
}

static void kill_process(void *context, pid_t pid)
{
	(void)context;
	kill(pid, SIGKILL);
}

/* The children of a program that the hooks cannot enter become ours once it is dead. */
static void kill_orphans(void)
{
	FILE *children = fopen("/proc/thread-self/children", "re");
	char pid[16];

	if (!children)
		return;
	while (fscanf(children, "%15s", pid) == 1)
		kill((pid_t)strtol(pid, NULL, 10), SIGKILL);
	fclose(children);
}

bool capture_collect(struct capture *capture)
{
	const struct record_sink tracker = { tracker_put, capture->tracker };
	uint64_t now_ns = boottime_ns();
	bool finished = all_have_gone(capture, reap(capture, now_ns));

	if (now_ns - capture->housekeeping_ns > HOUSEKEEPING_NS) {
		capture->housekeeping_ns = now_ns;
		tracker_find_dead(capture->tracker);
		lanes_reclaim(capture->lanes);
	}
	capture->last_bytes = lanes_drain(capture->lanes, &tracker);
	if (finished)
		tracker_find_dead(capture->tracker);
	tracker_bury(capture->tracker);
	/* Each time, since a process can fork before its SIGKILL arrives. */
	if (capture->killed_ns)
		tracker_each_alive(capture->tracker, kill_process, NULL);
	if (capture->killed_ns && !capture->had_children)
		kill_orphans();

	capture->detached = !finished && should_detach(capture, now_ns);
	return !finished && !capture->detached;
}

void capture_acknowledge(struct capture *capture)
{
	lanes_release(capture->lanes);
	lanes_sleep(capture->lanes,
		    capture->last_bytes > BUSY_BYTES ? BUSY_SLEEP_NS : IDLE_SLEEP_NS);
}

void capture_each_process(const struct capture *capture, void (*visit)(void *context, pid_t pid),
			  void *context)
{
	tracker_each_alive(capture->tracker, visit, context);
}

void capture_kill(struct capture *capture)
{
	capture->killed_ns = boottime_ns();
	/* What the report of a command that is stuck for good will say. */
	if (!capture->exited_ns)
		capture->wait_status = W_EXITCODE(0, SIGKILL);
	tracker_each_alive(capture->tracker, kill_process, NULL);
}

bool capture_take_sigusr2(struct capture *capture)
{
	(void)capture;
	return command_take_sigusr2();
}

int capture_wait_status(const struct capture *capture)
{
	return capture->wait_status;
}

enum kfdt_end capture_end(const struct capture *capture)
{
	return capture->detached ? KFDT_END_DETACHED : KFDT_END_COMPLETE;
}
