/* SPDX-License-Identifier: MIT */
#include "cli/recorder.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "capture/capture.h"
#include "cli/companion.h"
#include "cli/destination.h"
#include "cli/facts.h"
#include "cli/terminal.h"
#include "cli/trace_name.h"
#include "cli/watchdog.h"
#include "output/views.h"
#include "util/clock.h"
#include "util/message.h"

/* Long enough for most calls to return, and for most buffers to get their roles. */
#define LIVE_DELAY_NS (100 * NS_PER_MS)

struct warning {
	char *text;
	UT_hash_handle hh;
};

struct recorder {
	const struct recording *recording;
	struct record_sink sink;
	struct capture *capture;
	struct facts facts;
	struct warning *warnings;
	uint64_t kfd_ioctls, calls, lost;

	/* Any of these can be NULL. */
	char *file_name;
	struct destination *destination;
	struct timeline *timeline;
	struct watchdog *watchdog;
};

static void free_warning(struct warning *warning)
{
	free(warning->text);
	free(warning);
}

/* A build that runs a static compiler a thousand times gets one warning. */
static void warn_once(struct recorder *recorder, struct abi_bytes text)
{
	struct warning *warning;

	HASH_FIND(hh, recorder->warnings, text.data, text.size, warning);
	if (warning)
		return;
	warning = xzalloc(sizeof(*warning));
	warning->text = xstrndup((const char *)text.data, text.size);
	HASH_ADD_KEYPTR(hh, recorder->warnings, warning->text, strlen(warning->text), warning);
	message("%s", warning->text);
}

static void distribute(void *context, const struct kfdt_record *record)
{
	struct recorder *recorder = context;

	if (recorder->destination)
		destination_put(recorder->destination, record);
	if (recorder->timeline)
		timeline_put(recorder->timeline, record);
	if (recorder->watchdog)
		watchdog_put(recorder->watchdog, record);
}

static void take(void *context, const struct kfdt_record *record)
{
	const struct kfdt_call *call = record_call(record);
	struct recorder *recorder = context;

	switch (record->type) {
	case CAPTURE_INSPECT:
		facts_inspect(&recorder->facts, record_note(record));
		return;
	case KFDT_ENTRY:
		recorder->calls++;
		recorder->kfd_ioctls += call->syscall == KFDT_IOCTL && call->device == KFDT_KFD;
		break;
	case KFDT_EXIT:
		facts_observe(&recorder->facts, call);
		break;
	case KFDT_LOST:
		recorder->lost += record_note(record)->value;
		break;
	case KFDT_WARNING:
		warn_once(recorder, record_text(record));
		break;
	default:
		break;
	}
	distribute(recorder, record);
}

static bool prepare(struct recorder *recorder)
{
	const struct record_options *options = recorder->recording->options;
	char *library = companion_path(PRELOAD_LIBRARY);
	struct capture_options capture = {
		.argv = recorder->recording->argv,
		.library = library,
		.stdout_fd = recorder->recording->stdout_fd,
		.drop_when_full = options->drop_when_full,
		.synchronous = options->synchronous,
		.keep_sigusr2 = options->flight_size != 0,
	};

	recorder->capture = capture_new(&capture, &recorder->sink);
	free(library);
	if (!recorder->capture || !options->output)
		return recorder->capture != NULL;
	recorder->file_name = trace_name_expand(options->output, capture_pid(recorder->capture));
	recorder->destination = destination_new(options, recorder->file_name);
	return recorder->destination != NULL;
}

/* Returns 0, or the errno of the command's exec. */
static int launch(struct recorder *recorder)
{
	const struct recording *recording = recorder->recording;
	int error;

	facts_gather(&recorder->facts, recording->argv, recording->title);
	error = -capture_launch(recorder->capture);
	if (error) {
		message("cannot run %s: %s", recording->argv[0], strerror(error));
		return error;
	}
	if (recording->timeline) {
		struct text_options options = { recording->verbose,
						wants_colour(fileno(recording->timeline)) };

		recorder->timeline = timeline_new(text_view_new(recording->timeline, options));
	}
	if (recording->options->timeout_ns)
		recorder->watchdog = watchdog_new(recording->options->timeout_ns);
	facts_start(&recorder->facts);
	if (recorder->destination)
		destination_open(recorder->destination);
	return 0;
}

/* Returns whether the command timed out. */
static bool collect(struct recorder *recorder)
{
	struct kfdt_note end = { .head = { .type = KFDT_END, .flags = KFDT_NO_THREAD } };
	bool timed_out = false;

	while (capture_collect(recorder->capture)) {
		if (recorder->watchdog)
			timed_out |= watchdog_check(recorder->watchdog, recorder->capture,
						    &recorder->sink);
		if (recorder->destination)
			destination_flush(recorder->destination);
		if (capture_take_sigusr2(recorder->capture))
			destination_snapshot(recorder->destination);
		if (recorder->timeline && recorder->recording->options->live)
			timeline_show_until(recorder->timeline, boottime_ns() - LIVE_DELAY_NS);
		capture_acknowledge(recorder->capture);
	}
	end.head.time_ns = boottime_ns();
	end.value = capture_end(recorder->capture);
	sink_put_note(&recorder->sink, end, NULL);
	return timed_out;
}

static void sum_up(const struct recorder *recorder, bool trace_is_whole)
{
	bool is_virtual = json_object_get_boolean(json_member(recorder->facts.known, "virtual"));

	if (recorder->lost)
		message("%" PRIu64 " calls were dropped because the collector fell behind",
			recorder->lost);
	if (!recorder->kfd_ioctls && !recorder->lost)
		message("the command made no KFD calls%s",
			recorder->calls
				? "; the trace shows how it tried to open the device"
				: " through libc; for raw system calls, use record --backend ebpf");
	else if (recorder->file_name && trace_is_whole)
		message("traced %" PRIu64 " KFD call%s%s to %s", recorder->kfd_ioctls,
			recorder->kfd_ioctls == 1 ? "" : "s",
			is_virtual ? " on the virtual GPU" : "", recorder->file_name);
}

struct outcome record(const struct recording *recording)
{
	struct recorder recorder = {
		.recording = recording,
		.sink = { take, &recorder },
		.facts.sink = { distribute, &recorder },
	};
	struct outcome outcome = { 0 };

	if (prepare(&recorder)) {
		outcome.exec_error = launch(&recorder);
		outcome.ran = !outcome.exec_error;
	}
	if (outcome.ran) {
		outcome.timed_out = collect(&recorder);
		outcome.wait_status = capture_wait_status(recorder.capture);
	}
	if (recorder.capture)
		capture_free(recorder.capture);
	outcome.trace_is_whole = !recorder.destination || destination_free(recorder.destination);

	if (recorder.timeline)
		timeline_finish(recorder.timeline);
	if (outcome.ran)
		sum_up(&recorder, outcome.trace_is_whole);
	if (recorder.watchdog)
		watchdog_free(recorder.watchdog);
	HASH_DRAIN(recorder.warnings, free_warning);
	facts_free(&recorder.facts);
	free(recorder.file_name);
	return outcome;
}
