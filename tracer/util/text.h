/* SPDX-License-Identifier: MIT */
/* A growing string. Zero is a valid empty one. */
#ifndef UTIL_TEXT_H
#define UTIL_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "util/macros.h"

/* There is always this much room after the end, so that short pieces can be moved whole. */
#define TEXT_SLACK 32

struct text {
	char *data;
	size_t length;
	size_t capacity;
};

static inline const char *text_string(const struct text *text)
{
	return text->length ? text->data : "";
}

static inline void text_clear(struct text *text)
{
	text->length = 0;
}

void text_free(struct text *text);
void text_grow(struct text *text, size_t more);

/* Returns @size more bytes, for the caller to fill. */
static inline char *text_extend(struct text *text, size_t size)
{
	char *added;

	if (!text->data || text->length + size + TEXT_SLACK > text->capacity)
		text_grow(text, size);
	added = text->data + text->length;
	text->length += size;
	added[size] = '\0';
	return added;
}

static inline void text_append(struct text *text, const void *data, size_t size)
{
	memcpy(text_extend(text, size), data, size);
}

static inline void text_add(struct text *text, const char *string)
{
	text_append(text, string, strlen(string));
}

static inline void text_add_text(struct text *text, const struct text *more)
{
	char *added = text_extend(text, more->length);

	if (more->length > TEXT_SLACK)
		memcpy(added, more->data, more->length);
	else if (more->length)
		memcpy(added, more->data, TEXT_SLACK);
	added[more->length] = '\0';
}

void text_printf(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);

/* For what is printed at every call: each is many times faster than the format that it names. */
void text_add_decimal(struct text *text, uint64_t number);           /* "%lu" */
void text_add_fixed(struct text *text, double number, int decimals); /* "%.*f" */
void text_add_address(struct text *text, uint64_t address);          /* "0x%lx" */
void text_add_spaces(struct text *text, size_t count);
/* Makes what starts at offset @from at least @width long, up to TEXT_SLACK, with spaces before. */
void text_align_right(struct text *text, size_t from, size_t width);

void text_add_hex(struct text *text, const void *data, size_t size);

/* Whether every byte is from a space to a tilde. */
bool is_plain_ascii(const void *data, size_t size);

/* Each of these writes a byte that is not UTF-8 as \xNN. */
void text_add_utf8(struct text *text, const char *data, size_t size);
/* ... and so too whatever a terminal would act on. */
void text_add_printable(struct text *text, const char *data, size_t size);
/* The same for one line of JSON, with escapes that keep it JSON. */
void text_add_inert_json(struct text *text, const char *json);

/* "4 KiB", "1.5 MiB" */
void text_add_size(struct text *text, uint64_t bytes);
/* "4 KiB", "1536 KiB": for where rounding could hide a difference. */
void text_add_exact_size(struct text *text, uint64_t bytes);
/* "14 us", "1.2 ms" */
void text_add_duration(struct text *text, uint64_t ns);
/* "gfx90a", from KFD's gfx_target_version of 90010 */
void text_add_gfx_name(struct text *text, uint32_t target);

/* Characters, not bytes, from offset @from on. */
size_t text_width(const struct text *text, size_t from);

#endif
