/* SPDX-License-Identifier: MIT */
#include "fds.h"

#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#include "../command.h"

int above_stdio(int fd)
{
	if (fd > STDERR_FILENO)
		return fd;

	int copy = must(fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "duplicate an fd");

	close(fd);
	return copy;
}

void let_go_of_stdio(void)
{
	int null = must(open("/dev/null", O_RDWR), "open /dev/null");

	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	if (null > STDERR_FILENO)
		close(null);
}

void close_all_but(int one, int other)
{
	for (int fd = STDERR_FILENO + 1; fd < MAX(one, other); fd++)
		if (fd != one && fd != other)
			close(fd);
	closefrom(MAX(MAX(one, other), STDERR_FILENO) + 1);
}
