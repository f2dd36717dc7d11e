/* SPDX-License-Identifier: MIT */
/* Decodes a file in a second thread, while the caller's thread takes the records. */
#ifndef TRACE_READ_AHEAD_H
#define TRACE_READ_AHEAD_H

#include "trace/record.h"

typedef char *record_source(void *context, const struct record_sink *sink);

/* As source(context, sink). The source must share nothing with the sink. */
char *read_ahead(record_source *source, void *context, const struct record_sink *sink);

#endif
