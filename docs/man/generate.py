#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Prints one of the things that are made from the man pages."""

import argparse
import pathlib
import sys

import completion
import help_text
from man_page import Page

HERE = pathlib.Path(__file__).parent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", help="help, bash, zsh, or the name of a page")
    parser.add_argument("commands", nargs="+")
    parser.add_argument("--version", default="")
    arguments = parser.parse_args()

    commands = [Page(HERE / f"kfdtrace-{command}.1.scd") for command in arguments.commands]
    top = Page(HERE / "kfdtrace.1.scd", commands)
    if arguments.what == "help":
        text = help_text.c_header([top, *commands, Page(HERE / "kfdtrace-workload.1.scd")])
    elif arguments.what == "bash":
        text = completion.for_bash((HERE / "kfdtrace.bash").read_text(), top, commands)
    elif arguments.what == "zsh":
        text = completion.for_zsh((HERE / "kfdtrace.zsh").read_text(), top, commands)
    else:
        page, = (page for page in [top, *commands] if page.name == arguments.what)
        text = page.source.replace("\n", f' "kfdtrace {arguments.version}" "kfdtrace manual"\n', 1)
    sys.stdout.write(text)


if __name__ == "__main__":
    main()
