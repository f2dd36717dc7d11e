/* SPDX-License-Identifier: MIT */
#include "trace/read_ahead.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

#define BATCHES 4
#define PREFETCH_BYTES 1024
#define STAGE_TARGET (16U << 10)
/* Waking the other thread costs as much as a hundred records. */
#define BATCH_TARGET (1U << 20)

struct batch {
	size_t size;
	bool is_last, is_unwanted;
	alignas(uint64_t) char records[BATCH_TARGET + STAGE_TARGET + KFDT_RECORD_MAX];
};

struct relay {
	record_source *source;
	void *context;
	sem_t filled, emptied;
	/* The source's thread alone uses these. */
	struct batch *filling;
	bool has_had_enough;
	size_t staged;
	alignas(uint64_t) char stage[STAGE_TARGET + KFDT_RECORD_MAX];

	struct batch batches[BATCHES];
};

static struct batch *next_batch(struct relay *relay, struct batch *batch)
{
	return batch == &relay->batches[BATCHES - 1] ? relay->batches : batch + 1;
}

static void await(sem_t *semaphore)
{
	while (sem_wait(semaphore) < 0)
		;
}

/* The other core last had the batch's memory, and one long copy waits less for it than many. */
static void unstage(struct relay *relay)
{
	struct batch *batch = relay->filling;

	memcpy(batch->records + batch->size, relay->stage, relay->staged);
	batch->size += relay->staged;
	relay->staged = 0;
}

static void fill(void *context, const struct kfdt_record *record)
{
	struct relay *relay = context;
	struct batch *batch = relay->filling;

	record_copy_to(relay->stage + relay->staged, record);
	relay->staged += record->size;
	if (relay->staged < STAGE_TARGET)
		return;
	unstage(relay);
	if (batch->size < BATCH_TARGET)
		return;
	sem_post(&relay->filled);
	await(&relay->emptied);
	relay->filling = next_batch(relay, batch);
	relay->filling->size = 0;
	relay->has_had_enough |= relay->filling->is_unwanted;
}

static void *run_source(void *context)
{
	struct relay *relay = context;
	char *result = relay->source(relay->context,
				     &(struct record_sink){ fill, relay, &relay->has_had_enough });

	unstage(relay);
	relay->filling->is_last = true;
	sem_post(&relay->filled);
	return result;
}

static void empty(struct batch *batch, const struct record_sink *sink)
{
	for (size_t done = 0, size = batch->size; done < size;) {
		const struct kfdt_record *record = (const void *)(batch->records + done);

		/* Each record's place comes from the last, so nothing else would look ahead. */
		PREFETCH((const char(*)[128])(batch->records + done + PREFETCH_BYTES));
		done += record->size;
		sink_put(sink, record);
	}
	batch->is_unwanted = !sink_wants_more(sink);
}

char *read_ahead(record_source *source, void *context, const struct record_sink *sink)
{
	struct relay *relay = xzalloc(sizeof(*relay));
	struct batch *batch = relay->batches;
	pthread_t thread;
	void *result;

	relay->source = source;
	relay->context = context;
	relay->filling = batch;
	sem_init(&relay->filled, 0, 0);
	sem_init(&relay->emptied, 0, BATCHES - 1);
	/* A container can be at its limit of tasks. */
	if (pthread_create(&thread, NULL, run_source, relay) != 0) {
		free(relay);
		return source(context, sink);
	}
	for (;; batch = next_batch(relay, batch)) {
		await(&relay->filled);
		empty(batch, sink);
		if (batch->is_last)
			break;
		sem_post(&relay->emptied);
	}
	pthread_join(thread, &result);
	free(relay);
	return result;
}
