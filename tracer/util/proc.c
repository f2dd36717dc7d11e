/* SPDX-License-Identifier: MIT */
#include "util/proc.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PATH_SIZE 64

bool proc_is_ours(void)
{
	char self[16] = "";

	return readlink("/proc/self", self, sizeof(self) - 1) > 0 &&
	       strtol(self, NULL, 10) == getpid();
}

struct text proc_read(pid_t pid, const char *name)
{
	char path[PATH_SIZE], chunk[4096];
	struct text text = { 0 };
	ssize_t size;
	int fd, error;

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return text;
	while ((size = read(fd, chunk, sizeof(chunk))) > 0)
		text_append(&text, chunk, size);
	error = size < 0 ? errno : 0;
	close(fd);
	errno = error;
	return text;
}

long proc_status_number(pid_t pid, const char *key)
{
	struct text status = proc_read(pid, "status");
	char label[32];
	const char *line;
	long number;

	snprintf(label, sizeof(label), "\n%s:", key);
	line = strstr(text_string(&status), label);
	number = line ? strtol(line + strlen(label), NULL, 10) : 0;
	text_free(&status);
	return number;
}

char proc_state(pid_t tid)
{
	struct text stat = proc_read(tid, "stat");
	/* It follows the thread's name, which can hold anything. */
	const char *name_end = strrchr(text_string(&stat), ')');
	char state = name_end && name_end[1] ? name_end[2] : '\0';

	text_free(&stat);
	return state;
}

static void keep_if_live(void *context, int tid)
{
	pid_t *live = context;

	if (!*live && proc_status_number(tid, "VmSize"))
		*live = tid;
}

pid_t proc_live_thread(pid_t pid)
{
	pid_t live = 0;

	if (pid)
		proc_each(pid, "task", keep_if_live, &live);
	return live;
}

void proc_each(pid_t pid, const char *name, void (*visit)(void *context, int number), void *context)
{
	char path[PATH_SIZE];
	DIR *directory;

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	directory = opendir(pid ? path : "/proc");
	if (!directory)
		return;
	for (const struct dirent *entry; (entry = readdir(directory));)
		if (isdigit((unsigned char)entry->d_name[0]))
			visit(context, (int)strtol(entry->d_name, NULL, 10));
	closedir(directory);
}
