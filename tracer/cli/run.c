/* SPDX-License-Identifier: MIT */
#include "cli/commands.h"
#include "cli/companion.h"
#include "cli/gpu_choice.h"
#include "cli/workload.h"

static const char help[] = "Usage: kfdtrace run WORKLOAD [OPTION]...\n"
			   "Trace a built-in workload. Print its timeline, and then PASS or FAIL.\n"
			   "It runs on the virtual GPU if this machine has no AMD GPU.\n\n"
			   "Workloads:\n"
			   "  vector-add              c[i] = a[i] + b[i], in floats\n\n"
			   "Options:\n"
			   "  --api hsa               the runtime to use\n"
			   "  --size N                the number of elements (default: 100)\n"
			   "  --host-only             start the runtime, but compute on the CPU\n"
			   "  --hardware              never use the virtual GPU\n"
			   "  -v, --verbose           every field of every call\n"
			   "  -o, --output FILE       keep the trace, as record does\n" RECORD_HELP
			   "\nExit status: 0 for PASS, 1 for FAIL, 2 for trouble.\n";

enum {
	OPTION_API = RECORD_OPTIONS_END,
	OPTION_HARDWARE,
	OPTION_HOST_ONLY,
	OPTION_SIZE,
};

struct run {
	struct record_options recording;
	struct words workload; /* its command line */
	const char *api;
	bool host_only, needs_hardware, verbose, wants_help;
};

static bool take_option(struct run *run, int option, char **argv)
{
	switch (option) {
	case 'h':
		run->wants_help = true;
		return true;
	case 'v':
		run->verbose = true;
		return true;
	case OPTION_HARDWARE:
		run->needs_hardware = true;
		return true;
	case OPTION_HOST_ONLY:
		run->host_only = true;
		words_add(&run->workload, "--host-only");
		return true;
	case OPTION_API:
		run->api = optarg;
		words_add(&run->workload, "--api");
		words_add(&run->workload, optarg);
		return true;
	case OPTION_SIZE:
		words_add(&run->workload, "--size");
		words_add(&run->workload, optarg);
		return true;
	default:
		return record_options_take(&run->recording, option, argv);
	}
}

static int parse_and_run(struct run *run, int argc, char **argv)
{
	static const struct option known[] = {
		RECORD_OPTIONS,
		{ "api", required_argument, NULL, OPTION_API },
		{ "hardware", no_argument, NULL, OPTION_HARDWARE },
		{ "host-only", no_argument, NULL, OPTION_HOST_ONLY },
		{ "size", required_argument, NULL, OPTION_SIZE },
		{ "verbose", no_argument, NULL, 'v' },
		{ 0 },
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
