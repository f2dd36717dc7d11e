/* SPDX-License-Identifier: MIT */
#include "cli/trace_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/user.h"
#include "util/alloc.h"
#include "util/message.h"

#define DRAFT_NAME ".kfdtrace-XXXXXX"

static char *directory_of(const char *path)
{
	char *copy = xasprintf("%s", path);
	char *directory = xasprintf("%s", dirname(copy));

	free(copy);
	return directory;
}

static int open_draft(struct trace_file *file)
{
	struct stat status;
	char *directory;

	/* A link is followed, so that it is never the link that gets renamed. */
	if (stat(file->name, &status) == 0)
		file->path = S_ISREG(status.st_mode) ? realpath(file->name, NULL) : NULL;
	else if (errno == ENOENT && file->name[strlen(file->name) - 1] != '/')
		file->path = xasprintf("%s", file->name);
	if (!file->path)
		return open(file->name, O_WRONLY | O_TRUNC | O_NOCTTY | O_CLOEXEC);

	directory = directory_of(file->path);
	file->draft_path = xasprintf("%s/" DRAFT_NAME, directory);
	free(directory);
	return mkostemp(file->draft_path, O_CLOEXEC);
}

bool trace_file_create(struct trace_file *file, const char *name, const struct user *owner)
{
	*file = (struct trace_file){ .name = name, .owner = owner };
	user_act_for(owner);
	file->fd = open_draft(file);
	user_act_for_ourselves(owner);
	if (file->fd < 0) {
		message("cannot create %s: %s", name, strerror(errno));
		free(file->path);
		free(file->draft_path);
		return false;
	}
	file->writer = trace_writer_new(file->fd);
	return trace_file_check(file, "") || trace_file_close(file);
}

static char *name_for_predecessor(const char *path, enum predecessor predecessor)
{
	if (predecessor == KEEP_AS_OLD)
		return xasprintf("%s.old", path);
	for (unsigned int number = 1;; number++) {
		char *name = xasprintf("%s.%u", path, number);

		if (access(name, F_OK) < 0)
			return name;
		free(name);
	}
}

static bool move_aside(const char *path, enum predecessor predecessor)
{
	char *name = name_for_predecessor(path, predecessor);
	bool moved = predecessor == DISCARD || access(path, F_OK) < 0 || rename(path, name) == 0;

	if (!moved)
		message("cannot keep the existing %s as %s: %s", path, name, strerror(errno));
	free(name);
	return moved;
}

static void sync_directory_of(const char *path)
{
	char *directory = directory_of(path);
	int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0) {
		fsync(fd);
		close(fd);
	}
	free(directory);
}

void trace_file_put_in_place(struct trace_file *file, enum predecessor predecessor, bool durably)
{
	if (!file->draft_path)
		return;
	user_act_for(file->owner);
	if (!move_aside(file->path, predecessor) || rename(file->draft_path, file->path) < 0) {
		message("cannot name the trace %s (%s), so it is in %s", file->name,
			strerror(errno), file->draft_path);
		file->failed = true;
	}
	if (durably)
		sync_directory_of(file->path);
	user_act_for_ourselves(file->owner);
	free(file->draft_path);
	file->draft_path = NULL;
}

bool trace_file_check(struct trace_file *file, const char *consequence)
{
	int error = trace_writer_error(file->writer);

	if (error && !file->failed)
		message("cannot write %s: %s%s", file->name, strerror(-error), consequence);
	file->failed |= error != 0;
	return !file->failed;
}

bool trace_file_close(struct trace_file *file)
{
	trace_writer_flush(file->writer);
	trace_file_check(file, "");
	trace_writer_free(file->writer);
	file->writer = NULL;
	/* NFS tells of a full disk only now. */
	if (close(file->fd) < 0 && !file->failed) {
		message("cannot write %s: %s", file->name, strerror(errno));
		file->failed = true;
	}
	user_act_for(file->owner);
	if (file->draft_path)
		unlink(file->draft_path);
	user_act_for_ourselves(file->owner);
	free(file->draft_path);
	free(file->path);
	return !file->failed;
}

void trace_file_put(void *context, const struct kfdt_record *record)
{
	struct trace_file *file = context;

	trace_writer_put(file->writer, record);
}
