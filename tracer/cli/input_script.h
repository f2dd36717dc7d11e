/* SPDX-License-Identifier: MIT */
/* Reading a FILE operand into the form that diff compares. */
#ifndef CLI_INPUT_SCRIPT_H
#define CLI_INPUT_SCRIPT_H

#include "analysis/diff/script.h"
#include "cli/input.h"

/* NULL, after saying why. Otherwise input_finish() follows. */
struct script *input_read_script(struct input *input, const char *path,
				 struct vocabulary *vocabulary);

#endif
