/* SPDX-License-Identifier: MIT */
#include "../../workloads/command_line.h"
#include "cli/commands.h"
#include "cli/companion.h"
#include "cli/gpu_choice.h"
#include "cli/workload.h"

static const char help[] =
	"Usage: kfdtrace run WORKLOAD [OPTION]...\n"
	"Trace a built-in workload. Print its timeline, and then PASS or FAIL.\n"
	"It runs on the virtual GPU if this machine has no AMD GPU.\n\n" WORKLOAD_HELP
	"  --hardware              never use the virtual GPU, or another vendor's OpenCL\n"
	"  -v, --verbose           every field of every call\n"
	"  -o, --output FILE       keep the trace, as record does\n" RECORD_HELP
	"\nExit status: 0 for PASS, 1 for FAIL, 2 for trouble.\n";

#define SPELLING(name, has_arg, value) [(value) - WORKLOAD_API] = "--" name,

struct run {
	struct record_options recording;
	struct words workload; /* its command line */
	const char *api;
	bool host_only, needs_hardware, verbose, wants_help;
};

/* The workload's program checks the values. */
static void pass_on(struct run *run, enum workload_option option)
{
	static const char *const spellings[] = { WORKLOAD_OPTIONS(SPELLING) };

	words_add(&run->workload, spellings[option - WORKLOAD_API]);
	if (optarg)
		words_add(&run->workload, optarg);
	if (option == WORKLOAD_API)
		run->api = optarg;
	run->host_only |= option == WORKLOAD_HOST_ONLY;
	run->needs_hardware |= option == WORKLOAD_HARDWARE;
}

static bool take_option(struct run *run, int option, char **argv)
{
	if (option == 'h')
		run->wants_help = true;
	else if (option == 'v')
		run->verbose = true;
	else if (option >= WORKLOAD_API)
		pass_on(run, option);
	else
		return record_options_take(&run->recording, option, argv);
	return true;
}

static int parse_and_run(struct run *run, int argc, char **argv)
{
	static const struct option known[] = {
		RECORD_OPTIONS,
		{ "verbose", no_argument, NULL, 'v' },
		WORKLOAD_OPTIONS(WORKLOAD_FOR_GETOPT){ 0 },
	};
	char *title;
	int status;

	for (int option; (option = next_option(argc, argv, RECORD_LETTERS "v", known)) != -1;)
		if (!take_option(run, option, argv))
			return STATUS_TROUBLE;
	if (run->wants_help)
		return print_help(help);
	if (!expect_one_operand(argc, argv, "WORKLOAD") || !record_options_agree(&run->recording))
		return STATUS_TROUBLE;
	words_add(&run->workload, argv[optind]);
	if (!workload_accepts(&run->workload) ||
	    !choose_gpu(argv, &run->recording, run->needs_hardware))
		return STATUS_TROUBLE;

	title = xasprintf("%s (%s%s)", argv[optind], run->api, run->host_only ? ", host only" : "");
	status = workload_trace((struct recording){
		.options = &run->recording,
		.argv = run->workload.list,
		.title = title,
		.verbose = run->verbose,
	});
	free(title);
	return status;
}

int command_run(int argc, char **argv)
{
	char *program = companion_path(WORKLOAD_PROGRAM);
	struct run run = { .api = "hsa" };
	int status;

	words_add(&run.workload, program);
	status = parse_and_run(&run, argc, argv);
	words_free(&run.workload);
	free(program);
	return status;
}
