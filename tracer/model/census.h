/* SPDX-License-Identifier: MIT */
/* Counts what models hold in memory, so that a small file cannot ask for all of it. */
#ifndef MODEL_CENSUS_H
#define MODEL_CENSUS_H

#include <stddef.h>

enum census_kind {
	CENSUS_OBJECTS,
	CENSUS_PROCESSES,
	CENSUS_THREADS,
	CENSUS_FDS,
	/* Not counted, but noted by whoever has the table. */
	CENSUS_OWN_QUEUES,
	CENSUS_VARIETIES,
	CENSUS_KINDS,
};

/* Forgets the limits that earlier files passed. */
void census_start(void);
void census_add(enum census_kind kind);
void census_remove(enum census_kind kind);
void census_note(enum census_kind kind, size_t count);
/* Which limit has been passed, or NULL. Only readers of files ask: a recording must go on. */
const char *census_excess(void);

#endif
