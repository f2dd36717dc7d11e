/* SPDX-License-Identifier: MIT */
#include "cli/workload.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/commands.h"
#include "util/message.h"

static void add_file(struct text *text, int fd)
{
	char buffer[BUFSIZ];

	for (ssize_t size; (size = pread(fd, buffer, sizeof(buffer), (off_t)text->length)) > 0;)
		text_append(text, buffer, size);
}

static bool is_crash(int signal)
{
	/* The runtime answers a GPU fault with abort(). */
	return signal == SIGABRT || signal == SIGSEGV || signal == SIGBUS || signal == SIGILL ||
	       signal == SIGFPE;
}

/* A workload that gets as far as its check has printed its own verdict. */
static void judge(struct workload_result *result, struct outcome outcome, const char *title)
{
	int status = outcome.wait_status;

	if (!outcome.ran)
		return;
	if (WIFEXITED(status) && WEXITSTATUS(status) <= STATUS_FINDING) {
		result->status = WEXITSTATUS(status);
	} else if (WIFEXITED(status)) {
		text_printf(&result->output, "FAIL: %s could not finish\n", title);
	} else if (outcome.timed_out) {
		text_printf(&result->output, "FAIL: %s timed out\n", title);
		result->status = STATUS_FINDING;
	} else if (is_crash(WTERMSIG(status))) {
		text_printf(&result->output, "FAIL: %s crashed with SIG%s\n", title,
			    sigabbrev_np(WTERMSIG(status)));
		result->status = STATUS_FINDING;
	} else {
		message("%s was stopped before it had a result: %s", title,
			strsignal(WTERMSIG(status)));
		return;
	}
	result->has_verdict = true;
}

struct workload_result workload_trace(const struct workload_request *request,
				      struct recording recording)
{
	struct workload_result result = { .status = STATUS_TROUBLE };
	struct words argv = { 0 };
	struct outcome outcome;
	char *title;

	recording.stdout_fd = memfd_create("workload output", MFD_CLOEXEC);
	if (recording.stdout_fd < 0) {
		message("cannot make a file for the workload's output: %s", strerror(errno));
		return result;
	}
	words_add(&argv, request->argv.list[0]);
	if (request->host_only)
		words_add(&argv, "--host-only");
	words_add_all(&argv, request->argv.list + 1);
	title = xasprintf("%s (%s%s)", request->name, request->api,
			  request->host_only ? ", host only" : "");
	recording.options = &request->recording;
	recording.argv = argv.list;
	recording.title = title;
	recording.verbose = request->verbose;

	outcome = record(&recording);
	add_file(&result.output, recording.stdout_fd);
	judge(&result, outcome, title);
	result.trace_is_whole = outcome.trace_is_whole;
	close(recording.stdout_fd);
	words_free(&argv);
	free(title);
	return result;
}
