/* SPDX-License-Identifier: MIT */
#include "cli/backlog.h"

#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/text.h"

#define BACKLOG_MAX (16U << 20)

struct backlog {
	FILE *out, *stream;
	struct text waiting;
	size_t written;
	uint64_t lines_dropped;
};

static void note_dropped_lines(struct backlog *backlog)
{
	if (backlog->lines_dropped)
		text_printf(&backlog->waiting,
			    "… %" PRIu64 " lines not shown: nobody was reading\n",
			    backlog->lines_dropped);
	backlog->lines_dropped = 0;
}

/* The stream is line-buffered, so this gets whole lines. */
static ssize_t take(void *context, const char *data, size_t size)
{
	struct backlog *backlog = context;

	if (backlog->waiting.length < BACKLOG_MAX) {
		note_dropped_lines(backlog);
		text_append(&backlog->waiting, data, size);
	} else {
		for (size_t i = 0; i < size; i++)
			backlog->lines_dropped += data[i] == '\n';
	}
	return (ssize_t)size;
}

struct backlog *backlog_new(FILE *out)
{
	struct backlog *backlog = xzalloc(sizeof(*backlog));

	backlog->out = out;
	backlog->stream = fopencookie(backlog, "w", (cookie_io_functions_t){ .write = take });
	if (!backlog->stream)
		out_of_memory();
	setlinebuf(backlog->stream);
	return backlog;
}

void backlog_free(struct backlog *backlog)
{
	fclose(backlog->stream);
	note_dropped_lines(backlog);
	fputs(text_string(&backlog->waiting) + backlog->written, backlog->out);
	text_free(&backlog->waiting);
	free(backlog);
}

FILE *backlog_stream(const struct backlog *backlog)
{
	return backlog->stream;
}

void backlog_advance(struct backlog *backlog)
{
	struct pollfd out = { fileno(backlog->out), POLLOUT };

	while (backlog->written < backlog->waiting.length) {
		const char *next = backlog->waiting.data + backlog->written;
		size_t size = MIN(backlog->waiting.length - backlog->written, PIPE_BUF);
		const char *line_end = memrchr(next, '\n', size);
		ssize_t taken;

		if (poll(&out, 1, 0) != 1)
			return;
		taken = write(out.fd, next, line_end ? (size_t)(line_end + 1 - next) : size);
		if (taken <= 0)
			return;
		backlog->written += taken;
	}
	text_clear(&backlog->waiting);
	backlog->written = 0;
}
