/* SPDX-License-Identifier: MIT */
/* What a call is called, in findings and in every output. */
#ifndef MODEL_CALL_NAME_H
#define MODEL_CALL_NAME_H

#include "trace/record.h"
#include "util/text.h"

/* "CREATE_QUEUE", "DBG_TRAP (0x82)", "ioctl 0xc0084b99" */
void text_add_call_name(struct text *text, const struct kfdt_call *call);
/* The name that a log gives to a request that the tables lack; otherwise empty. */
struct abi_bytes call_name_in_log(const struct kfdt_call *call);

#endif
