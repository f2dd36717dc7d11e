/* SPDX-License-Identifier: MIT */
/* What a check reads, and how it gives its result. */
#ifndef HOST_DOCTOR_EXAM_H
#define HOST_DOCTOR_EXAM_H

#include <stdint.h>

#include "util/json.h"
#include "util/macros.h"

/* A check's status is the last of these that it has reached. */
enum status {
	EXAM_OK,
	EXAM_SKIPPED,
	EXAM_NOTE,
	EXAM_WARNING,
	EXAM_ERROR,
};

struct exam {
	json_object *machine;
	json_object *gpus; /* the topology's nodes that are GPUs which we can see */
	size_t hidden_gpus;

	/* Of the check in hand */
	json_object *facts, *findings;
	enum status status;
};

#define FOR_EACH(item, array)                                                                    \
	for (size_t item##_index = 0; item##_index < json_length(array) &&                       \
				      ((item) = json_object_array_get_idx(array, item##_index)); \
	     item##_index++)

void exam_fact(struct exam *exam, const char *format, ...) PRINTF_LIKE(2, 3);
void exam_skip(struct exam *exam, const char *reason);
/* Returns true after skipping the check, if there is no GPU to make it on. */
bool exam_lacks_gpu(struct exam *exam);
/* exam_fix() must follow, and says what to do. */
void exam_find(struct exam *exam, enum status severity, const char *id, const char *format, ...)
	PRINTF_LIKE(4, 5);
void exam_fix(struct exam *exam, const char *format, ...) PRINTF_LIKE(2, 3);

/* A member by a path such as "kernel.page_size". What is absent is NULL, 0 or "". */
json_object *value_at(json_object *object, const char *path);
unsigned long long number_at(json_object *object, const char *path);
const char *string_at(json_object *object, const char *path);

/* Words that last as long as the statement. */
struct short_text {
	char text[32];
};
struct short_text size_in_words(uint64_t bytes);
struct short_text target_in_words(json_object *gpu);

typedef void check(struct exam *exam);
check check_kfd_device, check_render_nodes, check_gpu_nodes, check_driver, check_runtimes,
	check_queue_sizes, check_environment, check_memory, check_processes, check_firmware;

#endif
