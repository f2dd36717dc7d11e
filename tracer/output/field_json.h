/* SPDX-License-Identifier: MIT */
#ifndef OUTPUT_FIELD_JSON_H
#define OUTPUT_FIELD_JSON_H

#include "model/event.h"
#include "util/json.h"

/* Adds the arguments in @half, which may be NULL, to @line as @key; and KEY_state unless whole. */
void json_add_fields(json_object *line, const char *key, const struct event *event,
		     const struct kfdt_record *half);

json_object *json_new_address(uint64_t value);
json_object *json_new_hex(struct abi_bytes bytes);

#endif
