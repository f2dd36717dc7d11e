/* SPDX-License-Identifier: MIT */
#include "util/duration.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/clock.h"
#include "util/macros.h"

#define NS_MAX 1e18

bool read_duration(const char *text, uint64_t *ns)
{
	static const struct {
		const char *name;
		double ns;
	} units[] = { { "ns", 1 }, { "us", NS_PER_US }, { "ms", NS_PER_MS }, { "s", NS_PER_S } };
	char *unit;
	double count = strtod(text, &unit);

	for (size_t i = 0; i < ARRAY_SIZE(units) && unit != text; i++) {
		if (strcmp(unit, units[i].name) == 0 && count >= 0 &&
		    count * units[i].ns <= NS_MAX) {
			*ns = llround(count * units[i].ns);
			return true;
		}
	}
	return false;
}
