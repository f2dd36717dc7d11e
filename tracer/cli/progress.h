/* SPDX-License-Identifier: MIT */
/* How far a long read has got, on standard error if that is a terminal with nothing else on it. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

#define PROGRESS_RECORDS (1U << 18)

/* Set the fd; the rest starts as zero. */
struct progress {
	int fd;
	uint64_t records;
	bool is_drawn;
};

void progress_draw(struct progress *progress);
void progress_erase(struct progress *progress);

static inline void progress_count(struct progress *progress)
{
	if (++progress->records % PROGRESS_RECORDS == 0)
		progress_draw(progress);
}

#endif
