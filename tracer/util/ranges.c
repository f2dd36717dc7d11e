/* SPDX-License-Identifier: MIT */
#include "util/ranges.h"

#include <search.h>
#include <stdlib.h>

#include "util/alloc.h"

struct range range_of(uint64_t start, uint64_t size)
{
	start = MIN(start, UINT64_MAX - 1);
	return (struct range){ start, start + MIN(MAX(size, 1), UINT64_MAX - start) };
}

/* Ranges that overlap are equal. */
static int compare(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return (a->start >= b->end) - (a->end <= b->start);
}

const struct range *ranges_find(const struct ranges *set, struct range range)
{
	struct range **found = tfind(&range, &set->tree, compare);

	return found ? *found : NULL;
}

static void insert(struct ranges *set, struct range range)
{
	if (range.start < range.end &&
	    !tsearch(xmemdup(&range, sizeof(range)), &set->tree, compare))
		out_of_memory();
}

void ranges_add(struct ranges *set, struct range range)
{
	ranges_remove(set, range);
	insert(set, range);
}

void ranges_remove(struct ranges *set, struct range range)
{
	struct range *old;

	while ((old = (struct range *)ranges_find(set, range))) {
		tdelete(old, &set->tree, compare);
		insert(set, (struct range){ old->start, range.start, old->owner });
		insert(set, (struct range){ range.end, old->end, old->owner });
		free(old);
	}
}

void ranges_remove_owned(struct ranges *set, struct range range)
{
	const struct range *found;

	/* The tree finds any overlap, not the first, so look on both sides of each. */
	while (range.start < range.end && (found = ranges_find(set, range))) {
		struct range overlap = *found;

		if (overlap.owner == range.owner)
			ranges_remove(set, overlap);
		ranges_remove_owned(set, (struct range){ range.start, overlap.start, range.owner });
		range.start = overlap.end;
	}
}

void ranges_clear(struct ranges *set)
{
	tdestroy(set->tree, free);
	set->tree = NULL;
}
