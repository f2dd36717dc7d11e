/* SPDX-License-Identifier: MIT */
/* The GPU faults and resets that WAIT_EVENTS reports. */
#ifndef MODEL_EXCEPTION_H
#define MODEL_EXCEPTION_H

#include "model/event.h"

struct exception {
	struct object *event;
	bool is_fault; /* or else a reset */
	uint32_t gpu_id;
	const struct abi_field *fields;
	struct abi_bytes data; /* its memory_exception_data or hw_exception_data */
};

/* Whether a wait returned one, and so @found is set. */
bool event_exception(const struct event *wait, struct exception *found);

#endif
