/* SPDX-License-Identifier: MIT */
#include "util/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/clock.h"

const char *text_string(const struct text *text)
{
	return text->length ? text->data : "";
}

void text_clear(struct text *text)
{
	text->length = 0;
}

void text_free(struct text *text)
{
	free(text->data);
	*text = (struct text){ 0 };
}

static void reserve(struct text *text, size_t more)
{
	if (text->data && text->length + more < text->capacity)
		return;
	text->capacity = MAX(2 * (text->length + more), 128);
	text->data = xreallocarray(text->data, text->capacity, 1);
}

void text_append(struct text *text, const void *data, size_t size)
{
	reserve(text, size);
	memcpy(text->data + text->length, data, size);
	text->length += size;
	text->data[text->length] = '\0';
}

void text_add(struct text *text, const char *string)
{
	text_append(text, string, strlen(string));
}

void text_printf(struct text *text, const char *format, ...)
{
	size_t needed = 0;

	do {
		va_list args;

		reserve(text, needed);
		va_start(args, format);
		needed = vsnprintf(text->data + text->length, text->capacity - text->length, format,
				   args);
		va_end(args);
	} while (text->length + needed >= text->capacity);
	text->length += needed;
}

void text_add_hex(struct text *text, const void *data, size_t size)
{
	static const char digits[] = "0123456789abcdef";
	const uint8_t *bytes = data;

	for (size_t i = 0; i < size; i++)
		text_append(text, (char[]){ digits[bytes[i] >> 4], digits[bytes[i] & 15] }, 2);
}

/* Returns the length of the character at @bytes, or 0 if it is not valid UTF-8. */
static size_t decode_utf8(const uint8_t *bytes, size_t size, uint32_t *code)
{
	static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	size_t length = __builtin_clz(~((unsigned int)bytes[0] << 24));

	*code = bytes[0] & (0x7fU >> length);
	if (length == 0)
		return 1;
	if (length == 1 || length > 4 || length > size)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (bytes[i] & 0x3f);
	}
	if (*code < least[length] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return length;
}

static bool controls_terminal(uint32_t code)
{
	bool reorders_text =
		(code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);

	return code < 0x20 || (code >= 0x7f && code <= 0x9f) || reorders_text;
}

static void add_escaped(struct text *text, const char *data, size_t size, bool for_terminal)
{
	while (size) {
		uint32_t code;
		size_t length = decode_utf8((const uint8_t *)data, size, &code);

		if (length && !(for_terminal && controls_terminal(code))) {
			text_append(text, data, length);
		} else {
			text_add(text, "\\x");
			text_add_hex(text, data, length = 1);
		}
		data += length;
		size -= length;
	}
}

void text_add_utf8(struct text *text, const char *data, size_t size)
{
	add_escaped(text, data, size, false);
}

void text_add_printable(struct text *text, const char *data, size_t size)
{
	add_escaped(text, data, size, true);
}

void text_add_inert_json(struct text *text, const char *json)
{
	for (size_t size = strlen(json); size;) {
		uint32_t code;
		size_t length = decode_utf8((const uint8_t *)json, size, &code);

		if (!length) {
			text_add(text, "\\\\x");
			text_add_hex(text, json, length = 1);
		} else if (controls_terminal(code)) {
			text_printf(text, "\\u%04" PRIx32, code);
		} else {
			text_append(text, json, length);
		}
		json += length;
		size -= length;
	}
}

void text_add_size(struct text *text, uint64_t bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
	unsigned int unit = bytes ? (63 - __builtin_clzll(bytes)) / 10 : 0;
	uint64_t scale = BIT(10 * unit);

	if (bytes % scale == 0)
		text_printf(text, "%" PRIu64 " %s", bytes / scale, units[unit]);
	else
		text_printf(text, "%.1f %s", (double)bytes / (double)scale, units[unit]);
}

void text_add_exact_size(struct text *text, uint64_t bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB" };
	unsigned int unit = bytes ? MIN(__builtin_ctzll(bytes) / 10, 4) : 0;

	text_printf(text, "%" PRIu64 " %s", bytes >> (10 * unit), units[unit]);
}

void text_add_duration(struct text *text, uint64_t ns)
{
	if (ns < NS_PER_US)
		text_printf(text, "%" PRIu64 " ns", ns);
	else if (ns < NS_PER_MS)
		text_printf(text, "%" PRIu64 " us", ns / (uint64_t)NS_PER_US);
	else if (ns < 100 * NS_PER_MS)
		text_printf(text, "%.1f ms", (double)ns / NS_PER_MS);
	else if (ns < NS_PER_S)
		text_printf(text, "%" PRIu64 " ms", ns / (uint64_t)NS_PER_MS);
	else
		text_printf(text, "%.1f s", (double)ns / NS_PER_S);
}

void text_add_gfx_name(struct text *text, uint32_t target)
{
	text_printf(text, "gfx%u%x%x", target / 10000, target / 100 % 100, target % 100);
}

size_t text_width(const struct text *text, size_t from)
{
	size_t width = 0;

	for (size_t i = from; i < text->length; i++)
		width += (text->data[i] & 0xc0) != 0x80;
	return width;
}
