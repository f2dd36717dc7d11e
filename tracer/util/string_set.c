/* SPDX-License-Identifier: MIT */
#include "util/string_set.h"

#include <stdlib.h>
#include <string.h>

#include "util/hash.h"

struct set_member {
	UT_hash_handle hh;
	char string[];
};

bool string_set_add(struct string_set *set, const char *string, size_t key_length)
{
	size_t size = strlen(string) + 1;
	struct set_member *member;

	HASH_FIND(hh, set->members, string, key_length, member);
	if (member)
		return false;
	member = xzalloc(sizeof(*member) + size);
	memcpy(member->string, string, size);
	HASH_ADD_KEYPTR(hh, set->members, member->string, key_length, member);
	return true;
}

const char *string_set_find(const struct string_set *set, const char *key)
{
	struct set_member *member;

	HASH_FIND_STR(set->members, key, member);
	return member ? member->string : NULL;
}

void string_set_free(struct string_set *set)
{
	HASH_DRAIN(set->members, free);
}
