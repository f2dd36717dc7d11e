/* SPDX-License-Identifier: MIT */
/* Gathers a trace's header: what the machine has at the start, and what the program shows later. */
#ifndef CLI_FACTS_H
#define CLI_FACTS_H

#include "trace/header.h"

/* Set the sink; the rest starts as zero. */
struct facts {
	struct record_sink sink;
	json_object *known;
	uint64_t start_ns;
};

/* Call before the command starts: the trace's times count from here. @title may be NULL. */
void facts_gather(struct facts *facts, char *const *argv, const char *title);
/* Gives the sink what was gathered. */
void facts_start(struct facts *facts);
void facts_free(struct facts *facts);

/* Takes a CAPTURE_INSPECT note. */
void facts_inspect(struct facts *facts, const struct kfdt_note *note);
/* Takes the exit of any call. */
void facts_observe(struct facts *facts, const struct kfdt_call *exit);

#endif
