/* SPDX-License-Identifier: MIT */
/* Reading sysfs into JSON. What cannot be read is NULL. */
#ifndef HOST_SYSFS_H
#define HOST_SYSFS_H

#include "util/json.h"

/* The first line of a file, as a string. */
json_object *sysfs_line(const char *directory, const char *name);
/* A file of "name number" lines, as an object. */
json_object *sysfs_properties(const char *directory, const char *name);
/* Calls @visit for each entry, with numbers in numeric order. */
void sysfs_each(const char *directory, const char *name,
		void (*visit)(void *context, const char *path), void *context);

#endif
