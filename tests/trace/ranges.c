/* SPDX-License-Identifier: MIT */
/* The set of ranges, against an array with an owner for each address. */
#include <stdlib.h>

#include "../vgpu/testing.h"
#include "util/ranges.h"

#define ADDRESSES 64

static void *owner_at(const struct ranges *set, uint64_t address)
{
	const struct range *found = ranges_find(set, range_of(address, 1));

	return found ? found->owner : NULL;
}

TEST(agrees_with_an_array)
{
	unsigned short seed[3] = { 1, 2, 3 };
	void *expected[ADDRESSES] = { 0 };
	struct ranges set = { 0 };
	struct range owners[8] = { 0 };

	for (int step = 0; step < 5000; step++) {
		uint64_t start = nrand48(seed) % ADDRESSES;
		struct range range = range_of(start, nrand48(seed) % (ADDRESSES - start));
		long choice = nrand48(seed) % 4;
		bool adding = choice > 1, any_owner = choice > 0;
		struct range *owned = &owners[nrand48(seed) % COUNT(owners)];

		/* An owner gives up one range before it takes another. */
		range.owner = owned;
		if (adding && owned->owner)
			adding = any_owner = false;
		if (!any_owner) {
			range = *owned;
			*owned = (struct range){ 0 };
		} else if (adding) {
			*owned = range;
		}
		if (adding)
			ranges_add(&set, range);
		else if (any_owner)
			ranges_remove(&set, range);
		else
			ranges_remove_owned(&set, range);

		for (uint64_t at = 0; at < ADDRESSES; at++) {
			if (at >= range.start && at < range.end &&
			    (any_owner || expected[at] == range.owner))
				expected[at] = adding ? range.owner : NULL;
			assert_ptr_equal(owner_at(&set, at), expected[at]);
		}
	}
	ranges_clear(&set);
}

TEST(a_range_never_wraps)
{
	assert_int_equal(range_of(4096, UINT64_MAX).end, UINT64_MAX);
	assert_true(range_of(UINT64_MAX, 0).start < range_of(UINT64_MAX, 0).end);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(agrees_with_an_array),
		cmocka_unit_test(a_range_never_wraps),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
