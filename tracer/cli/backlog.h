/* SPDX-License-Identifier: MIT */
/* Live output waits here, so that a paused terminal or a slow pipe never holds up the collector. */
#ifndef CLI_BACKLOG_H
#define CLI_BACKLOG_H

#include <stdio.h>

struct backlog *backlog_new(FILE *out);
/* Writes what is left, however long that takes. */
void backlog_free(struct backlog *backlog);

FILE *backlog_stream(const struct backlog *backlog);
/* Writes as much as can be written at once. */
void backlog_advance(struct backlog *backlog);

#endif
