/* SPDX-License-Identifier: MIT */
#include "import/lines.h"

#include <errno.h>
#include <stdlib.h>

#include "util/alloc.h"
#include "util/text.h"

#define ESCAPE '\033'
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

void lines_start(struct lines *lines, FILE *file, struct abi_bytes head)
{
	*lines = (struct lines){ .file = file, .held = head.size, .number = 1 };
	lines->buffer = memcpy(xzalloc(LOG_BATCH_BYTES), head.data, head.size);
}

void lines_free(struct lines *lines)
{
	free(lines->batch);
	free(lines->buffer);
}

/* ECMA-48: any parameters and intermediates, then one final byte. */
static void take_escape_sequence(struct span *text)
{
	char lowest_final = take(text, "[") ? '@' : '0';

	while (span_first(*text) >= ' ' && span_first(*text) < lowest_final)
		text->at++;
	if (span_first(*text) >= lowest_final && span_first(*text) <= '~')
		text->at++;
}

/* Rewrites the text in place, and returns its new end. */
static const char *drop_invisibles(struct span text)
{
	char *out = (char *)text.at;

	while (text.at < text.end) {
		char c = *text.at;

		if (take(&text, BYTE_ORDER_MARK))
			continue;
		if (take(&text, NO_BREAK_SPACE)) {
			*out++ = ' ';
			continue;
		}
		text.at++;
		if (c == ESCAPE)
			take_escape_sequence(&text);
		else if (c)
			*out++ = c;
	}
	return out;
}

static struct span trimmed(struct span text)
{
	while (text.at < text.end && (is_blank(*text.at) || *text.at == '>' || *text.at == '`'))
		text.at++;
	while (text.at < text.end && (is_blank(text.end[-1]) || text.end[-1] == '`'))
		text.end--;
	if (span_size(text) > 1 && (*text.at == '"' || *text.at == '\'') &&
	    text.end[-1] == *text.at) {
		text = (struct span){ text.at + 1, text.end - 1 };
		take_blanks(&text);
	}
	return text;
}

static void add(struct lines *lines, struct span text)
{
	if (span_size(text) > LOG_LINE_MAX) {
		lines->too_long++;
		return;
	}
	text = trimmed(text);
	if (!span_size(text))
		return;
	if (lines->count == lines->capacity) {
		lines->capacity = MAX(2 * lines->capacity, 1024);
		lines->batch = xreallocarray(lines->batch, lines->capacity, sizeof(struct line));
	}
	lines->batch[lines->count++] = (struct line){ text, lines->number };
}

/* A progress bar ends with a carriage return alone, and a line of the log may follow it. */
static void add_pieces(struct lines *lines, struct span text)
{
	if (is_plain_ascii(text.at, span_size(text))) {
		add(lines, text);
		return;
	}
	while (text.at < text.end) {
		const char *stop = memchr(text.at, '\r', span_size(text));
		struct span piece = { text.at, stop ? stop : text.end };

		add(lines, (struct span){ piece.at, drop_invisibles(piece) });
		text.at = stop ? stop + 1 : text.end;
	}
}

static void fill(struct lines *lines)
{
	lines->held -= lines->used;
	memmove(lines->buffer, lines->buffer + lines->used, lines->held);
	lines->held +=
		fread(lines->buffer + lines->held, 1, LOG_BATCH_BYTES - lines->held, lines->file);
	/* A slow source interrupts the read, so that its lines need not wait for a whole batch. */
	if (ferror(lines->file) && errno == EINTR)
		clearerr(lines->file);
	else if (ferror(lines->file))
		lines->read_error = errno;
	lines->ended = feof(lines->file) || ferror(lines->file);
}

bool lines_next(struct lines *lines)
{
	struct span rest;

	if (lines->ended)
		return false;
	fill(lines);
	lines->count = 0;
	rest = (struct span){ lines->buffer, lines->buffer + lines->held };
	for (const char *stop; (stop = memchr(rest.at, '\n', span_size(rest))); lines->number++) {
		if (!lines->skipping)
			add_pieces(lines, (struct span){ rest.at, stop });
		lines->skipping = false;
		rest.at = stop + 1;
	}
	if (lines->ended && !lines->skipping) {
		add_pieces(lines, rest);
	} else if (lines->skipping || span_size(rest) > LOG_BATCH_BYTES / 2) {
		lines->too_long += !lines->skipping;
		lines->skipping = true;
		rest.at = rest.end;
	}
	lines->used = rest.at - lines->buffer;
	return true;
}
