/* SPDX-License-Identifier: MIT */
#ifndef TRACE_WRITER_H
#define TRACE_WRITER_H

#include "trace/record.h"

/* @fd stays the caller's. */
struct trace_writer *trace_writer_new(int fd);
void trace_writer_free(struct trace_writer *writer);

void trace_writer_put(struct trace_writer *writer, const struct kfdt_record *record);
/* Ends the current block and hands it to the kernel. */
void trace_writer_flush(struct trace_writer *writer);
/* ... and waits until the disk has it. */
void trace_writer_sync(struct trace_writer *writer);

/*
 * The first failure as a negative errno, or 0. After one, the file ends at its last whole block
 * and nothing more is written.
 */
int trace_writer_error(const struct trace_writer *writer);

#endif
