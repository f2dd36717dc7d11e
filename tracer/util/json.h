/* SPDX-License-Identifier: MIT */
/* json-c, for values that may be missing or of the wrong type. NULL is JSON's null. */
#ifndef UTIL_JSON_H
#define UTIL_JSON_H

#include <json.h>
#include <stdbool.h>
#include <stddef.h>

json_object *json_member(json_object *object, const char *key);
/* NULL unless it is a string. */
const char *json_member_string(json_object *object, const char *key);
/* @keys ends with NULL. No list at all has every key. */
bool json_key_is_among(const char *key, const char *const *keys);
/* 0 unless it is an array. */
size_t json_length(json_object *array);

/* @object takes @value. */
void json_set(json_object *object, const char *key, json_object *value);
void json_set_string(json_object *object, const char *key, const char *string);
/* Null unless it is @known. */
void json_set_number(json_object *object, const char *key, bool known, int64_t number);
/* Returns the new, empty array. */
json_object *json_set_array(json_object *object, const char *key);

/* Each takes any bytes, and escapes those that are not UTF-8. */
json_object *json_new_text(const void *data, size_t size);
json_object *json_new_string(const char *string);

/* On one line that is safe on a terminal. Valid until the next call, or until @object changes. */
const char *json_serialise(json_object *object);

/* NULL unless all is standard JSON in UTF-8, nested less than @depth deep. */
json_object *json_parse_strictly(const char *text, size_t size, int depth);

#endif
