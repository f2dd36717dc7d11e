/* SPDX-License-Identifier: MIT */
#include "cli/input_script.h"

#include "util/message.h"

struct script *input_read_script(struct input *input, const char *path,
				 struct vocabulary *vocabulary)
{
	struct script *script = script_new(vocabulary, path);
	bool was_read = input_read(input, path, &(struct record_sink){ script_put, script });

	script_finish(script);
	if (was_read && !script->is_too_long)
		return script;
	if (was_read) {
		message("%s: too long to compare: the limit is %u calls", input->name,
			SCRIPT_STEPS_MAX);
		input_finish(input);
	}
	script_free(script);
	return NULL;
}
