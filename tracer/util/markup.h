/* SPDX-License-Identifier: MIT */
/* Text that stays text in a markup language. Each takes any bytes. */
#ifndef UTIL_MARKUP_H
#define UTIL_MARKUP_H

#include "util/text.h"

/* For running text or a table's cell. */
void text_add_markdown(struct text *text, const char *string);
/* The same for our own sentences, in which a plain `command` is code. */
void text_add_markdown_with_commands(struct text *text, const char *string);
/* A Markdown code block of printable @lines, whose fence none of them can close. */
void text_add_fenced(struct text *text, const char *language, const char *lines);
/* For XML or HTML, between tags or in a quoted attribute. */
void text_add_xml(struct text *text, const char *string);
/* The same, but newlines are kept. */
void text_add_xml_lines(struct text *text, const char *string);

#endif
