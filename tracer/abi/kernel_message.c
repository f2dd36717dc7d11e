/* SPDX-License-Identifier: MIT */
#include "abi/kernel_message.h"

#include "util/scan.h"

const char *const kernel_untagged_messages[] = {
	"[gfxhub",
	"[mmhub",
	"in page starting at address",
	"VM_L2_PROTECTION_FAULT_STATUS",
	"GCVM_L2_PROTECTION_FAULT_STATUS",
	"MMVM_L2_PROTECTION_FAULT_STATUS",
	"VM_CONTEXT1_PROTECTION_FAULT",
	"Faulty UTCL2 client ID",
	"MORE_FAULTS: ",
	"WALKER_ERROR: ",
	"PERMISSION_FAULTS: ",
	"MAPPING_ERROR: ",
	"RW: 0x",
	"Evicting PASID ",
	"Restoring PASID ",
	"Started evicting pasid ",
	"Finished evicting pasid ",
	"Started restoring pasid ",
	"Finished restoring pasid ",
	"qcm fence wait loop timeout",
	"The cp might be in an unrecoverable state",
	"Resetting wave fronts",
	NULL,
};

/* The kernel names a program that crashes or is killed, and that can be one of ours. */
static bool mentions_kfd(struct span text)
{
	while (take_through(&text, "kfd"))
		if (!starts_with(text, "trace"))
			return true;
	return false;
}

bool kernel_message_is_ours(const char *message, size_t length)
{
	static const char *const names[] = { "amdgpu", "KFD", NULL };
	/* These only list the driver among others, or quote its parameters. */
	static const char *const lists[] = { "Modules linked in:", "Command line:",
					     "Kernel command line:", NULL };
	struct span text = { message, message + length };

	take_blanks(&text);
	if (starts_with_any(text, lists))
		return false;
	return contains_any(text, names) || mentions_kfd(text) ||
	       starts_with_any(text, kernel_untagged_messages);
}
