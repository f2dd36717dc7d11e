/* SPDX-License-Identifier: MIT */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/terminal.h"
#include "trace/format.h"
#include "util/message.h"

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "run", command_run, "trace a built-in workload, and print its timeline" },
	{ "record", command_record, "trace any program into a file" },
	{ "show", command_show, "print the annotated timeline of a trace" },
	{ "summary", command_summary, "count calls, time and memory, and find a job's odd rank" },
	{ "compare", command_compare, "show a workload's host-only run beside its run on the GPU" },
	{ "check", command_check, "say what went wrong in a trace, and what to do" },
	{ "diff", command_diff, "say what changed between two traces" },
	{ "export", command_export, "write a timeline for a graphical viewer" },
	{ "doctor", command_doctor, "check this machine, and say how to fix what is wrong" },
	{ "devices", command_devices, "list the GPUs, as each layer of ROCm and OpenCL sees them" },
	{ "decode", command_decode, "name a request number" },
	{ "virtual", command_virtual, "run any program on the virtual GPU, untraced" },
};

static void print_usage(FILE *out)
{
	fputs("Usage: kfdtrace COMMAND [ARGUMENT]...\n"
	      "Record and explain what a program asks of /dev/kfd, AMD's GPU compute driver.\n\n",
	      out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-9s %s\n", commands[i].name, commands[i].summary);
	fputs("\nStart with: kfdtrace run vector-add\n"
	      "For a command's options: kfdtrace COMMAND --help\n",
	      out);
}

/* A trace must not take a closed stream's number, and get its messages. A child sees it closed. */
static void occupy_closed_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/", O_PATH | O_CLOEXEC);
}

static int run_command(int argc, char **argv)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (strcmp(argv[0], commands[i].name) == 0)
			return commands[i].run(argc, argv);
	message("unknown %s '%s'; see kfdtrace --help", argv[0][0] == '-' ? "option" : "command",
		argv[0]);
	return STATUS_TROUBLE;
}

int main(int argc, char **argv)
{
	occupy_closed_streams();
	if (argc < 2) {
		print_usage(stderr);
		return STATUS_TROUBLE;
	}
	if (strcmp(argv[1], "help") == 0 && argc > 2)
		return run_command(2, (char *[]){ argv[2], (char[]){ "--help" }, NULL });
	if (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "-V") == 0)
		printf("kfdtrace %s (trace format %d)\n", KFDTRACE_VERSION, KFDT_FORMAT_VERSION);
	else if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 ||
		 strcmp(argv[1], "help") == 0)
		print_usage(stdout);
	else
		return run_command(argc - 1, argv + 1);
	return results_close(stdout) ? STATUS_OK : STATUS_TROUBLE;
}
