/* SPDX-License-Identifier: MIT */
#include "analysis/check/rule.h"

static bool failed(struct inquiry *inquiry, struct event *call)
{
	struct finding *finding;

	if (!call->expected)
		return false;
	finding = report(inquiry, call, SEVERITY_NOTE, CERTAIN, failure_key(call));
	if (finding)
		text_printf(&finding->summary, "this failure is normal: %s", call->expected);
	return true;
}

const struct rule rule_expected_failure = { "expected-failure", .failed = failed };
