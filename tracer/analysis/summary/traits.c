/* SPDX-License-Identifier: MIT */
#include "analysis/summary/traits.h"

#include <stdlib.h>

#include "analysis/summary/durations.h"
#include "model/census.h"

static struct trait *find(const struct trait *traits, const struct trait_key *key)
{
	struct trait *trait;

	HASH_FIND(hh, traits, key, sizeof(*key), trait);
	return trait;
}

struct trait *traits_add(struct trait **traits, struct trait_key key, uint64_t count)
{
	struct trait *trait = find(*traits, &key);

	if (!trait) {
		trait = xzalloc(sizeof(*trait));
		trait->key = key;
		HASH_ADD(hh, *traits, key, sizeof(key), trait);
		census_note(CENSUS_VARIETIES, HASH_COUNT(*traits));
	}
	trait->count = saturating_sum(trait->count, count);
	return trait;
}

void traits_merge(struct trait **traits, const struct trait *more)
{
	for (; more; more = more->hh.next)
		traits_add(traits, more->key, more->count);
}

uint64_t traits_count(const struct trait *traits, const struct trait_key *key)
{
	const struct trait *trait = find(traits, key);

	return trait ? trait->count : 0;
}

void traits_free(struct trait **traits)
{
	HASH_DRAIN(*traits, free);
}
