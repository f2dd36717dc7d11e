/* SPDX-License-Identifier: MIT */
#include "util/ranges.h"

#include <search.h>
#include <stdbool.h>
#include <stdlib.h>

#include "util/alloc.h"

/* Few ranges are ever cut, and only their pieces are hard to find again. */
struct node {
	struct range range;
	bool is_piece;
};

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

static struct node *find(void *const *tree, struct range range,
			 int (*order)(const void *, const void *))
{
	struct node **found = tfind(&range, tree, order);

	return found ? *found : NULL;
}

const struct range *ranges_find(const struct ranges *set, struct range range)
{
	return (const struct range *)find(&set->tree, range, compare);
}

static void insert_piece(struct ranges *set, struct range range)
{
	struct node *piece;

	if (range.start >= range.end)
		return;
	piece = xmemdup(&(struct node){ range, range.owner != NULL }, sizeof(*piece));
	if (!tsearch(piece, &set->tree, compare) ||
	    (piece->is_piece && !tsearch(piece, &set->pieces, compare_owned)))
		out_of_memory();
}

/* Takes @range out of @old, which it overlaps. */
static void cut(struct ranges *set, struct node *old, struct range range)
{
	tdelete(old, &set->tree, compare);
	if (old->is_piece)
		tdelete(old, &set->pieces, compare_owned);
	insert_piece(set, (struct range){ old->range.start, range.start, old->range.owner });
	insert_piece(set, (struct range){ range.end, old->range.end, old->range.owner });
	free(old);
}

static bool is_whole(const struct node *node, struct range range)
{
	return !node->is_piece && node->range.start == range.start && node->range.end == range.end;
}

void ranges_add(struct ranges *set, struct range range)
{
	struct node *added, **place;

	if (range.start >= range.end)
		return;
	added = xmemdup(&(struct node){ range }, sizeof(*added));
	while ((place = tsearch(added, &set->tree, compare)) && *place != added) {
		if (is_whole(*place, range)) {
			(*place)->range = range;
			free(added);
			return;
		}
		cut(set, *place, range);
	}
	if (!place)
		out_of_memory();
}

void ranges_remove(struct ranges *set, struct range range)
{
	for (struct node *old; (old = find(&set->tree, range, compare));)
		cut(set, old, range);
}

void ranges_remove_owned(struct ranges *set, struct range range)
{
	struct node *old = range.start < range.end ? find(&set->tree, range, compare) : NULL;

	if (old && old->range.owner == range.owner && is_whole(old, range))
		cut(set, old, range);
	else if (old)
		while ((old = find(&set->pieces, range, compare_owned)))
			cut(set, old, range);
}

static void leave(void *range)
{
	(void)range;
}

void ranges_clear(struct ranges *set)
{
	tdestroy(set->pieces, leave);
	tdestroy(set->tree, free);
	*set = (struct ranges){ 0 };
}
