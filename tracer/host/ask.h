/* SPDX-License-Identifier: MIT */
/* Questions for a driver or a runtime, which may hang or crash, are asked in a child process. */
#ifndef HOST_ASK_H
#define HOST_ASK_H

#include <stdint.h>

#include "util/json.h"
#include "util/macros.h"

/* Adds to @answer, which is an object. */
typedef void question(json_object *answer, const char *subject);

/* Returns the answer. Its "error" is null, or says what went wrong. */
json_object *ask(question *asked, const char *subject, uint64_t timeout_ns);
/*
 * The same in a child without our standard streams, so that one which cannot be killed keeps no
 * pipeline waiting. The answer has "timed_out" too.
 */
json_object *ask_detached(question *asked, const char *subject, uint64_t timeout_ns);

/* The rest is for questions. */
void answer_error(json_object *answer, const char *format, ...) PRINTF_LIKE(2, 3);
/* Each returns NULL after setting the answer's error. */
void *answer_load(json_object *answer, const char *library);
void *answer_find(json_object *answer, void *library, const char *name);
/* "0000:03:00.0". A @domain that is negative is not known, and is left out. */
json_object *new_pci_address(long domain, unsigned int bus, unsigned int device,
			     unsigned int function);
/* The same from KFD's location_id, which HSA calls the BDFID. */
json_object *new_pci_location(long domain, unsigned int location);

question ask_render_node, ask_hsa, ask_icd_library, ask_opencl;

#endif
