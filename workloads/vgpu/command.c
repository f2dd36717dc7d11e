/* SPDX-License-Identifier: MIT */
#include "command.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void fail(enum status status, const char *format, ...)
{
	va_list arguments;

	(void)fputs("kfdtrace: ", stderr);
	va_start(arguments, format);
	(void)vfprintf(stderr, format, arguments);
	va_end(arguments);
	(void)fputc('\n', stderr);
	exit(status);
}

int must(long result, const char *action, ...)
{
	if (result >= 0)
		return (int)result;

	const char *cause = strerror(errno);
	char text[PATH_MAX];
	va_list arguments;

	va_start(arguments, action);
	(void)vsnprintf(text, sizeof(text), action, arguments);
	va_end(arguments);
	fail(OWN_FAILURE, "cannot %s: %s", text, cause);
}

void set_variable(const char *name, const char *value)
{
	must(setenv(name, value, 1), "set %s", name);
}

void become_command(char **command)
{
	execvp(command[0], command);
	fail(errno == ENOENT ? NOT_FOUND : CANNOT_EXECUTE, "cannot run %s: %s", command[0],
	     strerror(errno));
}
