/* SPDX-License-Identifier: MIT */
#include "cli/workload.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/terminal.h"
#include "util/message.h"

bool workload_accepts(const struct words *argv)
{
	struct words checking = { 0 };
	int status = -1, error;
	pid_t pid;

	words_add(&checking, argv->list[0]);
	words_add(&checking, "--check-options");
	words_add_all(&checking, argv->list + 1);
	/* If our parent ignored it, there would be no status to wait for. */
	signal(SIGCHLD, SIG_DFL);
	error = posix_spawn(&pid, checking.list[0], NULL, NULL, checking.list, environ);
	if (error)
		message("cannot run %s: %s", checking.list[0], strerror(error));
	else
		waitpid(pid, &status, 0);
	words_free(&checking);
	return status == 0;
}

static void print_file(int fd)
{
	char buffer[BUFSIZ];
	ssize_t size;

	for (off_t offset = 0; (size = pread(fd, buffer, sizeof(buffer), offset)) > 0;
	     offset += size)
		fwrite(buffer, 1, size, stdout);
}

static bool is_crash(int signal)
{
	/* The runtime answers a GPU fault with abort(). */
	return signal == SIGABRT || signal == SIGSEGV || signal == SIGBUS || signal == SIGILL ||
	       signal == SIGFPE;
}

/* A workload that gets as far as its check has printed its own verdict. */
static int verdict(struct outcome outcome, const char *title)
{
	int status = outcome.wait_status;

	if (!outcome.ran)
		return STATUS_TROUBLE;
	if (WIFEXITED(status) && WEXITSTATUS(status) <= STATUS_FINDING)
		return WEXITSTATUS(status);
	if (WIFEXITED(status)) {
		printf("FAIL: %s could not finish\n", title);
		return STATUS_TROUBLE;
	}
	if (!outcome.timed_out && !is_crash(WTERMSIG(status))) {
		message("%s was stopped before it had a result: %s", title,
			strsignal(WTERMSIG(status)));
		return STATUS_TROUBLE;
	}
	if (outcome.timed_out)
		printf("FAIL: %s timed out\n", title);
	else
		printf("FAIL: %s crashed with SIG%s\n", title, sigabbrev_np(WTERMSIG(status)));
	return STATUS_FINDING;
}

int workload_trace(struct recording recording)
{
	struct outcome outcome;
	int status;

	recording.timeline = stdout;
	recording.stdout_fd = memfd_create("workload output", MFD_CLOEXEC);
	if (recording.stdout_fd < 0) {
		message("cannot make a file for the workload's output: %s", strerror(errno));
		return STATUS_TROUBLE;
	}
	outcome = record(&recording);
	print_file(recording.stdout_fd);
	close(recording.stdout_fd);
	status = verdict(outcome, recording.title);
	return results_close(stdout) && outcome.trace_is_whole ? status : STATUS_TROUBLE;
}
