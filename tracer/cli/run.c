/* SPDX-License-Identifier: MIT */
#include "cli/commands.h"
#include "cli/terminal.h"
#include "cli/workload.h"

static const char help[] =
	"Usage: kfdtrace run WORKLOAD [OPTION]...\n"
	"Trace a built-in workload. Print its timeline, and then PASS or FAIL.\n"
	"It runs on the virtual GPU if this machine has no AMD GPU.\n\n" WORKLOAD_HELP HARDWARE_HELP
	"  -v, --verbose           every field of every call\n"
	"  -o, --output FILE       keep the trace, as record does\n" RECORD_HELP
	"\nExit status: 0 for PASS, 1 for FAIL, 2 for trouble.\n";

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
	static const struct workload_command command = { help, run };

	return workload_command_main(&command, argc, argv);
}
