"""Asks clang what the kernel's and libdrm's headers define.

As a program it prints them in the form of tests/data/abi-layouts.txt:
    python3 abi_header.py [-IDIRECTORY...] HEADER...
"""

import dataclasses
import math
import pathlib
import re
import subprocess
import sys
import tempfile

from abi_layouts import Field, Layouts, Request
from abi_meanings import BUFFER_STRUCTS, CONSTANTS, DRM_REQUESTS, EXCEPTION_CODES, RENAMED, SHIFTED

SCALARS = {"char": "s1", "unsigned char": "u1", "short": "s2", "unsigned short": "u2",
           "int": "s4", "unsigned int": "u4", "long": "s8", "unsigned long": "u8",
           "long long": "s8", "unsigned long long": "u8"}
RECORD = re.compile(r"^ +0 \| (?:struct|union) (.*)\n((?:.*\n)*?) +\| \[sizeof=(\d+)", re.M)
MEMBER = re.compile(r"^ +(\d+) \|   (\S.*?)((?:\[\d*\])*) (\w*)$", re.M)


def clang(source: str, *options: str) -> str:
    return subprocess.run(["clang-19", *options, "-xc", "-"], input=source, text=True,
                          stdout=subprocess.PIPE, check=True).stdout


def record_id(spelling: str) -> str:
    """A record's tag, or for one without a tag its place in the header."""
    places = re.findall(r" at (\S+:\d+:\d+)\)", spelling)
    return str(places[-1] if places else spelling.split()[-1])


@dataclasses.dataclass
class Reader:
    records: dict[str, tuple[str, str]]
    layouts: Layouts

    def add_struct(self, record: str, name: str) -> str:
        key = f"{name}/{self.records[record][1]}"
        self.layouts.structs[key] = self.members(record, name)
        return key

    def members(self, record: str, owner: str) -> list[Field]:
        fields = []
        for offset, spelling, bounds, name in MEMBER.findall(self.records[record][0]):
            inner = record_id(spelling)
            if not name:
                fields += [dataclasses.replace(field, offset=field.offset + int(offset))
                           for field in self.members(inner, owner)]
                continue
            if spelling.endswith("*"):
                kind = "u8"
            elif spelling.startswith(("struct", "union")):
                kind = self.add_struct(inner, f"{owner}.{name}" if ":" in inner else inner)
            else:
                kind = "u4" if spelling.startswith("enum") else SCALARS[spelling]
            lengths = [int(length or 0) for length in re.findall(r"\[(\d*)\]", bounds)]
            fields.append(Field(name, int(offset), kind, math.prod(lengths) if lengths else None))
        return fields


def evaluate(source: str, options: list[str], names: list[str]) -> dict[str, int]:
    prints = "".join(f'printf("%llu\\n", sizeof({name}) > 4 ? (unsigned long long)({name})'
                     f" : (unsigned)({name}));\n" for name in names)
    with tempfile.TemporaryDirectory() as directory:
        program = pathlib.Path(directory, "constants")
        clang(f"{source}#include <stdio.h>\nint main(void) {{\n{prints}}}\n", *options,
              "-o", str(program))
        output = subprocess.run([program], stdout=subprocess.PIPE, check=True).stdout
    return dict(zip(names, map(int, output.split())))


def family(pattern: str, values: dict[str, int]) -> dict[str, int]:
    return {RENAMED.get(found[1], found[1]): value << SHIFTED.get(name, 0)
            for name, value in values.items() if (found := re.fullmatch(pattern, name))}


def read_headers(headers: list[str], options: list[str]) -> Layouts:
    """Gives every request, the structs that they use, and the constants of their fields."""
    source = "".join(f"#include <{header}>\n" for header in ["stdint.h", "fcntl.h", *headers])
    dump = clang(source, *options, "-fsyntax-only", "-Xclang", "-fdump-record-layouts-complete",
                 "-Xclang", "-fdump-record-layouts-canonical")
    text = clang(source, *options, "-E", "-dD", "-P")
    reader = Reader({record_id(name): (body, size) for name, body, size in RECORD.findall(dump)},
                    Layouts())
    macros = dict(re.findall(r"^#define (\w+) (.+)$", text, re.M))
    enumerators = [name for body in re.findall(r"\benum\s+\w*\s*\{(.*?)\}", text, re.S)
                   for name in re.findall(r"(?:^|,)\s*(\w+)", body)]

    requests = [name for name in macros if name.startswith("AMDKFD_IOC_")]
    requests += [f"DRM_IOCTL_{name}" for name in DRM_REQUESTS if f"DRM_IOCTL_{name}" in macros]
    constants = [name for name in [*macros, *enumerators]
                 if any(re.fullmatch(pattern, name) for pattern in CONSTANTS.values())]
    values = evaluate(source, options, requests + constants)

    for macro in requests:
        tag = re.search(r"(?:struct|union) (\w+)", macros[macro])
        struct = reader.add_struct(tag[1], tag[1]) if tag else None
        code = values[macro]
        reader.layouts.requests[code] = Request(code, macro.split("_", 2)[2], struct)
    for name in sorted(BUFFER_STRUCTS & reader.records.keys()):
        reader.add_struct(name, name)
    for key, fields in reader.layouts.structs.items():
        for field in fields:
            if field.name in ("exception_mask", "exception_status"):
                codes = family(EXCEPTION_CODES, values)
                field.names = {name: 1 << code - 1 for name, code in codes.items() if code}
            else:
                field.names = family(CONSTANTS.get(f"{key.split('/')[0]}.{field.name}", ""), values)
    return reader.layouts


if __name__ == "__main__":
    print(read_headers([word for word in sys.argv[1:] if word[0] != "-"],
                       [word for word in sys.argv[1:] if word[0] == "-"]))
