/* SPDX-License-Identifier: MIT */
/* Taking a line apart. A take_ function moves past what it matched, and stays if it fails. */
#ifndef UTIL_SCAN_H
#define UTIL_SCAN_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "util/macros.h"

/* Any bytes, not terminated. */
struct span {
	const char *at, *end;
};

static inline size_t span_size(struct span span)
{
	return span.end - span.at;
}

/* NUL at the end. */
static inline char span_first(struct span span)
{
	return span.at < span.end ? *span.at : '\0';
}

static inline bool starts_with(struct span span, const char *word)
{
	return span_size(span) >= strlen(word) && memcmp(span.at, word, strlen(word)) == 0;
}

static inline bool ends_with(struct span span, const char *word)
{
	return span_size(span) >= strlen(word) &&
	       memcmp(span.end - strlen(word), word, strlen(word)) == 0;
}

static inline bool span_is(struct span span, const char *word)
{
	return span_size(span) == strlen(word) && starts_with(span, word);
}

static inline const char *span_find(struct span span, const char *word)
{
	/* memmem() first builds a table, which takes longer than most lines do. */
	size_t key = word[0] == ' ' && word[1];

	for (const char *at = span.at + MIN(key, span_size(span));
	     (at = memchr(at, word[key], span.end - at)); at++)
		if (starts_with((struct span){ at - key, span.end }, word))
			return at - key;
	return NULL;
}

static inline bool take(struct span *span, const char *word)
{
	if (!starts_with(*span, word))
		return false;
	span->at += strlen(word);
	return true;
}

/* All up to the end of the first @word. */
static inline bool take_through(struct span *span, const char *word)
{
	const char *found = span_find(*span, word);

	if (found)
		span->at = found + strlen(word);
	return found != NULL;
}

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static inline bool take_blanks(struct span *span)
{
	const char *start = span->at;

	while (is_blank(span_first(*span)))
		span->at++;
	return span->at != start;
}

/* @word, with any blanks on either side. */
static inline bool take_spaced(struct span *span, const char *word)
{
	struct span rest = *span;

	take_blanks(&rest);
	if (!take(&rest, word))
		return false;
	take_blanks(&rest);
	*span = rest;
	return true;
}

/* Each list ends with NULL. */
bool starts_with_any(struct span span, const char *const *words);
bool contains_any(struct span span, const char *const *words);

/* Letters, digits and underscores; it may be empty. */
struct span take_word(struct span *span);
/* Each fails for a number that needs more than 64 bits. */
bool take_digits(struct span *span, unsigned int base, uint64_t *value);
/* Decimal, or hex after 0x. A negative one wraps round. */
bool take_number(struct span *span, uint64_t *value);
/* "12" or "12.034", in units of @unit_ns. */
bool take_duration(struct span *span, uint64_t unit_ns, uint64_t *ns);
/* "10:39:07" or "10:39:07.462494" */
bool take_time_of_day(struct span *span, uint64_t *ns);

#endif
