#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Compiles each kernel for each GPU, and writes the table that code_objects.h declares."""

import argparse
import pathlib
import subprocess
import sys
import textwrap


def compile_kernel(compiler: list[str], source: pathlib.Path, target: str) -> bytes:
    command = [*compiler, f"-mcpu={target}", "-o", "-", str(source)]
    result = subprocess.run(command, stdout=subprocess.PIPE)
    if result.returncode:
        sys.exit(f"cannot compile {source} for {target}")
    return result.stdout


def c_array(name: str, data: bytes) -> str:
    values = textwrap.fill(", ".join(map(str, data)), 100)
    # The loader reads the ELF headers in place.
    return f"static const _Alignas(8) unsigned char {name}[] = {{\n{values}\n}};\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=pathlib.Path, required=True)
    parser.add_argument("--sources", type=pathlib.Path, nargs="+", required=True)
    parser.add_argument("--targets", nargs="+", required=True)
    parser.add_argument("--compiler", nargs=argparse.REMAINDER, required=True)
    options = parser.parse_args()

    arrays = []
    entries = []
    for source in options.sources:
        kernel = source.name.partition(".")[0]
        for target in options.targets:
            name = f"{kernel}_{target}".replace("-", "_")
            arrays.append(c_array(name, compile_kernel(options.compiler, source, target)))
            entries.append(f'\t{{ "{kernel}", "{target}", {name}, sizeof({name}) }},')
    table = ["const struct code_object code_objects[] = {", *entries, "\t{ NULL },", "};\n"]
    options.output.write_text("\n".join(['#include "code_objects.h"\n', *arrays, *table]))


if __name__ == "__main__":
    main()
