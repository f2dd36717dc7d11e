/* SPDX-License-Identifier: MIT */
#include "model/timeline.h"

#include <stdlib.h>

/* ROCm's start-up, where roles are given, takes a few hundred calls for each GPU. */
#define WINDOW_EVENTS 16384U
#define WINDOW_BYTES (16U << 20)

struct held {
	struct event *event;
	bool resumed;
};

struct timeline {
	struct model *model;
	struct view *view;
	bool started;
	bool has_calls;
	size_t first, count, bytes;
	size_t lingering; /* the first so many */
	struct held window[WINDOW_EVENTS];
};

static void start(struct timeline *timeline)
{
	if (!timeline->started)
		timeline->view->start(timeline->view, timeline->model);
	timeline->started = true;
}

static size_t weight(const struct event *event)
{
	return event->first->size + (event->entry && event->exit ? event->exit->size : 0);
}

static void show_oldest(struct timeline *timeline)
{
	struct held held = timeline->window[timeline->first];
	enum showing showing = held.resumed ? SHOW_RESUMED : SHOW_WHOLE;

	timeline->first = (timeline->first + 1) % WINDOW_EVENTS;
	timeline->count--;
	timeline->lingering -= timeline->lingering != 0;
	timeline->bytes -= weight(held.event);
	if (event_is_call(held.event) && held.event->state == CALL_IN_FLIGHT) {
		held.event->outlasted_window = true;
		showing = SHOW_UNFINISHED;
	}
	start(timeline);
	timeline->view->show(timeline->view, held.event, showing);
	event_put(held.event);
}

static void make_room(struct timeline *timeline)
{
	while (timeline->count == WINDOW_EVENTS || timeline->bytes > WINDOW_BYTES)
		show_oldest(timeline);
}

static void hold(struct timeline *timeline, struct event *event, bool resumed)
{
	make_room(timeline);
	timeline->window[(timeline->first + timeline->count++) % WINDOW_EVENTS] =
		(struct held){ event_get(event), resumed };
	timeline->bytes += weight(event);
}

static void on_began(void *context, struct event *event)
{
	struct timeline *timeline = context;

	if (timeline->view->observer.began)
		timeline->view->observer.began(timeline->view->observer.context, event);
	timeline->has_calls |= event_is_call(event);
	/* Facts that come before the header is shown are simply part of it. */
	if (timeline->started || event->first->type != KFDT_HEADER)
		hold(timeline, event, false);
}

static void on_ended(void *context, struct event *event)
{
	struct timeline *timeline = context;

	if (timeline->view->observer.ended)
		timeline->view->observer.ended(timeline->view->observer.context, event);
	if (event->outlasted_window) {
		hold(timeline, event, true);
	} else if (event->entry && event->exit) {
		timeline->bytes += event->exit->size;
		make_room(timeline);
	}
}

static void on_stopping(void *context, struct process *process)
{
	const struct model_listener *observer = &((struct timeline *)context)->view->observer;

	if (observer->stopping)
		observer->stopping(observer->context, process);
}

struct timeline *timeline_new(struct view *view)
{
	struct timeline *timeline = xzalloc(sizeof(*timeline));

	timeline->model =
		model_new((struct model_listener){ on_began, on_ended, timeline, on_stopping });
	timeline->view = view;
	if (view->observer.started)
		view->observer.started(view->observer.context, timeline->model);
	return timeline;
}

void timeline_put(void *context, const struct kfdt_record *record)
{
	struct timeline *timeline = context;

	model_put(timeline->model, record);
}

void timeline_show_until(struct timeline *timeline, uint64_t time_ns)
{
	/* Until the first call, the header lacks the runtime's libraries. */
	if (!timeline->has_calls)
		return;
	while (timeline->count && timeline->window[timeline->first].event->first->time_ns < time_ns)
		show_oldest(timeline);
	if (timeline->started)
		timeline->view->flush(timeline->view);
}

void timeline_show_lingering(struct timeline *timeline, bool is_awaited)
{
	while (timeline->lingering)
		show_oldest(timeline);
	timeline->lingering = timeline->count;
	if (timeline->started && (is_awaited || !timeline->count))
		timeline->view->flush(timeline->view);
}

struct totals timeline_finish(struct timeline *timeline)
{
	struct totals totals;

	model_finish(timeline->model);
	if (timeline->view->observer.finished)
		timeline->view->observer.finished(timeline->view->observer.context);
	start(timeline);
	while (timeline->count)
		show_oldest(timeline);
	timeline->view->finish(timeline->view);

	totals = timeline->model->totals;
	model_free(timeline->model);
	free(timeline);
	return totals;
}
