/* SPDX-License-Identifier: MIT */
/* Events, and waits that end by a timeout, another thread or a signal. */
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "probe.h"

#define EVENT_TYPES 10 /* one more than there are */
#define SLOTS_BEFORE_MMAP 256
#define TEN_MINUTES 600000

static struct kfd_event_data events[2];
static atomic_bool handled;

uint32_t create_event(const char *label, uint32_t type, bool auto_reset)
{
	struct kfd_ioctl_create_event_args args = { .event_type = type, .auto_reset = auto_reset };

	probe_send(label, AMDKFD_IOC_CREATE_EVENT, &args, NOTHING);
	return args.event_id;
}

static void wait_for(const char *label, uint32_t count, bool all, uint32_t timeout)
{
	struct nested nested = { events, count * sizeof(events[0]) };

	SEND_WITH(nested, label, WAIT_EVENTS, wait_events, (uintptr_t)events, count, all, timeout,
		  .wait_result = 0x77);
}

static void set_first(void)
{
	SEND("set", SET_EVENT, set_event, events[0].event_id);
}

static void destroy_first(void)
{
	SEND("destroy", DESTROY_EVENT, destroy_event, events[0].event_id);
}

void scenario_events(void)
{
	probe_mmap("event page before any event", EVENT_PAGE_SIZE, EVENT_PAGE_OFFSET);
	for (uint32_t type = 0; type < EVENT_TYPES; type++) {
		events[0].event_id = create_event("each type", type, true);
		set_first();
		SEND("reset", RESET_EVENT, reset_event, events[0].event_id);
		destroy_first();
	}
	destroy_first();
	set_first();
	SEND("page of no buffer", CREATE_EVENT, create_event, 0x123400000001);

	for (int i = 1; i < SLOTS_BEFORE_MMAP; i++)
		create_event("fill", KFD_IOC_EVENT_SIGNAL, false);
	create_event("one too many", KFD_IOC_EVENT_SIGNAL, false);
	probe_mmap("event page too long", 2 * EVENT_PAGE_SIZE, EVENT_PAGE_OFFSET);
	probe_mmap("event page", EVENT_PAGE_SIZE, EVENT_PAGE_OFFSET);
	create_event("room after mmap", KFD_IOC_EVENT_SIGNAL, false);
}

static void read_main_thread(const char *name, char *text, int size)
{
	char path[64];

	(void)snprintf(path, sizeof(path), "/proc/self/task/%d/%s", getpid(), name);

	FILE *file = fopen(path, "r");

	if (!file || !fgets(text, size, file))
		err(EXIT_FAILURE, "%s", path);
	(void)fclose(file);
}

/* The virtual GPU sleeps in sigtimedwait. A thread that strace has stopped is not in state S. */
static bool main_thread_is_waiting(void)
{
	char call[32], status[128];

	read_main_thread("syscall", call, sizeof(call));
	read_main_thread("stat", status, sizeof(status));

	long number = strtol(call, NULL, 10);

	return (number == SYS_ioctl || number == SYS_rt_sigtimedwait) && strstr(status, ") S ");
}

static void await_wait(void)
{
	while (!main_thread_is_waiting())
		usleep(1000);
}

static void *disturb(void *action)
{
	await_wait();
	(*(void (**)(void))action)();
	return NULL;
}

/* Waits for the first event. Once that has blocked, another thread does @action. */
static void wait_during(const char *label, uint32_t timeout, void (*action)(void))
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, disturb, (void *)&action);
	require(!errno, "pthread_create");
	wait_for(label, 1, false, timeout);
	pthread_join(thread, NULL);
}

void scenario_waits(void)
{
	events[0].event_id = create_event("manual", KFD_IOC_EVENT_SIGNAL, false);
	events[1].event_id = create_event("automatic", KFD_IOC_EVENT_SIGNAL, true);
	wait_for("poll", 1, false, 0);
	wait_for("timeout", 1, false, 20);
	wait_for("no events", 0, false, FOR_EVER);
	wait_during("set by a thread", FOR_EVER, set_first);
	wait_for("still set", 1, false, FOR_EVER);
	wait_for("any of two", 2, false, FOR_EVER);
	wait_for("all of two, one set", 2, true, 20);
	SEND("set", SET_EVENT, set_event, events[1].event_id);
	wait_for("all of two, both set", 2, true, FOR_EVER);
	wait_for("all of two, one consumed", 2, true, 0);
	SEND("reset", RESET_EVENT, reset_event, events[0].event_id);
	wait_for("after reset", 1, false, 0);
	wait_during("destroyed by a thread", FOR_EVER, destroy_first);
	wait_for("no such event", 1, false, 0);
	SEND("unmapped array", WAIT_EVENTS, wait_events, UNMAPPED, 1);
	/* The kernel logs a warning for this one, which is no oops. */
	SEND("absurd count", WAIT_EVENTS, wait_events, (uintptr_t)events, UINT32_MAX);
}

static void handle(int number)
{
	(void)number;
	handled = true;
}

static void interrupt(void)
{
	/* Several clock ticks, so that the time left is always less than the timeout. */
	usleep(50000);
	handled = false;
	tgkill(getpid(), getpid(), SIGUSR1);
	while (!handled)
		usleep(1000);
}

static void interrupt_twice_then_set(void)
{
	for (int i = 0; i < 2; i++) {
		interrupt();
		await_wait();
	}
	set_first();
}

static void handle_with(int flags)
{
	struct sigaction action = { .sa_handler = handle, .sa_flags = flags };

	require(sigaction(SIGUSR1, &action, NULL) == 0, "sigaction");
}

void scenario_signals(void)
{
	events[0].event_id = create_event("automatic", KFD_IOC_EVENT_SIGNAL, true);
	handle_with(0);
	wait_during("interrupted", TEN_MINUTES, interrupt);
	wait_during("interrupted, no timeout", FOR_EVER, interrupt);
	handle_with(SA_RESTART);
	wait_during("restarted", TEN_MINUTES, interrupt_twice_then_set);
	wait_during("restarted, no timeout", FOR_EVER, interrupt_twice_then_set);
}

static void announce(void)
{
	require(dprintf(STDERR_FILENO, "blocked\n") > 0, "standard error");
}

void scenario_hang(void)
{
	events[0].event_id = create_event("never set", KFD_IOC_EVENT_SIGNAL, false);
	wait_during("hang", FOR_EVER, announce);
}
