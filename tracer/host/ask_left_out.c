/* SPDX-License-Identifier: MIT */
/* Takes the place of the questions whose headers the build does without. */
#include "host/ask.h"
#include "util/message.h"

static void decline(json_object *answer, const char *subject)
{
	(void)subject;
	answer_error(answer, LEFT_OUT("the means to ask", "devices"));
}

question ask_render_node __attribute__((alias("decline")));
question ask_hsa __attribute__((alias("decline")));
question ask_icd_library __attribute__((alias("decline")));
question ask_opencl __attribute__((alias("decline")));
