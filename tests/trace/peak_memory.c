/* SPDX-License-Identifier: MIT */
/*
 * Runs a command, and prints its peak memory in KiB on standard error. The figure starts at the
 * size of the process that forked it, so Python cannot measure it.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct rusage usage;
	int status;

	if (argc < 2)
		errx(EXIT_FAILURE, "no command");
	if (fork() == 0) {
		execv(argv[1], argv + 1);
		err(EXIT_FAILURE, "%s", argv[1]);
	}
	if (wait3(&status, 0, &usage) < 0 || status != 0)
		errx(EXIT_FAILURE, "%s failed", argv[1]);
	fprintf(stderr, "%ld\n", usage.ru_maxrss);
	return EXIT_SUCCESS;
}
