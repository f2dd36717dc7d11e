/* SPDX-License-Identifier: MIT */
#include "cli/terminal.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/message.h"

/* less is told to keep colours, and to leave at once if the text fits. An empty PAGER is none. */
#define PAGER_COMMAND \
	"export LESS=\"${LESS-FRX}\"; pager=${PAGER-$(command -v less)}; eval \"${pager:-cat}\""

static FILE *pager;
static bool results_have_begun;

static bool is_capable_terminal(int fd)
{
	const char *terminal = getenv("TERM");

	return isatty(fd) && !(terminal && strcmp(terminal, "dumb") == 0);
}

bool wants_colour(int fd)
{
	const char *no_colour = getenv("NO_COLOR");

	return is_capable_terminal(fd) && !(no_colour && *no_colour);
}

bool has_idle_terminal(void)
{
	pid_t foreground = tcgetpgrp(STDERR_FILENO);
	struct stat results;

	/* What goes into a pipe may well come out on the terminal. */
	if (results_have_begun && (fstat(STDOUT_FILENO, &results) < 0 ||
				   S_ISFIFO(results.st_mode) || isatty(STDOUT_FILENO)))
		return false;
	return is_capable_terminal(STDERR_FILENO) && (foreground < 0 || foreground == getpgrp());
}

FILE *results_open(void)
{
	results_have_begun = true;
	if (is_capable_terminal(STDOUT_FILENO))
		pager = popen(PAGER_COMMAND, "we");
	if (!pager)
		return stdout;
	/* Ctrl-C is the pager's: if it ended us, the shell would prompt over the pager's screen. */
	signal(SIGINT, SIG_IGN);
	return pager;
}

bool results_close(FILE *results)
{
	if (results == pager) {
		pager = NULL;
		if (pclose(results) == 0)
			return true;
		message("the pager failed; set PAGER to another, or to nothing");
		return false;
	}
	if (fflush(results) == 0 && !ferror(results))
		return true;
	message("cannot write to standard output: %s", strerror(errno));
	return false;
}
