/* SPDX-License-Identifier: MIT */
/* What the programs that become COMMAND have in common. */
#ifndef VGPU_COMMAND_H
#define VGPU_COMMAND_H

enum status {
	OWN_FAILURE = 125,
	CANNOT_EXECUTE = 126,
	NOT_FOUND = 127,
};

__attribute__((noreturn, format(printf, 2, 3))) void fail(enum status status, const char *format,
							  ...);

/* Returns @result, unless it is negative: then it fails with "cannot ACTION: " and errno's text. */
__attribute__((format(printf, 2, 3))) int must(long result, const char *action, ...);

void set_variable(const char *name, const char *value);
__attribute__((noreturn)) void become_command(char **command);

#endif
