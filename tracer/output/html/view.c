/* SPDX-License-Identifier: MIT */
/* The timeline as one page. So far it is the text, as it would be on a terminal. */
#include "output/views.h"

struct view *html_view_new(FILE *out)
{
	fputs("<!doctype html><meta charset=utf-8><plaintext>", out);
	return text_view_new(out, (struct text_options){ 0 });
}
