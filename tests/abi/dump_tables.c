/* SPDX-License-Identifier: MIT */
/* Prints the tracer's ABI tables as JSON, for the tests to compare with headers. */
#include <stdio.h>
#include <sys/ioctl.h>

#include "abi/abi.h"
#include "capture/preload/call.h"
#include "util/json.h"

#define SET_NUMBER(object, from, member) set_number(object, #member, (from)->member)

static json_object *field_list(const struct abi_field *fields);

static void set_number(json_object *object, const char *key, uint64_t number)
{
	json_object_object_add(object, key, json_object_new_uint64(number));
}

static json_object *named(const char *name)
{
	json_object *object = json_object_new_object();

	json_object_object_add(object, "name", json_object_new_string(name));
	return object;
}

static json_object *describe_field(const struct abi_field *field)
{
	json_object *object = named(field->name), *names = json_object_new_object();

	SET_NUMBER(object, field, offset);
	SET_NUMBER(object, field, size);
	SET_NUMBER(object, field, count);
	SET_NUMBER(object, field, when.offset);
	SET_NUMBER(object, field, when.values);
	set_number(object, "is_flags", field->kind == ABI_FLAGS);
	set_number(object, "is_enum", field->kind == ABI_ENUM);
	for (const struct abi_name *name = field->names; name && name->name; name++)
		set_number(names, name->name, name->value);
	json_object_object_add(object, "names", names);
	json_object_object_add(object, "members", field_list(field->members));
	return object;
}

static json_object *field_list(const struct abi_field *fields)
{
	json_object *list = json_object_new_array();

	for (; fields && fields->name; fields++)
		json_object_array_add(list, describe_field(fields));
	return list;
}

static json_object *nested_list(const struct abi_nested *nested)
{
	json_object *list = json_object_new_array();

	for (; nested && nested->element.name; nested++) {
		json_object *object = describe_field(&nested->element);

		SET_NUMBER(object, nested, pointer_at);
		SET_NUMBER(object, nested, length_at);
		SET_NUMBER(object, nested, length_size);
		SET_NUMBER(object, nested, stride_at);
		SET_NUMBER(object, nested, when.offset);
		SET_NUMBER(object, nested, when.values);
		SET_NUMBER(object, nested, and_when.offset);
		SET_NUMBER(object, nested, and_when.values);
		json_object_array_add(list, object);
	}
	return list;
}

static void add_requests(json_object *list, enum kfdt_device device, unsigned int type)
{
	for (unsigned int number = 0; number < ABI_REQUEST_NUMBERS; number++) {
		unsigned int code = _IO(type, number);
		const struct abi_request *request = abi_ioctl(device, code);
		json_object *object;

		if (!request)
			continue;
		object = named(request->name);
		set_number(object, "code", code);
		SET_NUMBER(object, request, direction);
		SET_NUMBER(object, request, size);
		SET_NUMBER(object, request, older_size);
		json_object_object_add(object, "struct", json_new_string(request->struct_name));
		json_object_object_add(object, "members", field_list(request->fields));
		json_object_object_add(object, "nested", nested_list(request->nested));
		json_object_array_add(list, object);
	}
}

int main(void)
{
	json_object *tables = json_object_new_object(), *requests = json_object_new_array();

	add_requests(requests, KFDT_KFD, ABI_KFD_TYPE);
	add_requests(requests, KFDT_DRM, ABI_DRM_TYPE);
	json_object_object_add(tables, "requests", requests);
	set_number(tables, "ABI_HEAD_MAX", ABI_HEAD_MAX);
	puts(json_serialise(tables));
	json_object_put(tables);
	return 0;
}
