/* SPDX-License-Identifier: MIT */
/* What the rules about queues and their buffers share. */
#ifndef CHECK_QUEUES_H
#define CHECK_QUEUES_H

#include "analysis/check/rule.h"

/* KFD 1.17 came with Linux 6.12, the first to check a queue's buffers and to hold on to them. */
#define KFD_MINOR_HOLDS_BUFFERS 17
/* From gfx11 on, the MES firmware schedules queues, and there is no runlist. */
#define FIRST_MES_TARGET 110000

#define COMPUTE_QUEUES (BIT(KFD_QUEUE_PM4) | BIT(KFD_QUEUE_AQL))

#define ADVISE_RECORDING "To be sure, capture it with: kfdtrace record -- COMMAND"

static inline bool queue_type_in(uint64_t type, uint64_t types)
{
	return type <= KFD_QUEUE_SDMA_BY_ENGINE && types & BIT(type);
}

/* The live queues on a GPU whose types are among the bits of @types. */
unsigned int count_queues(const struct process *process, uint32_t gpu_id, uint64_t types);

/* The next live queue after @queue, or for NULL the first, that uses @buffer; or NULL. */
const struct object *next_holder(const struct process *process, const struct object *buffer,
				 const struct object *queue);
/* "the read pointer and write pointer of queue2" */
void text_add_use(struct text *text, const struct object *buffer, const struct object *queue);

/* "buf3 was freed by KFD call 41", for a released object. */
void add_release(struct text *text, struct finding *finding, const struct object *object);

/* Whether @note is a line of the kernel's log with any of @phrases, which end with NULL. */
bool kernel_says_any(const struct event *note, const char *const *phrases);
/* The log beside a recording is the whole machine's, so its failures may be another program's. */
enum severity logged_failure_severity(const struct event *note);

#endif
