/* SPDX-License-Identifier: MIT */
#include "cli/terminal.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/message.h"

/* less is told to keep colours, and to leave at once if the text fits. An empty PAGER is none. */
#define PAGER_COMMAND \
	"export LESS=\"${LESS-FRX}\"; pager=${PAGER-$(command -v less)}; eval \"${pager:-cat}\""

static FILE *pager;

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

FILE *results_open(void)
{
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
