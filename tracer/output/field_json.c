/* SPDX-License-Identifier: MIT */
#include "output/field_json.h"

#include <inttypes.h>
#include <stdio.h>

#include "model/fields.h"
#include "util/text.h"

/* Deeper than any of the tables. */
#define DEPTH_MAX 8

struct builder {
	json_object *open[DEPTH_MAX];
	unsigned int depth;
};

json_object *json_new_address(uint64_t value)
{
	char text[sizeof("0x") + 16];

	snprintf(text, sizeof(text), "0x%" PRIx64, value);
	return json_object_new_string(text);
}

json_object *json_new_hex(struct abi_bytes bytes)
{
	struct text hex = { 0 };
	json_object *string;

	text_add_hex(&hex, bytes.data, bytes.size);
	string = json_object_new_string(text_string(&hex));
	text_free(&hex);
	return string;
}

static void add(struct builder *builder, const char *name, json_object *value)
{
	if (name)
		json_object_object_add(builder->open[builder->depth], name, value);
	else
		json_object_array_add(builder->open[builder->depth], value);
}

static void add_beside(json_object *object, const char *name, const char *suffix,
		       json_object *value)
{
	char key[96];

	snprintf(key, sizeof(key), "%s_%s", name, suffix);
	json_object_object_add(object, key, value);
}

static void build_open(void *context, const char *name, bool is_array)
{
	json_object *container = is_array ? json_object_new_array() : json_object_new_object();
	struct builder *builder = context;

	add(builder, name, container);
	builder->open[++builder->depth] = container;
}

static void build_close(void *context, bool is_array)
{
	struct builder *builder = context;

	(void)is_array;
	builder->depth--;
}

static json_object *flag_names(const struct abi_name *names, uint64_t flags)
{
	json_object *list = json_object_new_array();

	for (const char *name; (name = abi_take_flag(names, &flags));)
		json_object_array_add(list, json_object_new_string(name));
	if (flags)
		json_object_array_add(list, json_new_address(flags));
	return list;
}

static void build_number(void *context, const char *name, const struct abi_field *field,
			 uint64_t value)
{
	struct builder *builder = context;
	json_object *parent = builder->open[builder->depth];

	if (is_opaque(field))
		add(builder, name, json_new_address(value));
	else if (is_signed(field))
		add(builder, name, json_object_new_int64(sign_extended(field, value)));
	else
		add(builder, name, json_object_new_uint64(value));

	if (name && field->kind == ABI_ENUM)
		add_beside(parent, name, "name",
			   json_new_string(abi_enum_name(field->names, value)));
	else if (name && field->kind == ABI_FLAGS)
		add_beside(parent, name, "names", flag_names(field->names, value));
}

static void build_bytes(void *context, const char *name, struct abi_bytes bytes, bool is_text)
{
	add(context, name, is_text ? json_new_text(bytes.data, bytes.size) : json_new_hex(bytes));
}

static void build_undecoded(void *context, size_t offset, struct abi_bytes bytes)
{
	struct builder *builder = context;
	json_object *list = json_member(builder->open[builder->depth], "undecoded");
	json_object *stretch = json_object_new_object();

	if (!list)
		add(builder, "undecoded", list = json_object_new_array());
	json_object_object_add(stretch, "offset", json_object_new_uint64(offset));
	json_object_object_add(stretch, "bytes", json_new_hex(bytes));
	json_object_array_add(list, stretch);
}

static void add_state(json_object *object, const char *name, const struct kfdt_part *part)
{
	if (!part->size)
		json_object_object_add(object, name, NULL);
	add_beside(object, name, "state",
		   json_object_new_string(part->state == KFDT_CUT ? "cut" : "unreadable"));
}

static void build_incomplete(void *context, const char *name, const struct kfdt_part *part)
{
	struct builder *builder = context;

	add_state(builder->open[builder->depth], name, part);
}

void json_add_fields(json_object *line, const char *key, const struct event *event,
		     const struct kfdt_record *half)
{
	static const struct field_printer callbacks = {
		build_open,  build_close,     build_number,
		build_bytes, build_undecoded, build_incomplete,
	};
	const struct kfdt_part *args = record_part(half, KFDT_PART_ARGS, 0);
	struct builder builder = { { args ? json_object_new_object() : NULL } };

	if (args)
		print_fields(event, half, FIELDS_ALL, &callbacks, &builder);
	json_object_object_add(line, key, builder.open[0]);
	if (args && args->state != KFDT_WHOLE)
		add_state(line, key, args);
}
