/* SPDX-License-Identifier: MIT */
#include "trace/header.h"

#include <json_visit.h>
#include <math.h>

#include "util/alloc.h"

/* Comparing each new item with every old one must stay quick, whatever a file holds. */
#define MERGED_ITEMS_MAX 1024

static void put_record(const struct record_sink *sink, json_object *facts, uint64_t time_ns)
{
	struct kfdt_note note = {
		.head = { .type = KFDT_HEADER, .flags = KFDT_NO_THREAD, .time_ns = time_ns },
	};

	sink_put_note(sink, note, json_serialise(facts));
}

/* The links between 64 partitions would not fit in one record, so each node has its own. */
void header_put(const struct record_sink *sink, json_object *facts, uint64_t time_ns)
{
	json_object *nodes = json_member(facts, "topology");
	json_object *piece = json_object_new_object();

	json_object_object_foreach(facts, key, fact)
		json_object_object_add(piece, key,
				       json_length(fact) && fact == nodes ? json_object_new_array()
									  : json_object_get(fact));
	put_record(sink, piece, time_ns);
	json_object_put(piece);

	for (size_t i = 0; i < json_length(nodes); i++) {
		json_object *one = json_object_new_array();

		piece = json_object_new_object();
		json_object_array_add(one, json_object_get(json_object_array_get_idx(nodes, i)));
		json_object_object_add(piece, "topology", one);
		put_record(sink, piece, time_ns);
		json_object_put(piece);
	}
}

/* Even when strict, json-c takes NaN and "1.", and would print them back as they came. */
// NOLINTBEGIN(readability-non-const-parameter): json-c sets the signature.
static int normalise_number(json_object *value, int flags, json_object *parent, const char *key,
			    size_t *index, void *context)
// NOLINTEND(readability-non-const-parameter)
{
	(void)flags, (void)parent, (void)key, (void)index, (void)context;
	if (!json_object_is_type(value, json_type_double))
		return JSON_C_VISIT_RETURN_CONTINUE;
	json_object_set_serializer(value, NULL, NULL, NULL);
	return isfinite(json_object_get_double(value)) ? JSON_C_VISIT_RETURN_CONTINUE
						       : JSON_C_VISIT_RETURN_ERROR;
}

json_object *header_parse(const struct kfdt_record *record)
{
	struct abi_bytes text = record_text(record);
	json_tokener *tokener = json_tokener_new();
	json_object *facts;

	if (!tokener)
		out_of_memory();
	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
	facts = json_tokener_parse_ex(tokener, (const char *)text.data, text.size);
	json_tokener_free(tokener);
	if (json_object_is_type(facts, json_type_object) &&
	    json_c_visit(facts, 0, normalise_number, NULL) == 0)
		return facts;
	json_object_put(facts);
	return NULL;
}

static bool array_has(json_object *array, json_object *item)
{
	for (size_t i = 0; i < MIN(json_length(array), MERGED_ITEMS_MAX); i++)
		if (json_object_equal(json_object_array_get_idx(array, i), item))
			return true;
	return false;
}

static bool merge_arrays(json_object *array, json_object *items)
{
	size_t before = json_length(array);

	for (size_t i = 0; i < json_length(items); i++) {
		json_object *item = json_object_array_get_idx(items, i);

		if (!array_has(array, item))
			json_object_array_add(array, json_object_get(item));
	}
	return json_length(array) > before;
}

static bool both_are(json_type type, json_object *a, json_object *b)
{
	return json_object_is_type(a, type) && json_object_is_type(b, type);
}

bool header_merge(json_object *header, json_object *facts)
{
	bool changed = false;

	json_object_object_foreach(facts, key, fact) {
		json_object *known;
		bool present = json_object_object_get_ex(header, key, &known);

		if (both_are(json_type_object, known, fact)) {
			changed |= header_merge(known, fact);
		} else if (both_are(json_type_array, known, fact)) {
			changed |= merge_arrays(known, fact);
		} else if (!present || !json_object_equal(known, fact)) {
			json_object *copy = NULL;

			if (fact && json_object_deep_copy(fact, &copy, NULL) < 0)
				out_of_memory();
			json_object_object_add(header, key, copy);
			changed = true;
		}
	}
	return changed;
}
