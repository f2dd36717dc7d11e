/* SPDX-License-Identifier: MIT */
/* Runtime calls and dispatches in words. */
#include <inttypes.h>
#include <string.h>

#include "output/story.h"
#include "util/demangle.h"

/* Template arguments can run to pages. */
#define BRIEF_NAME_MAX 80

void text_add_kernel_name(struct text *text, const struct kfdt_record *dispatch, bool in_full)
{
	struct abi_bytes symbol = record_text(dispatch);
	struct text name = { 0 };
	size_t length;

	if (!symbol.size) {
		text_printf(text, "at %#" PRIx64, dispatch_args(dispatch).kernel_object);
		return;
	}
	text_add_demangled(&name, (const char *)symbol.data, symbol.size, in_full);
	length = in_full ? name.length : bytes_within(text_string(&name), BRIEF_NAME_MAX);
	text_add_printable(text, name.data, length);
	text_add(text, length < name.length ? "…" : "");
	text_free(&name);
}

static void add_dimensions(struct text *text, const uint32_t sizes[3])
{
	unsigned int count = 3;

	while (count > 1 && sizes[count - 1] == 1)
		count--;
	for (unsigned int i = 0; i < count; i++)
		text_printf(text, "%s%" PRIu32, i ? "×" : "", sizes[i]);
}

void tell_dispatch(struct row *row, const struct event *event, bool in_full)
{
	struct kfdt_dispatch args = dispatch_args(event->first);

	text_add(&row->name, "kernel");
	text_add_kernel_name(&row->text, event->first, in_full);
	if (event->subject) {
		text_add(&row->text, " on ");
		row_add_object(row, event->subject);
	}
	text_add(&row->text, ", grid ");
	add_dimensions(&row->text, args.grid);
	text_add(&row->text, ", workgroup ");
	add_dimensions(&row->text, args.workgroup);
	row->tone = TONE_GOOD;
}

void text_add_spans(struct text *text, const struct span *span, const struct span *outside)
{
	if (span == outside)
		return;
	text_add_spans(text, span->parent, outside);
	text_add(text, span->parent != outside ? " › " : "");
	text_add_printable(text, span->name, strlen(span->name));
}
