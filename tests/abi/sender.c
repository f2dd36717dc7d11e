/* SPDX-License-Identifier: MIT */
/*
 * Makes the calls that standard input lists, and prints what reaches the stand-in driver.
 *
 *   map ADDRESS SIZE               readable memory, followed by a page that is not
 *   put ADDRESS HEX                bytes for the driver
 *   kill                           ends the program with SIGKILL
 *   kfd|drm REQUEST POINTER ERRNO  a call; the lines up to "return" are what the driver does
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "stand_in.h"

static int kfd, drm, planned_error;

static unsigned long next_number(char **line)
{
	return strtoul(*line, line, 0);
}

static void map(char *line)
{
	char *address = (char *)next_number(&line);
	size_t size = next_number(&line);

	if (mmap(address, size + getpagesize(), PROT_NONE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != address ||
	    mprotect(address, size, PROT_READ | PROT_WRITE) < 0)
		err(1, "cannot map %p", address);
}

static void put(char *line)
{
	uint8_t *to = (uint8_t *)next_number(&line);

	for (line++; line[0] != '\n'; line += 2)
		*to++ = strtoul((char[]){ line[0], line[1], '\0' }, NULL, 16);
}

static void call(int fd, char *line)
{
	unsigned long request = next_number(&line), pointer = next_number(&line);

	planned_error = next_number(&line);
	if (ioctl(fd, request, pointer) != (planned_error ? -1 : 0))
		errx(1, "request %#lx did not return what the driver did", request);
}

static void follow_script(void)
{
	size_t capacity = 0;
	char *line = NULL;

	while (getline(&line, &capacity, stdin) > 0 && strcmp(line, "return\n") != 0) {
		if (strncmp(line, "map ", 4) == 0)
			map(line + 4);
		else if (strncmp(line, "put ", 4) == 0)
			put(line + 4);
		else if (strcmp(line, "kill\n") == 0)
			raise(SIGKILL);
		else
			call(strncmp(line, "drm ", 4) == 0 ? drm : kfd, line + 4);
	}
	free(line);
}

static int answer(unsigned long request, void *argument)
{
	printf("%lu %lu\n", request, (unsigned long)argument);
	fflush(stdout);
	follow_script();
	return planned_error;
}

int main(void)
{
	kfd = open("/dev/kfd", O_RDWR);
	drm = open("/dev/dri/renderD128", O_RDWR);
	if (kfd < 0 || drm < 0)
		err(1, "cannot open the virtual GPU");
	stand_in_answer = answer;
	follow_script();
	stand_in_answer = NULL;
	return 0;
}
