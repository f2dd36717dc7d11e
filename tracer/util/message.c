/* SPDX-License-Identifier: MIT */
#include "util/message.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "util/text.h"

void message(const char *format, ...)
{
	struct text line = { 0 };
	char raw[8192];
	va_list args;

	va_start(args, format);
	vsnprintf(raw, sizeof(raw), format, args);
	va_end(args);

	text_add_printable(&line, raw, strlen(raw));
	fflush(stdout);
	fprintf(stderr, "kfdtrace: %s\n", text_string(&line));
	text_free(&line);
}
