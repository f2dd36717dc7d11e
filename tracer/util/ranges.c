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

static int compare_owned(const void *left, const void *right)
{
	uintptr_t a = (uintptr_t)((const struct range *)left)->owner;
	uintptr_t b = (uintptr_t)((const struct range *)right)->owner;

	return a == b ? compare(left, right) : (a > b) - (a < b);
}

const struct range *ranges_find(const struct ranges *set, struct range range)
{
	struct range **found = tfind(&range, &set->tree, compare);

	return found ? *found : NULL;
}

static void insert(struct ranges *set, struct range range)
{
	struct range *copy;

	if (range.start >= range.end)
		return;
	copy = xmemdup(&range, sizeof(range));
	if (!tsearch(copy, &set->tree, compare) ||
	    (range.owner && !tsearch(copy, &set->by_owner, compare_owned)))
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
		tdelete(old, &set->by_owner, compare_owned);
		insert(set, (struct range){ old->start, range.start, old->owner });
		insert(set, (struct range){ range.end, old->end, old->owner });
		free(old);
	}
}

void ranges_remove_owned(struct ranges *set, struct range range)
{
	struct range **found;

	while (range.start < range.end && (found = tfind(&range, &set->by_owner, compare_owned))) {
		struct range piece = **found;

		ranges_remove(set, (struct range){ MAX(piece.start, range.start),
						   MIN(piece.end, range.end) });
	}
}

static void leave(void *range)
{
	(void)range;
}

void ranges_clear(struct ranges *set)
{
	tdestroy(set->by_owner, leave);
	tdestroy(set->tree, free);
	*set = (struct ranges){ 0 };
}
