/* SPDX-License-Identifier: MIT */
#include "output/json_writer.h"

#include <assert.h>

static void start_member(struct json_writer *json, const char *key)
{
	struct json_level *level = &json->levels[json->depth];

	if (level->has_members && json->depth)
		text_add(&json->text, ",");
	level->has_members = true;
	if (!key)
		return;
	text_add(&json->text, "\"");
	text_add(&json->text, key);
	text_add(&json->text, "\":");
}

void json_put_tree(struct json_writer *json, const char *key, json_object *value)
{
	if (!json->makes_tree) {
		start_member(json, key);
		text_add(&json->text, json_serialise(value));
		json_object_put(value);
	} else if (!json->depth) {
		json->tree = value;
	} else if (key) {
		json_set(json->levels[json->depth].container, key, value);
	} else {
		json_object_array_add(json->levels[json->depth].container, value);
	}
}

static void open_level(struct json_writer *json, const char *key, bool is_array)
{
	struct json_level level = { .is_array = is_array };

	if (json->makes_tree) {
		level.container = is_array ? json_object_new_array() : json_object_new_object();
		json_put_tree(json, key, level.container);
	} else {
		start_member(json, key);
		text_append(&json->text, is_array ? "[" : "{", 1);
	}
	assert(json->depth + 1 < JSON_DEPTH_MAX);
	json->levels[++json->depth] = level;
}

void json_open_object(struct json_writer *json, const char *key)
{
	open_level(json, key, false);
}

void json_open_array(struct json_writer *json, const char *key)
{
	open_level(json, key, true);
}

void json_close(struct json_writer *json)
{
	if (!json->makes_tree)
		text_append(&json->text, json->levels[json->depth].is_array ? "]" : "}", 1);
	json->depth--;
}

void json_put_null(struct json_writer *json, const char *key)
{
	if (json->makes_tree) {
		json_put_tree(json, key, NULL);
		return;
	}
	start_member(json, key);
	text_add(&json->text, "null");
}

void json_put_boolean(struct json_writer *json, const char *key, bool value)
{
	json_put_tree(json, key, json_object_new_boolean(value));
}

void json_put_number(struct json_writer *json, const char *key, bool known, int64_t number)
{
	if (!known) {
		json_put_null(json, key);
	} else if (json->makes_tree) {
		json_put_tree(json, key, json_object_new_int64(number));
	} else {
		start_member(json, key);
		if (number < 0)
			text_add(&json->text, "-");
		text_add_decimal(&json->text, number < 0 ? -(uint64_t)number : (uint64_t)number);
	}
}

void json_put_unsigned(struct json_writer *json, const char *key, uint64_t number)
{
	if (json->makes_tree) {
		json_put_tree(json, key, json_object_new_uint64(number));
		return;
	}
	start_member(json, key);
	text_add_decimal(&json->text, number);
}

/* Returns where to add a string that needs no escapes. */
static struct text *start_plain(struct json_writer *json, const char *key)
{
	if (json->makes_tree) {
		text_clear(&json->text);
	} else {
		start_member(json, key);
		text_add(&json->text, "\"");
	}
	return &json->text;
}

static void end_plain(struct json_writer *json, const char *key)
{
	if (json->makes_tree)
		json_put_tree(json, key, json_object_new_string(text_string(&json->text)));
	else
		text_add(&json->text, "\"");
}

void json_put_address(struct json_writer *json, const char *key, bool known, uint64_t address)
{
	if (!known) {
		json_put_null(json, key);
		return;
	}
	text_add_address(start_plain(json, key), address);
	end_plain(json, key);
}

void json_put_hex(struct json_writer *json, const char *key, struct abi_bytes bytes)
{
	text_add_hex(start_plain(json, key), bytes.data, bytes.size);
	end_plain(json, key);
}

void json_put_numbered(struct json_writer *json, const char *key, const char *prefix,
		       uint64_t number)
{
	text_add(start_plain(json, key), prefix);
	text_add_decimal(&json->text, number);
	end_plain(json, key);
}

void json_put_text(struct json_writer *json, const char *key, struct abi_bytes text)
{
	for (const uint8_t *c = text.data; c < text.data + text.size; c++) {
		if (*c < ' ' || *c > '~' || *c == '"' || *c == '\\') {
			json_put_tree(json, key, json_new_text(text.data, text.size));
			return;
		}
	}
	text_append(start_plain(json, key), text.data, text.size);
	end_plain(json, key);
}

void json_put_text_or_null(struct json_writer *json, const char *key, struct abi_bytes text)
{
	if (text.size)
		json_put_text(json, key, text);
	else
		json_put_null(json, key);
}

void json_put_string(struct json_writer *json, const char *key, const char *string)
{
	if (string)
		json_put_text(json, key,
			      (struct abi_bytes){ (const uint8_t *)string, strlen(string) });
	else
		json_put_null(json, key);
}

void json_put_object_name(struct json_writer *json, const char *key, const struct object *object)
{
	if (object)
		json_put_numbered(json, key, object_kind_name(object->key.kind), object->number);
	else
		json_put_null(json, key);
}

void json_put_object_names(struct json_writer *json, const char *key, struct object *const *objects,
			   size_t count)
{
	json_open_array(json, key);
	for (size_t i = 0; i < count; i++)
		json_put_object_name(json, NULL, objects[i]);
	json_close(json);
}
