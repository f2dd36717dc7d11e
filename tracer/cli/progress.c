/* SPDX-License-Identifier: MIT */
#include "cli/progress.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/terminal.h"

#define ERASE_LINE "\r\033[K"

void progress_draw(struct progress *progress)
{
	off_t done = lseek(progress->fd, 0, SEEK_CUR);
	struct stat status;

	if (!has_idle_terminal())
		return;
	if (done >= 0 && fstat(progress->fd, &status) == 0 && status.st_size > 0)
		fprintf(stderr, ERASE_LINE "kfdtrace: reading, %.0f%%",
			100.0 * (double)done / (double)status.st_size);
	else
		fprintf(stderr, ERASE_LINE "kfdtrace: reading, %" PRIu64 " records",
			progress->records);
	progress->is_drawn = true;
}

void progress_erase(struct progress *progress)
{
	if (progress->is_drawn)
		fputs(ERASE_LINE, stderr);
	progress->is_drawn = false;
}
