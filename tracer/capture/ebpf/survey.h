/* SPDX-License-Identifier: MIT */
/* What was going on before we attached: the processes, and the calls that they are blocked in. */
#ifndef EBPF_SURVEY_H
#define EBPF_SURVEY_H

#include "capture/ebpf/loader.h"

/* Follows @pid, or with 0 each process that has a device open, and tells @sink of them. */
struct survey *survey_new(struct capture_bpf *bpf, pid_t pid, const struct record_sink *sink);
/* Takes each record that the ring had after survey_new(): its thread's call is old news. */
void survey_see(struct survey *survey, const struct kfdt_record *record);
/* Gives @sink the entries of the calls that are still in flight, and frees the survey. */
void survey_finish(struct survey *survey, const struct record_sink *sink);

#endif
