/* SPDX-License-Identifier: MIT */
/* The comparison for people: as text, or as Markdown. */
#include <stdlib.h>
#include <string.h>

#include "output/compare.h"
#include "output/title.h"
#include "util/markup.h"

#define PAGE_WIDTH 120
#define GAP 2

struct page {
	struct text text;
	size_t widths[COMPARE_COLUMNS];
};

struct layout {
	const char *title_lead;
	void (*add_text)(struct text *text, const char *string);
	void (*add_row)(struct page *page, const struct compare_row *row);
	void (*add_item)(struct page *page, const char *line);
	const char *line_lead;
};

static void add_plain(struct text *text, const char *string)
{
	text_add_printable(text, string, strlen(string));
}

static size_t current_column(const struct text *text)
{
	const char *newline = memrchr(text_string(text), '\n', text->length);

	return text_width(text, newline ? (size_t)(newline + 1 - text->data) : 0);
}

static void pad_to(struct text *text, size_t column)
{
	text_printf(text, "%*s", (int)(column - MIN(column, current_column(text))), "");
}

/* Breaks lines after @separator, and starts each at @indent. */
static void add_wrapped(struct text *text, const char *words, const char *separator, size_t indent)
{
	struct text piece = { 0 };

	for (bool is_first = true; *words; is_first = false) {
		const char *found = strstr(words, separator);
		size_t length = found ? found - words + strlen(separator) - 1 : strlen(words);

		text_clear(&piece);
		text_add_printable(&piece, words, length);
		if (!is_first) {
			bool fits = current_column(text) + 1 + text_width(&piece, 0) <= PAGE_WIDTH;

			text_add(text, fits ? " " : "\n");
		}
		pad_to(text, indent);
		text_add(text, text_string(&piece));
		words += length + (found != NULL);
	}
	text_free(&piece);
}

static void add_text_row(struct page *page, const struct compare_row *row)
{
	struct text *text = &page->text;
	size_t end = page->widths[COLUMN_NAME];

	text_add(text, row->is_heading ? "\n" : row->is_detail ? "    " : "  ");
	add_plain(text, text_string(&row->cells[COLUMN_NAME]));
	for (enum compare_column column = COLUMN_HOST; column < COLUMN_REMARK; column++) {
		end += GAP + page->widths[column];
		if (!row->cells[column].length)
			continue;
		pad_to(text, end - row->cells[column].length);
		text_add(text, row->cells[column].data);
	}
	add_wrapped(text, text_string(&row->cells[COLUMN_REMARK]), ", ", end + GAP);
	text_add(text, "\n");
}

static void add_text_item(struct page *page, const char *line)
{
	text_add(&page->text, "- ");
	add_wrapped(&page->text, line, " ", strlen("- "));
	text_add(&page->text, "\n");
}

static void add_markdown_row(struct page *page, const struct compare_row *row)
{
	struct text *text = &page->text;

	text_add(text, row->is_heading ? "\n| " : row->is_detail ? "| &emsp;" : "| ");
	for (enum compare_column column = 0; column < COMPARE_COLUMNS; column++) {
		text_add(text, column ? " | " : "");
		text_add_markdown(text, text_string(&row->cells[column]));
	}
	text_add(text, row->is_heading ? " |\n|---|--:|--:|--:|---|\n" : " |\n");
}

static void add_markdown_item(struct page *page, const char *line)
{
	text_add(&page->text, "- ");
	text_add_markdown(&page->text, line);
	text_add(&page->text, "\n");
}

static void add_tables(struct page *page, const struct layout *layout, struct compare_rows rows)
{
	for (size_t i = 0; i < rows.count; i++)
		for (enum compare_column column = 0; column < COLUMN_REMARK; column++)
			page->widths[column] =
				MAX(page->widths[column], rows.list[i].cells[column].length);
	page->widths[COLUMN_NAME] += strlen("    ");
	for (size_t i = 0; i < rows.count; i++)
		layout->add_row(page, &rows.list[i]);
	compare_rows_free(&rows);
}

static void add_line(struct page *page, const struct layout *layout, const char *line)
{
	text_add(&page->text, layout->line_lead);
	layout->add_text(&page->text, line);
	text_add(&page->text, "\n");
}

static void add_results(struct page *page, const struct layout *layout,
			const struct comparison *comparison)
{
	char *output = xasprintf("%s", text_string(&comparison->runs[ON_DEVICE].output)), *rest;

	for (char *line = strtok_r(output, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
		add_line(page, layout, line);
	free(output);
	for (enum run_place place = 0; place < RUN_PLACES; place++) {
		char *line = xasprintf("%s (%s run)", text_string(&comparison->runs[place].verdict),
				       run_place_name(place));

		add_line(page, layout, line);
		free(line);
	}
}

static void print(FILE *out, const struct comparison *comparison, bool verbose,
		  const struct layout *layout)
{
	struct text title = { 0 }, reading = compare_read(comparison);
	struct page page = { 0 };
	char *rest;

	text_add_title(&title, comparison->runs[ON_DEVICE].model);
	text_add(&page.text, layout->title_lead);
	layout->add_text(&page.text, text_string(&title));
	text_add(&page.text, "\n");
	add_tables(&page, layout, compare_tabulate(comparison, verbose));
	text_printf(&page.text, "\n%sReading\n", layout->title_lead);
	for (char *line = strtok_r(reading.data, "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest))
		layout->add_item(&page, line);
	text_printf(&page.text, "\n%sResults\n", layout->title_lead);
	add_results(&page, layout, comparison);
	fputs(text_string(&page.text), out);
	text_free(&page.text);
	text_free(&reading);
	text_free(&title);
}

void compare_print_text(FILE *out, const struct comparison *comparison, bool verbose)
{
	static const struct layout layout = { "", add_plain, add_text_row, add_text_item, "" };

	print(out, comparison, verbose, &layout);
}

void compare_print_markdown(FILE *out, const struct comparison *comparison, bool verbose)
{
	static const struct layout layout = {
		"### ", text_add_markdown, add_markdown_row, add_markdown_item, "- ",
	};

	print(out, comparison, verbose, &layout);
}
