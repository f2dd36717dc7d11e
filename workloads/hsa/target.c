/* SPDX-License-Identifier: MIT */
#include "target.h"

#include <string.h>

/* How many settings the code asks for, or -1 if the GPU is another processor or lacks one. */
static int closeness(const char *code, const char *gpu)
{
	size_t length = strcspn(code, ":");
	int settings = 0;

	if (length != strcspn(gpu, ":") || strncmp(code, gpu, length) != 0)
		return -1;
	for (code += length; *code; code += length, settings++) {
		length = 1 + strcspn(code + 1, ":");
		if (!memmem(gpu, strlen(gpu), code, length))
			return -1;
	}
	return settings;
}

const struct code_object *target_find_code(const struct code_object *table, const char *kernel,
					   const char *gpu)
{
	const struct code_object *best = NULL;
	int best_closeness = -1;

	for (const struct code_object *code = table; code->kernel; code++) {
		int settings = closeness(code->target, gpu);

		if (strcmp(code->kernel, kernel) == 0 && settings > best_closeness) {
			best = code;
			best_closeness = settings;
		}
	}
	return best;
}
