/* SPDX-License-Identifier: MIT */
#ifndef TRACE_READER_H
#define TRACE_READER_H

#include <stdio.h>

#include "trace/record.h"

/*
 * Gives @sink every record of every whole block of @file, which may be a pipe, and a KFDT_DAMAGE
 * record for each stretch that it could not read. Returns NULL, or why @file is no trace that
 * this version can open; the caller frees that.
 */
char *trace_read(FILE *file, const struct record_sink *sink);

/* Whether a file that begins with @head is a trace, or is too short to tell. */
bool trace_has_signature(struct abi_bytes head);
/* trace_read(), for a file from which a short @head was already read. */
char *trace_read_rest(FILE *file, struct abi_bytes head, const struct record_sink *sink);

#endif
