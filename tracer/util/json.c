/* SPDX-License-Identifier: MIT */
#include "util/json.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/text.h"

json_object *json_member(json_object *object, const char *key)
{
	return json_object_object_get(object, key);
}

const char *json_member_string(json_object *object, const char *key)
{
	json_object *member = json_member(object, key);

	return json_object_is_type(member, json_type_string) ? json_object_get_string(member)
							     : NULL;
}

bool json_key_is_among(const char *key, const char *const *keys)
{
	while (keys && *keys && strcmp(*keys, key) != 0)
		keys++;
	return !keys || *keys;
}

size_t json_length(json_object *array)
{
	return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

json_object *json_new_text(const void *data, size_t size)
{
	struct text valid = { 0 };
	json_object *string;

	text_add_utf8(&valid, data, size);
	string = json_object_new_string_len(text_string(&valid), valid.length);
	text_free(&valid);
	return string;
}

json_object *json_new_string(const char *string)
{
	return string ? json_new_text(string, strlen(string)) : NULL;
}

const char *json_serialise(json_object *object)
{
	const char *line = json_object_to_json_string_ext(
		object, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE);
	static struct text inert;

	if (!line)
		out_of_memory();
	if (is_plain_ascii(line, strlen(line)))
		return line;
	text_clear(&inert);
	text_add_inert_json(&inert, line);
	return inert.data;
}

void json_set(json_object *object, const char *key, json_object *value)
{
	json_object_object_add(object, key, value);
}

void json_set_string(json_object *object, const char *key, const char *string)
{
	json_set(object, key, json_new_string(string));
}

void json_set_number(json_object *object, const char *key, bool known, int64_t number)
{
	json_set(object, key, known ? json_object_new_int64(number) : NULL);
}

json_object *json_set_array(json_object *object, const char *key)
{
	json_object *array = json_object_new_array();

	json_set(object, key, array);
	return array;
}

static json_object *parse(const char *text, size_t size, int depth, int flags)
{
	json_tokener *tokener = json_tokener_new_ex(depth);
	json_object *value;

	if (!tokener)
		out_of_memory();
	json_tokener_set_flags(tokener, flags);
	value = json_tokener_parse_ex(tokener, text, (int)size);
	json_tokener_free(tokener);
	return value;
}

/* A strict json-c 0.18 takes bytes past ASCII for control characters, so it is shown none. */
json_object *json_parse_strictly(const char *text, size_t size, int depth)
{
	char *ascii = xreallocarray(NULL, size + 1, 1);
	json_object *value;

	for (size_t i = 0; i < size; i++)
		ascii[i] = (char)(text[i] & 0x80 ? '?' : text[i]);
	value = parse(ascii, size, depth, JSON_TOKENER_STRICT);
	if (value && memcmp(ascii, text, size) != 0) {
		json_object_put(value);
		value = parse(text, size, depth, JSON_TOKENER_VALIDATE_UTF8);
	}
	free(ascii);
	return value;
}
