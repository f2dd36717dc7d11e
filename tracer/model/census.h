/* SPDX-License-Identifier: MIT */
/* Counts what models hold in memory, so that a small file cannot ask for all of it. */
#ifndef MODEL_CENSUS_H
#define MODEL_CENSUS_H

enum census_kind {
	CENSUS_OBJECTS,
	CENSUS_PROCESSES,
	CENSUS_THREADS,
	CENSUS_FDS,
	CENSUS_KINDS,
};

void census_add(enum census_kind kind);
void census_remove(enum census_kind kind);
/* Which limit is passed just now, or NULL. Only readers of files ask: a recording must go on. */
const char *census_excess(void);

#endif
