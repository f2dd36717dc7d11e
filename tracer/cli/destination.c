/* SPDX-License-Identifier: MIT */
#include "cli/destination.h"

#include <stdlib.h>

#include "cli/trace_file.h"
#include "model/flight.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"

/* The most that is lost if the collector is killed. Shorter blocks would compress less well. */
#define FLUSH_INTERVAL_NS (200 * NS_PER_MS)

struct destination {
	const char *name;
	struct trace_file file; /* with a flight recorder, only a placeholder */
	struct flight *flight;
	bool synchronous;
	bool has_unsynced_records, has_snapshot, failed;
	uint64_t flushed_ns;
};

struct destination *destination_new(const struct record_options *options, const char *name)
{
	struct destination *destination = xzalloc(sizeof(*destination));

	destination->name = name;
	destination->synchronous = options->synchronous;
	if (!trace_file_create(&destination->file, name)) {
		free(destination);
		return NULL;
	}
	if (options->flight_size && !destination->file.path) {
		message("--flight-recorder replaces its file at each write, so %s must be a "
			"regular one",
			name);
		destination_free(destination);
		return NULL;
	}
	if (options->flight_size)
		destination->flight = flight_new(options->flight_size);
	return destination;
}

void destination_open(struct destination *destination)
{
	trace_writer_flush(destination->file.writer);
	trace_file_put_in_place(&destination->file, KEEP_AS_OLD, destination->synchronous);
	destination->flushed_ns = boottime_ns();
}

bool destination_free(struct destination *destination)
{
	bool whole;

	if (destination->synchronous)
		trace_writer_sync(destination->file.writer);
	whole = trace_file_close(&destination->file) && !destination->failed;
	if (destination->flight)
		flight_free(destination->flight);
	free(destination);
	return whole;
}

static bool write_flight(struct destination *destination, const struct kfdt_record *end)
{
	struct trace_file file;

	if (!trace_file_create(&file, destination->name))
		return false;
	flight_replay(destination->flight, &(struct record_sink){ trace_file_put, &file });
	trace_file_put(&file, end);
	trace_writer_flush(file.writer);
	trace_file_put_in_place(&file, destination->has_snapshot ? KEEP_NUMBERED : DISCARD, false);
	destination->has_snapshot = true;
	return trace_file_close(&file);
}

void destination_put(struct destination *destination, const struct kfdt_record *record)
{
	if (destination->flight && record->type == KFDT_END) {
		destination->failed |= !write_flight(destination, record);
		return;
	}
	if (destination->flight)
		flight_put(destination->flight, record);
	if (!destination->flight || record->type == KFDT_HEADER)
		trace_file_put(&destination->file, record);
	destination->has_unsynced_records = true;
}

void destination_flush(struct destination *destination)
{
	uint64_t now_ns = boottime_ns();

	if (destination->synchronous && destination->has_unsynced_records) {
		trace_writer_sync(destination->file.writer);
		destination->has_unsynced_records = false;
	} else if (now_ns - destination->flushed_ns >= FLUSH_INTERVAL_NS) {
		trace_writer_flush(destination->file.writer);
		destination->flushed_ns = now_ns;
	}
	trace_file_check(&destination->file);
}

void destination_snapshot(struct destination *destination)
{
	struct kfdt_note end = {
		.head = { sizeof(end), KFDT_END, .flags = KFDT_NO_THREAD,
			  .time_ns = boottime_ns() },
		.value = KFDT_END_DETACHED,
	};

	if (write_flight(destination, &end.head))
		message("wrote the flight recorder to %s", destination->name);
	else
		destination->failed = true;
}
