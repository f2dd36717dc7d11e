/* SPDX-License-Identifier: MIT */
/*
 * LD_PRELOAD has no quoting. The command's children can outlive us, so the link stays, and there is
 * one for each user and path. A path through /proc/PID/fd would go with us, and is closed to a
 * command that runs as another user.
 */
#include "util/preloadable.h"

#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The loader expands names such as $LIB. */
static bool is_preloadable(const char *path)
{
	return *path == '/' && !strpbrk(path, PRELOAD_SEPARATORS "$");
}

static uint64_t fnv1a(const char *text)
{
	uint64_t hash = 0xcbf29ce484222325;

	while (*text)
		hash = (hash ^ (unsigned char)*text++) * 0x100000001b3;
	return hash;
}

/* Whoever owns the link chooses what code the command runs. */
static bool is_our_link(const char *link, const char *path)
{
	char target[PATH_MAX] = "";
	struct stat status;

	return lstat(link, &status) == 0 && status.st_uid == geteuid() &&
	       readlink(link, target, sizeof(target) - 1) > 0 && strcmp(target, path) == 0;
}

int preloadable_path(const char *path, char usable[static PATH_MAX])
{
	const char *directory = getenv("TMPDIR");
	int error;

	if (is_preloadable(path)) {
		snprintf(usable, PATH_MAX, "%s", path);
		return 0;
	}
	if (!directory || !is_preloadable(directory) || strlen(directory) > PATH_MAX - NAME_MAX)
		directory = P_tmpdir;
	snprintf(usable, PATH_MAX, "%s/kfdtrace-%u-%016" PRIx64 ".so", directory, geteuid(),
		 fnv1a(path));
	error = symlink(path, usable) < 0 ? errno : 0;
	return error && !is_our_link(usable, path) ? -error : 0;
}
