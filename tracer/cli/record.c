/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <sys/wait.h>

#include "cli/commands.h"
#include "cli/companion.h"
#include "cli/recorder.h"
#include "host/host.h"
#include "util/message.h"

#define DEFAULT_OUTPUT "trace.kfdt"

static const char help[] =
	"Usage: kfdtrace record [OPTION]... -- COMMAND...\n"
	"Trace COMMAND, and every process that it starts, into a file.\n\n"
	"  -o, --output FILE       the trace (default: " DEFAULT_OUTPUT
	"); an existing one becomes\n"
	"                          FILE.old. %h is the host, %p the pid, %r the MPI or Slurm "
	"rank\n" RECORD_HELP
	"\nExit status: COMMAND's, or 128 + the signal that killed it; 125 for our own failure;\n"
	"126 if COMMAND cannot be run; 127 if it is not found.\n";

static int exit_status(struct outcome outcome)
{
	if (outcome.exec_error)
		return outcome.exec_error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
	if (!outcome.ran)
		return STATUS_OWN_FAILURE;
	if (WIFSIGNALED(outcome.wait_status))
		return STATUS_SIGNALLED + WTERMSIG(outcome.wait_status);
	if (WEXITSTATUS(outcome.wait_status) == 0 && !outcome.trace_is_whole)
		return STATUS_OWN_FAILURE;
	return WEXITSTATUS(outcome.wait_status);
}

int command_record(int argc, char **argv)
{
	static const struct option known[] = { RECORD_OPTIONS, { 0 } };
	struct record_options options = { .output = DEFAULT_OUTPUT };
	struct recording recording = { .options = &options, .stdout_fd = -1 };

	for (int option; (option = next_option(argc, argv, "+" RECORD_LETTERS, known)) != -1;) {
		if (option == 'h')
			return print_help(help);
		if (!record_options_take(&options, option))
			return STATUS_OWN_FAILURE;
	}
	if (optind >= argc) {
		message("record needs a COMMAND; see kfdtrace record --help");
		return STATUS_OWN_FAILURE;
	}
	if (!record_options_agree(&options))
		return STATUS_OWN_FAILURE;
	if (options.is_virtual && !host_is_virtual()) {
		restart_on_virtual_gpu(argv, options.transport);
		return STATUS_OWN_FAILURE;
	}

	recording.argv = argv + optind;
	/* Standard output is the command's alone. */
	recording.timeline = options.live ? stderr : NULL;
	return exit_status(record(&recording));
}
