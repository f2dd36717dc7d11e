/* SPDX-License-Identifier: MIT */
#include "cli/watchdog.h"

#include <stdlib.h>

#include "host/host.h"
#include "model/model.h"
#include "output/story.h"
#include "util/clock.h"

struct watchdog {
	uint64_t timeout_ns, deadline_ns;
	struct model *model;
	const struct record_sink *sink;
	struct text line;
};

struct watchdog *watchdog_new(uint64_t timeout_ns)
{
	struct watchdog *watchdog = xzalloc(sizeof(*watchdog));

	watchdog->timeout_ns = timeout_ns;
	watchdog->deadline_ns = boottime_ns() + timeout_ns;
	watchdog->model = model_new((struct model_listener){ 0 });
	return watchdog;
}

void watchdog_free(struct watchdog *watchdog)
{
	model_free(watchdog->model);
	text_free(&watchdog->line);
	free(watchdog);
}

void watchdog_put(struct watchdog *watchdog, const struct kfdt_record *record)
{
	model_put(watchdog->model, record);
}

static void send_line(struct watchdog *watchdog)
{
	struct kfdt_note note = {
		.head = { .type = KFDT_WARNING, .flags = KFDT_NO_THREAD, .time_ns = boottime_ns() },
	};

	sink_put_note(watchdog->sink, note, text_string(&watchdog->line));
	text_clear(&watchdog->line);
}

static void add_call(struct watchdog *watchdog, const struct event *call)
{
	struct row row = { 0 };

	row_reset(&row);
	tell_call(&row, &watchdog->model->gpus, call);
	text_printf(&watchdog->line, "has been in %s (", text_string(&row.name));
	row_render(&row, &watchdog->line, 0, 0);
	text_add(&watchdog->line, ") for ");
	text_add_duration(&watchdog->line, boottime_ns() - call->first->time_ns);
	row_free(&row);
}

static void report_thread(void *context, pid_t pid, pid_t tid, const char *state)
{
	struct watchdog *watchdog = context;
	const struct event *call = model_call_in_flight(watchdog->model, pid, tid);

	text_printf(&watchdog->line, "thread %d of process %d ", tid, pid);
	if (call)
		add_call(watchdog, call);
	else
		text_add(&watchdog->line, "is in no call to the driver");
	text_printf(&watchdog->line, "; it is %s", state);
	send_line(watchdog);
}

static void report_process(void *watchdog, pid_t pid)
{
	host_each_thread(pid, report_thread, watchdog);
}

bool watchdog_check(struct watchdog *watchdog, struct capture *capture,
		    const struct record_sink *sink)
{
	if (boottime_ns() < watchdog->deadline_ns)
		return false;
	watchdog->deadline_ns = UINT64_MAX;
	watchdog->sink = sink;
	text_printf(&watchdog->line, "timed out after %g s; killing the command",
		    (double)watchdog->timeout_ns / NS_PER_S);
	send_line(watchdog);
	capture_each_process(capture, report_process, watchdog);
	capture_kill(capture);
	return true;
}
