# SPDX-License-Identifier: MIT
"""--help is a man page with only the first paragraph of each section and of each item."""

import json
import textwrap
from collections.abc import Iterator, Sequence

from man_page import Item, Page, Section

WIDTH = 80
OPTION_COLUMN, WORD_COLUMN, EXAMPLE_COLUMN = 26, 14, 6


def wrap(text: str, start: str = "", column: int = 0) -> list[str]:
    return textwrap.wrap(text, WIDTH, initial_indent=start.ljust(column),
                         subsequent_indent=" " * column, break_on_hyphens=False,
                         break_long_words=False)


def item_lines(item: Item, column: int) -> list[str]:
    term = f"  {item.term}"
    if len(term) + 2 <= column:
        return wrap(item.text, term, column)
    return [term, *wrap(item.text, column=column)]


def list_lines(section: Section, column: int) -> Iterator[str]:
    yield ""
    yield (section.title.capitalize() if section.title.isupper() else section.title) + ":"
    for paragraph in section.paragraphs[:1]:
        yield from wrap(paragraph, column=2)
    for item in section.items:
        yield from item_lines(item, column)


def help_lines(page: Page) -> Iterator[str]:
    for index, synopsis in enumerate(page.paragraphs("SYNOPSIS")):
        yield f"{'' if index else 'Usage:':6} {synopsis}"
    yield from wrap(page.paragraphs("DESCRIPTION")[0])
    for title, column in [("COMMANDS", WORD_COLUMN), ("WORKLOADS", WORD_COLUMN),
                          ("OPTIONS", OPTION_COLUMN), ("EXAMPLES", EXAMPLE_COLUMN)]:
        for section in page.under(title):
            yield from list_lines(section, column)
    yield ""
    yield from wrap("Exit status: " + page.paragraphs("EXIT STATUS")[0])
    if page.under("SEE ALSO"):
        yield f"For more: man {page.name}"


def c_header(pages: Sequence[Page]) -> str:
    workloads = {item.term: None for page in pages for item in page.items("WORKLOADS")}
    macros = {f"HELP_{page.command.upper()}": [json.dumps(f"{line}\n") for line in help_lines(page)]
              for page in pages}
    macros["WORKLOAD_NAMES"] = [", ".join(map(json.dumps, workloads))]
    return "/* Made from the man pages. */\n#pragma once\n" + "".join(
        " \\\n\t".join([f"\n#define {name}", *lines]) + "\n" for name, lines in macros.items())
