/* SPDX-License-Identifier: MIT */
/* The annotated timeline, laid out for a terminal. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "model/driver.h"
#include "output/driver.h"
#include "output/field_text.h"
#include "output/findings.h"
#include "output/fold.h"
#include "output/story.h"
#include "output/title.h"
#include "output/views.h"
#include "trace/header.h"
#include "util/clock.h"

#define LINE_WIDTH 6
#define TIME_WIDTH 10
#define TOOK_WIDTH 7
#define NAME_WIDTH 22
#define REMARK_COLUMN 43
/* A runtime call with this many calls in it gets a heading. One with fewer can fold. */
#define HEADING_CALLS_MIN 12

struct text_view {
	struct view view;
	struct page page;
	struct text_options options;
	const struct model *model;
	struct check *check;
	struct fold fold;
	struct text words;
	/* A log has a column of line numbers, and only those others that it can fill. */
	bool shows_line, shows_time, shows_took;
	int thread_width; /* 0 while the trace has one thread */
	bool has_heading;
	struct event *phase_end; /* worth a line only if more calls follow */
};

static struct text_view *text_view_of(struct view *view)
{
	return (struct text_view *)view;
}

static void add_line_number(struct text_view *text, uint64_t line)
{
	/* With this precision, 0 has no digits. */
	if (text->shows_line)
		text_printf(&text->page.line, "%*.0" PRIu64, LINE_WIDTH, line);
}

static void add_time(struct text_view *text, bool has_time, uint64_t time_ns)
{
	double since = (double)(int64_t)(time_ns - text->model->origin_ns);

	if (!text->shows_time)
		return;
	text_add(&text->page.line, text->shows_line ? " " : "");
	if (!has_time)
		text_printf(&text->page.line, "%*s", TIME_WIDTH, "");
	else if (since < 10.0 * NS_PER_S)
		text_printf(&text->page.line, "%*.2f ms", TIME_WIDTH - 3, since / NS_PER_MS);
	else
		text_printf(&text->page.line, "%*.*f s", TIME_WIDTH - 2,
			    since < 9999.0 * NS_PER_S ? 3 : 0, since / NS_PER_S);
}

static void add_thread(const struct text_view *text, struct text *words, uint64_t process,
		       uint32_t tid)
{
	if (text->model->totals.processes > 1)
		text_printf(words, "p%" PRIu64 ":", process);
	if (text->model->totals.threads > 1 && (tid || !text->shows_line))
		text_printf(words, "%" PRIu32, tid);
}

/* Returns whether the column grew, as more threads or processes came into view. */
static bool fit_thread_column(struct text_view *text, const struct event *event)
{
	int before = text->thread_width;

	text_clear(&text->words);
	add_thread(text, &text->words, text->model->totals.processes, event->first->tid);
	if (text->words.length)
		text->thread_width = MAX(before, 1 + MAX((int)text->words.length, 3));
	return text->thread_width != before;
}

/* Returns whether there is a new one. */
static bool choose_columns(struct text_view *text)
{
	const struct model *model = text->model;
	int before = text->shows_time + text->shows_took;

	text->shows_line = model->totals.imported;
	text->shows_time = !text->shows_line || model->has_origin;
	text->shows_took = !text->shows_line || model->has_durations;
	return text->shows_time + text->shows_took != before;
}

static void print_heading(struct text_view *text)
{
	const struct totals *totals = &text->model->totals;
	struct text *line = &text->page.line;

	if (text->shows_line)
		text_printf(line, "%*s ", LINE_WIDTH, "line");
	if (text->shows_time)
		text_printf(line, "%*s ", TIME_WIDTH, "time");
	if (text->shows_took)
		text_printf(line, "%*s ", TOOK_WIDTH, "took");
	text_printf(line, "%*s %s", text->thread_width, text->thread_width ? "tid " : "",
		    totals->messages && !totals->processes ? "message" : "call");
	page_end_line(&text->page, TONE_QUIET);
	text->has_heading = true;
}

static size_t name_column(const struct text_view *text)
{
	return text->shows_line * (LINE_WIDTH + 1) + text->shows_time * (TIME_WIDTH + 1) +
	       text->shows_took * (TOOK_WIDTH + 1) + text->thread_width + 1;
}

/* As many steps on a line as fit. */
static void print_chain(struct text_view *text, const struct row *row)
{
	struct text *line = &text->page.line;

	for (const char *step = text_string(&row->chain); *step;) {
		size_t length = strcspn(step, "\n");
		size_t room = PAGE_WIDTH - MIN(text_width(line, 0) + 1, PAGE_WIDTH);

		if (line->length && bytes_within(step, room) < length)
			page_end_line(&text->page, row->tone);
		pad_to(line, name_column(text) + 1);
		text_add(line, " ");
		text_append(line, step, length);
		step += length + 1;
	}
	if (line->length)
		page_end_line(&text->page, row->tone);
}

static void print_row(struct text_view *text, const struct row *row, const char *bracket)
{
	struct text *line = &text->page.line, *words = &text->words;

	add_line_number(text, row->line);
	add_time(text, row->has_time, row->time_ns);
	text_clear(words);
	if (row->has_duration)
		text_add_duration(words, row->duration_ns);
	if (text->shows_took)
		text_printf(line, " %*s", TOOK_WIDTH, text_string(words));

	text_clear(words);
	if (text->thread_width && (row->process_number || row->tid))
		add_thread(text, words, row->process_number, row->tid);
	text_printf(line, "%*s %s%s", text->thread_width, text_string(words), bracket,
		    text_string(&row->name));
	if (row->count > 1)
		text_printf(line, " ×%" PRIu64, row->count);
	text_add(line, " ");
	pad_to(line, name_column(text) + NAME_WIDTH + 1);

	text_clear(words);
	row_render(row, words, REMARK_COLUMN, PAGE_WIDTH - MIN(text_width(line, 0), PAGE_WIDTH));
	page_end_with(&text->page, text_string(words), row->tone);
	print_chain(text, row);
}

static void print_rows(void *context, const struct row *rows, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const char *bracket = i == 0 ? "┌" : "│";

		if (i == count - 1)
			bracket = i == 0 ? " " : "└";
		print_row(context, &rows[i], bracket);
	}
}

static void start_note(struct text_view *text, const struct kfdt_record *record)
{
	fold_flush(&text->fold);
	add_line_number(text, record_is_call(record) ? 0 : record_line(record));
	add_time(text, !(record->flags & KFDT_NO_TIME), record->time_ns);
	pad_to(&text->page.line, name_column(text));
	text_clear(&text->words);
}

static void introduce_process(struct text_view *text, const struct event *event)
{
	struct process *process = event->process;

	process->introduced = true;
	if (text->model->totals.processes == 1 && !text->options.verbose)
		return;
	start_note(text, event->first);
	text_printf(&text->words, "p%" PRIu64 " is ", process->number);
	if (event_is_imported(event) && !process->pid)
		text_add(&text->words, "a process that the log does not number");
	else
		text_printf(&text->words, "process %" PRIu32, process->pid);
	if (process->forked && process->parent_pid)
		text_printf(&text->words, ", forked from %" PRIu32, process->parent_pid);
	if (process->start) {
		text_add(&text->words, ": ");
		text_add_record_text(&text->words, process->start);
	}
	page_end_with(&text->page, text->words.data, TONE_NOTABLE);
}

static void print_fields_line(struct text_view *text, const struct event *event,
			      const struct kfdt_record *half, enum field_choice choice)
{
	text_clear(&text->words);
	text_add_fields(&text->words, &text->model->gpus, event, half, choice, DETAIL_FULL);
	if (!text->words.length)
		return;
	pad_to(&text->page.line, name_column(text) + 2);
	text_add(&text->page.line, half == event->entry ? "in:  " : "out: ");
	page_end_with(&text->page, text->words.data, TONE_QUIET);
}

static void tell_progress(struct row *row, const struct event *event, enum showing showing)
{
	static const char *const states[] = {
		[CALL_IN_FLIGHT] = "unfinished …",
		[CALL_RETURNED] = "resumed",
		[CALL_NEVER_RETURNED] = "unfinished: never returned",
		[CALL_OUTLASTED_TRACE] = "unfinished where the trace ends",
	};

	if (event->first->flags & KFDT_FOUND && showing != SHOW_RESUMED) {
		row_start_remark(row);
		text_add(&row->text, "began before the trace");
	}
	if (event->exit && showing != SHOW_RESUMED)
		return;
	row_start_remark(row);
	text_add(&row->text, states[event->state]);
	if (event->state != CALL_IN_FLIGHT && !event->exit)
		row->tone = TONE_WARNING;
}

static void show_phase(struct text_view *text, const struct event *event)
{
	const struct phase *phase = event->phase;
	struct text *line = &text->page.line, *totals = &text->words;

	fold_flush(&text->fold);
	text_clear(totals);
	text_add(line, "── ");
	if (text->model->totals.processes > 1)
		text_printf(line, "process %" PRIu32 ": ", event->process->pid);
	if (phase)
		text_add_printable(line, phase->name, strlen(phase->name));
	else
		text_add(line, "end of phase");
	text_add(line, " ─");

	if (phase && phase->ended && !(event->first->flags & KFDT_EARLIER)) {
		text_add(totals, " ");
		text_add_count(totals, phase->calls, "call");
		text_add(totals, ", ");
		text_add_duration(totals, phase->end_ns - phase->start_ns);
	}
	for (size_t width = text_width(line, 0) + totals->length; width < PAGE_WIDTH; width++)
		text_add(line, "─");
	text_add(line, text_string(totals));
	page_end_line(&text->page, TONE_NOTABLE);
}

static struct row *add_row(struct text_view *text, const struct event *event,
			   const struct kfdt_record *timed)
{
	struct row *row = fold_add(&text->fold);

	row->process_number = event->process ? event->process->number : 0;
	row->tid = timed->tid;
	row->line = record_line(timed);
	row->subject = 0;
	if (event->subject)
		row->subject = event->subject->number * OBJECT_KINDS + event->subject->key.kind;
	row->has_time = !(timed->flags & KFDT_NO_TIME);
	row->time_ns = timed->time_ns;
	row->has_duration = false;
	row->duration_ns = 0;
	return row;
}

/* The runtime calls that an event is the first to be shown in. */
static void introduce_spans(struct text_view *text, const struct event *event)
{
	struct span *outermost = NULL;
	struct row *row;

	for (struct span *span = event->span; span && !span->was_shown; span = span->parent) {
		span->was_shown = true;
		outermost = span;
	}
	if (!outermost)
		return;
	if (!outermost->parent && event->phase == outermost->phase &&
	    outermost->calls >= HEADING_CALLS_MIN) {
		show_phase(text, event);
		if (outermost == event->span)
			return;
		for (outermost = event->span; outermost->parent->parent;)
			outermost = outermost->parent;
	} else if (event->phase && !event->phase->is_span && outermost == event->span &&
		   strstr(event->phase->name, outermost->name)) {
		return;
	}
	row = add_row(text, event, event->first);
	row->rank = UINT8_MAX + 1 - outermost->depth;
	row->time_ns = outermost->start_ns;
	row->has_duration = outermost->ended;
	row->duration_ns = outermost->ended ? outermost->end_ns - outermost->start_ns : 0;
	row->tone = TONE_NOTABLE;
	text_add(&row->name, outermost->parent ? "› " : "");
	text_add_spans(&row->name, event->span, outermost->parent);
}

static struct row *start_row(struct text_view *text, const struct event *event,
			     const struct kfdt_record *timed)
{
	struct row *row;

	if (!event->process->introduced)
		introduce_process(text, event);
	introduce_spans(text, event);
	row = add_row(text, event, timed);
	text_add(&row->name, event->span ? " " : "");
	return row;
}

static void show_call(struct text_view *text, const struct event *event, enum showing showing)
{
	const struct kfdt_record *timed =
		showing == SHOW_RESUMED && event->exit ? event->exit : event->first;
	struct row *row = start_row(text, event, timed);

	row->has_duration = event_duration(event, &row->duration_ns);
	tell_call(row, &text->model->gpus, event);
	tell_chain(row, event, text->options.verbose);
	tell_stack(row, event, text->options.verbose);

	tell_progress(row, event, showing);
	if (!text->options.verbose)
		return;
	fold_flush(&text->fold);
	if (event->entry && showing != SHOW_RESUMED)
		print_fields_line(text, event, event->entry,
				  event->exit ? FIELDS_READ : FIELDS_ALL);
	if (event->exit)
		print_fields_line(text, event, event->exit, FIELDS_WRITTEN);
}

/* Page faults and migrations come by the thousand, so they fold as calls do. */
static void show_smi_event(struct text_view *text, const struct event *event)
{
	struct row *row = add_row(text, event, event->first);

	row->subject = row->process_number = row->tid = 0;
	tell_smi_row(row, &text->model->gpus, event);
	if (text->options.verbose)
		fold_flush(&text->fold);
}

static void settle_phase_end(struct text_view *text, bool shown)
{
	if (!text->phase_end)
		return;
	if (shown)
		show_phase(text, text->phase_end);
	event_put(text->phase_end);
	text->phase_end = NULL;
}

static void print_facts(struct text_view *text, json_object *facts)
{
	fold_flush(&text->fold);
	text_clear(&text->words);
	text_add_facts(&text->words, facts);
	fputs(text_string(&text->words), text->page.out);
}

static void show_note(struct text_view *text, const struct event *event)
{
	const struct kfdt_note *note = record_note(event->first);
	enum kfdt_type type = note->head.type;

	if (event_is_routine_sample(event) && !text->options.verbose)
		return;
	if (type == KFDT_PHASE || type == KFDT_PROCESS_EXIT)
		settle_phase_end(text,
				 text->phase_end && text->phase_end->process != event->process);
	if (type == KFDT_PHASE && !event->phase) {
		text->phase_end = event_get((struct event *)event);
	} else if (type == KFDT_PHASE) {
		show_phase(text, event);
	} else if (type == KFDT_SMI_EVENT) {
		show_smi_event(text, event);
	} else if (type == KFDT_HEADER) {
		json_object *facts = header_parse(event->first);

		if (text->options.verbose)
			print_facts(text, facts);
		json_object_put(facts);
	} else if (type != KFDT_PROCESS_START && (type != KFDT_END || note->value) &&
		   (type != KFDT_PROCESS_EXIT || event->process->number)) {
		enum tone tone;

		start_note(text, event->first);
		tone = tell_note(&text->words, &text->model->gpus, note);
		tell_note_subject(&text->words, event);
		page_end_with(&text->page, text_string(&text->words), tone);
	}
}

static void show_finding(struct text_view *text, struct finding *finding, size_t column)
{
	if (!finding || finding->was_shown || finding->severity == SEVERITY_NOTE)
		return;
	finding->was_shown = true;
	fold_flush(&text->fold);
	pad_to(&text->page.line, column);
	text_add(&text->page.line, "▲ ");
	text_clear(&text->words);
	text_add_headline(&text->words, finding);
	page_end_with(&text->page, text->words.data, severity_tone(finding->severity));
}

/* Those that were made after their calls had been shown, and then the one that matters most. */
static void show_last_findings(struct text_view *text)
{
	const struct findings *findings = check_findings(text->check);
	const struct finding *leading = check_leading_error(text->check);

	for (size_t i = leading != NULL; i < findings->count; i++)
		show_finding(text, findings->list[i], 0);
	if (!leading)
		return;
	page_end_line(&text->page, TONE_PLAIN);
	print_finding(&text->page, text->model, leading, 0);
}

static void start(struct view *view, const struct model *model)
{
	struct text_view *text = text_view_of(view);

	text->model = model;
	text_add_title(&text->words, model);
	page_end_with(&text->page, text_string(&text->words), TONE_NOTABLE);
	if (text->options.verbose)
		print_facts(text, model->header);
	page_end_line(&text->page, TONE_PLAIN);
}

static void show(struct view *view, const struct event *event, enum showing showing)
{
	struct text_view *text = text_view_of(view);
	unsigned int type = event->first->type;
	bool is_in_thread = event_is_call(event) || type == KFDT_PHASE || type == KFDT_DISPATCH;
	bool has_new_column = choose_columns(text) && text->has_heading;

	if (event->first->type == KFDT_LOG && !text->has_heading)
		has_new_column = true;
	if ((is_in_thread && (fit_thread_column(text, event) || !text->has_heading)) ||
	    has_new_column)
		print_heading(text);
	if (event_is_call(event)) {
		settle_phase_end(text, true);
		show_call(text, event, showing);
	} else if (type == KFDT_DISPATCH) {
		settle_phase_end(text, true);
		tell_dispatch(start_row(text, event, event->first), event, text->options.verbose);
	} else if (type != KFDT_SPAN_BEGIN && type != KFDT_SPAN_END) {
		show_note(text, event);
	}
	if (showing != SHOW_UNFINISHED)
		show_finding(text, event->finding, name_column(text));
}

static void flush(struct view *view)
{
	fold_flush(&text_view_of(view)->fold);
	fflush(text_view_of(view)->page.out);
}

static void finish(struct view *view)
{
	struct text_view *text = text_view_of(view);

	settle_phase_end(text, false);
	fold_flush(&text->fold);
	if (text->has_heading)
		page_end_line(&text->page, TONE_PLAIN);
	text_clear(&text->words);
	text_add_totals(&text->words, &text->model->totals);
	page_end_with(&text->page, text->words.data, TONE_PLAIN);
	show_last_findings(text);
	fflush(text->page.out);

	check_free(text->check);
	fold_free(&text->fold);
	text_free(&text->page.line);
	text_free(&text->words);
	free(text);
}

struct view *text_view_new(FILE *out, struct text_options options)
{
	struct text_view *text = xzalloc(sizeof(*text));

	text->check = check_new();
	text->view = (struct view){ start, show, flush, finish, check_listener(text->check) };
	text->page = (struct page){ out, options.colour };
	text->options = options;
	text->fold.print = print_rows;
	text->fold.context = text;
	return &text->view;
}
