/* SPDX-License-Identifier: MIT */
/*
 * Makes a JSON value a member at a time, as text or as json-c's tree. The text is what
 * json_serialise() would make of the tree, without the hundred allocations that a call takes.
 */
#ifndef OUTPUT_JSON_WRITER_H
#define OUTPUT_JSON_WRITER_H

#include "abi/abi.h"
#include "model/object.h"
#include "util/json.h"
#include "util/text.h"

/* Deeper than any of the tables. */
#define JSON_DEPTH_MAX 10

/* Zero is one that makes text. The owner frees the text, and the tree if it asked for one. */
struct json_writer {
	bool makes_tree;
	json_object *tree;
	struct text text;

	struct json_level {
		json_object *container;
		bool is_array, has_members;
	} levels[JSON_DEPTH_MAX];
	unsigned int depth;
};

/* A @key needs no escapes, and is new to its object. It is NULL in an array, and at the top. */
void json_open_object(struct json_writer *json, const char *key);
void json_open_array(struct json_writer *json, const char *key);
void json_close(struct json_writer *json);

void json_put_null(struct json_writer *json, const char *key);
void json_put_boolean(struct json_writer *json, const char *key, bool value);
/* Null unless it is @known. */
void json_put_number(struct json_writer *json, const char *key, bool known, int64_t number);
void json_put_address(struct json_writer *json, const char *key, bool known, uint64_t address);
void json_put_unsigned(struct json_writer *json, const char *key, uint64_t number);
/* Any bytes. */
void json_put_text(struct json_writer *json, const char *key, struct abi_bytes text);
/* Null if it is empty. */
void json_put_text_or_null(struct json_writer *json, const char *key, struct abi_bytes text);
void json_put_hex(struct json_writer *json, const char *key, struct abi_bytes bytes);
/* "gpu0" */
void json_put_numbered(struct json_writer *json, const char *key, const char *prefix,
		       uint64_t number);

/* Each takes NULL for null. */
void json_put_string(struct json_writer *json, const char *key, const char *string);
void json_put_object_name(struct json_writer *json, const char *key, const struct object *object);
void json_put_object_names(struct json_writer *json, const char *key, struct object *const *objects,
			   size_t count);
/* Takes @value. */
void json_put_tree(struct json_writer *json, const char *key, json_object *value);

#endif
