/* SPDX-License-Identifier: MIT */
/* The FILE operand of the commands that read traces. */
#ifndef CLI_INPUT_H
#define CLI_INPUT_H

#include "trace/record.h"
#include "util/text.h"

struct input {
	const char *name;
	struct text damage; /* a line for each of the first damaged places */
	uint64_t damaged_places;
};

/* @path is a file, or "-". Returns false, after saying why, if @sink got nothing at all. */
bool input_read(struct input *input, const char *path, const struct record_sink *sink);
/* Says where the input was damaged, once the results are out. Returns whether it was whole. */
bool input_finish(struct input *input);

#endif
