/* SPDX-License-Identifier: MIT */
#include "cli/commands.h"
#include "cli/terminal.h"
#include "cli/workload.h"

static int run(const struct workload_request *request)
{
	struct workload_result result =
		workload_trace(request, (struct recording){ .timeline = stdout });

	fwrite(text_string(&result.output), 1, result.output.length, stdout);
	text_free(&result.output);
	return results_close(stdout) && result.trace_is_whole ? result.status : STATUS_TROUBLE;
}

int command_run(int argc, char **argv)
{
	static const struct workload_command command = { HELP_RUN, run };

	return workload_command_main(&command, argc, argv);
}
