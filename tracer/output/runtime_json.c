/* SPDX-License-Identifier: MIT */
#include "output/runtime_json.h"

#include "model/place.h"
#include "model/stack.h"
#include "output/field_json.h"
#include "util/demangle.h"

static void add_names(json_object *names, const struct span *span)
{
	if (!span)
		return;
	add_names(names, span->parent);
	json_object_array_add(names, json_new_string(span->name));
}

void json_set_spans(json_object *line, const struct span *innermost)
{
	if (innermost)
		add_names(json_set_array(line, "spans"), innermost);
}

static void set_bytes(json_object *object, const char *key, struct abi_bytes text)
{
	json_set(object, key, text.size ? json_new_text(text.data, text.size) : NULL);
}

static void set_demangled(json_object *object, const char *key, struct abi_bytes symbol)
{
	struct text name = { 0 };

	if (symbol.size)
		text_add_demangled(&name, (const char *)symbol.data, symbol.size, true);
	set_bytes(object, key, (struct abi_bytes){ (const uint8_t *)name.data, name.length });
	text_free(&name);
}

void json_set_stack(json_object *line, const struct kfdt_record *stack)
{
	json_object *list = stack ? json_set_array(line, "stack") : NULL;
	struct frame frame;

	for (struct frames frames = frames_of(stack); frames_next(&frames, &frame);) {
		json_object *item = json_object_new_object();

		set_demangled(item, "function", frame.function);
		set_bytes(item, "source", frame.source);
		set_bytes(item, "module", frame.module);
		json_set(item, "address", json_new_address(frame.address));
		json_object_array_add(list, item);
	}
	if (stack && record_note(stack)->value)
		json_set(line, "stack_cut", json_object_new_boolean(true));
}

static void set_dimensions(json_object *line, const char *key, const uint32_t sizes[3])
{
	json_object *array = json_set_array(line, key);

	for (unsigned int i = 0; i < 3; i++)
		json_object_array_add(array, json_object_new_int64(sizes[i]));
}

static void set_dispatch(json_object *line, const struct event *event)
{
	struct kfdt_dispatch args = dispatch_args(event->first);
	struct abi_bytes symbol = record_text(event->first);
	struct text words = { 0 };

	set_demangled(line, "kernel", symbol);
	set_bytes(line, "symbol", symbol);
	if (event->subject)
		text_add_object(&words, event->subject);
	json_set_string(line, "queue", event->subject ? words.data : NULL);
	text_free(&words);
	set_dimensions(line, "grid", args.grid);
	set_dimensions(line, "workgroup", args.workgroup);
	json_set(line, "packet", json_object_new_uint64(args.packet));
	json_set(line, "kernel_object", json_new_address(args.kernel_object));
	json_set_number(line, "private_segment_size", true, args.private_size);
	json_set_number(line, "group_segment_size", true, args.group_size);
	json_set_string(line, "phase", event->phase ? event->phase->name : NULL);
	json_set_spans(line, event->span);
}

void json_set_runtime_note(json_object *line, const struct event *event)
{
	const struct span *span = event->span;

	if (event->first->type == KFDT_DISPATCH) {
		set_dispatch(line, event);
		return;
	}
	json_set_string(line, "name", span ? span->name : NULL);
	json_set_string(line, "layer", span ? layer_name(span->layer) : NULL);
	json_set_number(line, "depth", true, event->first->depth);
	if (event->first->type == KFDT_SPAN_END)
		json_set_number(line, "duration_ns", span,
				span ? (int64_t)(span->end_ns - span->start_ns) : 0);
	else if (span)
		json_set_number(line, "began_ns_earlier", true,
				(int64_t)(event->first->time_ns - span->start_ns));
}
