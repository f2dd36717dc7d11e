/* SPDX-License-Identifier: MIT */
#include "call.h"

#include <error.h>

bool call_succeeded(const char *what, hsa_status_t status)
{
	const char *text;

	/* An iteration that its callback ended early gives INFO_BREAK. */
	if (status == HSA_STATUS_SUCCESS || status == HSA_STATUS_INFO_BREAK)
		return true;
	if (LOADED(hsa_status_string)(status, &text) != HSA_STATUS_SUCCESS)
		text = "unknown to this runtime";
	error(0, 0, "%s failed with status %#x: %s", what, status, text);
	return false;
}
