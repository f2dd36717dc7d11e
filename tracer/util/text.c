/* SPDX-License-Identifier: MIT */
#include "util/text.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/clock.h"

#define EACH_BYTE (UINT64_MAX / UINT8_MAX)

static const char hex_digits[] = "0123456789abcdef";

void text_free(struct text *text)
{
	free(text->data);
	*text = (struct text){ 0 };
}

__attribute__((noinline)) void text_grow(struct text *text, size_t more)
{
	text->capacity = 2 * (text->length + more) + 4UL * TEXT_SLACK;
	text->data = xreallocarray(text->data, text->capacity, 1);
}

void text_printf(struct text *text, const char *format, ...)
{
	size_t needed = 0;

	do {
		va_list args;

		if (text->length + needed + TEXT_SLACK > text->capacity)
			text_grow(text, needed);
		va_start(args, format);
		needed = vsnprintf(text->data + text->length, text->capacity - text->length, format,
				   args);
		va_end(args);
	} while (text->length + needed + TEXT_SLACK > text->capacity);
	text->length += needed;
}

void text_add_spaces(struct text *text, size_t count)
{
	char *added = text_extend(text, count);

	if (count > TEXT_SLACK)
		memset(added, ' ', count);
	else
		memset(added, ' ', TEXT_SLACK);
	added[count] = '\0';
}

void text_align_right(struct text *text, size_t from, size_t width)
{
	size_t length = text->length - from;
	char piece[TEXT_SLACK];

	assert(width <= sizeof(piece));
	if (length >= width)
		return;
	text_extend(text, width - length);
	memcpy(piece, text->data + from, sizeof(piece));
	memset(text->data + from, ' ', sizeof(piece));
	memcpy(text->data + from + width - length, piece, sizeof(piece));
	text->data[text->length] = '\0';
}

/* With zeros in front, if it has fewer than @count digits. */
static void add_digits(struct text *text, uint64_t number, unsigned int count)
{
#define TEN(d) d "0" d "1" d "2" d "3" d "4" d "5" d "6" d "7" d "8" d "9"
	static const char pairs[] = TEN("0") TEN("1") TEN("2") TEN("3") TEN("4") TEN("5") TEN("6")
		TEN("7") TEN("8") TEN("9");
	char *first = text_extend(text, count);

	for (; count >= 2; number /= 100) {
		count -= 2;
		memcpy(first + count, &pairs[2 * (number % 100)], 2);
	}
	if (count)
		*first = (char)('0' + number);
}

HOT void text_add_decimal(struct text *text, uint64_t number)
{
	uint64_t rest = number;
	unsigned int count = 1;

	for (; rest >= 10000; rest /= 10000)
		count += 4;
	add_digits(text, number, count + (rest >= 10) + (rest >= 100) + (rest >= 1000));
}

void text_add_fixed(struct text *text, double number, int decimals)
{
	uint64_t scale = 1, rounded = 0;
	double scaled;

	for (int i = 0; i < decimals; i++)
		scale *= 10;
	scaled = number * (double)scale;
	if (scaled >= 0 && scaled < 1e12)
		rounded = (int64_t)(scaled + 0.5); // NOLINT(bugprone-incorrect-roundings)
	/* Close to a half, the product's own rounding could tip it. */
	if (fabs(scaled - (double)rounded) > 0.5 - 1e-3 || signbit(number) || isnan(number)) {
		text_printf(text, "%.*f", decimals, number);
		return;
	}
	text_add_decimal(text, rounded / scale);
	if (decimals) {
		text_add(text, ".");
		add_digits(text, rounded % scale, decimals);
	}
}

void text_add_address(struct text *text, uint64_t address)
{
	unsigned int count = (67 - __builtin_clzll(address | 1)) / 4;

	text_add(text, "0x");
	for (char *first = text_extend(text, count); count--; address >>= 4)
		first[count] = hex_digits[address & 15];
}

void text_add_hex(struct text *text, const void *data, size_t size)
{
	const uint8_t *bytes = data;

	for (size_t i = 0; i < size; i++)
		text_append(text, (char[]){ hex_digits[bytes[i] >> 4], hex_digits[bytes[i] & 15] },
			    2);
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

bool is_plain_ascii(const void *data, size_t size)
{
	const uint8_t *bytes = data;
	uint64_t word = EACH_BYTE * ' ', odd = 0;

	/* Eight at a time; the last eight can overlap those before. */
	for (size_t i = 0; i < size; i += sizeof(word)) {
		if (size < sizeof(word))
			memcpy(&word, bytes, size);
		else
			memcpy(&word, bytes + MIN(i, size - sizeof(word)), sizeof(word));
		odd |= word | (word - EACH_BYTE * ' ') | (word + EACH_BYTE);
	}
	return !(odd & EACH_BYTE * 0x80);
}

static bool controls_terminal(uint32_t code)
{
	bool reorders_text =
		(code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);

	return code < 0x20 || (code >= 0x7f && code <= 0x9f) || reorders_text;
}

static void add_escaped(struct text *text, const char *data, size_t size, bool for_terminal)
{
	if (size && is_plain_ascii(data, size)) {
		text_append(text, data, size);
		return;
	}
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

HOT void text_add_size(struct text *text, uint64_t bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
	unsigned int unit = bytes ? (63 - __builtin_clzll(bytes)) / 10 : 0;
	uint64_t scale = BIT(10 * unit);

	if (bytes % scale == 0)
		text_add_decimal(text, bytes / scale);
	else
		text_add_fixed(text, (double)bytes / (double)scale, 1);
	text_add(text, " ");
	text_add(text, units[unit]);
}

void text_add_exact_size(struct text *text, uint64_t bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB" };
	unsigned int unit = bytes ? MIN(__builtin_ctzll(bytes) / 10, 4) : 0;

	text_printf(text, "%" PRIu64 " %s", bytes >> (10 * unit), units[unit]);
}

void text_add_duration(struct text *text, uint64_t ns)
{
	if (ns < NS_PER_US) {
		text_add_decimal(text, ns);
		text_add(text, " ns");
	} else if (ns < NS_PER_MS) {
		text_add_decimal(text, ns / NS_PER_US);
		text_add(text, " us");
	} else if (ns < 100 * NS_PER_MS) {
		text_add_fixed(text, (double)ns / NS_PER_MS, 1);
		text_add(text, " ms");
	} else if (ns < NS_PER_S) {
		text_add_decimal(text, ns / NS_PER_MS);
		text_add(text, " ms");
	} else {
		text_add_fixed(text, (double)ns / NS_PER_S, 1);
		text_add(text, " s");
	}
}

void text_add_gfx_name(struct text *text, uint32_t target)
{
	text_printf(text, "gfx%u%x%x", target / 10000, target / 100 % 100, target % 100);
}

size_t text_width(const struct text *text, size_t from)
{
	size_t width = text->length - from;

	/* Eight at a time: a byte that starts with the bits 10 goes on with a character. */
	for (size_t i = from; i < text->length; i += sizeof(uint64_t)) {
		uint64_t word;

		memcpy(&word, text->data + i, sizeof(word));
		if (text->length - i < sizeof(word))
			word &= BIT(8 * (text->length - i)) - 1;
		width -= (word >> 7 & ~word >> 6 & EACH_BYTE) * EACH_BYTE >> 56;
	}
	return width;
}
