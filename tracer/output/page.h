/* SPDX-License-Identifier: MIT */
/* Lines for a terminal: padded, wrapped and coloured. */
#ifndef OUTPUT_PAGE_H
#define OUTPUT_PAGE_H

#include <stdbool.h>
#include <stdio.h>

#include "util/text.h"

#define PAGE_WIDTH 120

enum tone {
	TONE_PLAIN,
	TONE_QUIET,
	TONE_NOTABLE,
	TONE_WARNING,
	TONE_ERROR,
	TONE_GOOD,
};

/* The owner frees the line. */
struct page {
	FILE *out;
	bool colour;
	struct text line;
};

void pad_to(struct text *line, size_t column);
/* The bytes of @words that fit in @room columns. */
size_t bytes_within(const char *words, size_t room);

void page_end_line(struct page *page, enum tone tone);
/* Finishes the line with @words, and carries what does not fit to the same column below. */
void page_end_with(struct page *page, const char *words, enum tone tone);

/* A page in memory. *@string is the caller's to free, once the page is closed. */
struct page page_open_string(char **string, size_t *size);
void page_close_string(struct page *page);

#endif
