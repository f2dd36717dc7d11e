"""Requests and struct layouts as some header gives them, and the file that keeps them."""

import dataclasses
import pathlib
import re

PUBLISHED = pathlib.Path(__file__).resolve().parent.parent / "data" / "abi-layouts.txt"


def size_of(kind: str) -> int:
    """A kind is a number such as "u4" or "s8", or a struct such as "kfd_event_data/48"."""
    return int(kind.split("/")[1] if "/" in kind else kind[1:])


@dataclasses.dataclass
class Field:
    name: str
    offset: int
    kind: str
    count: int | None = None  # 0 for a flexible array
    names: dict[str, int] = dataclasses.field(default_factory=dict)

    def __str__(self) -> str:
        bounds = "" if self.count is None else f"[{self.count}]"
        names = "".join(f" {name}={value:#x}" for name, value in self.names.items())
        return f"\t{self.offset} {self.name} {self.kind}{bounds}{names}"


@dataclasses.dataclass
class Request:
    code: int
    name: str
    struct: str | None

    @property
    def device(self) -> str:
        return {"K": "kfd", "d": "drm"}[chr(self.code >> 8 & 0xff)]

    @property
    def number(self) -> int:
        return self.code & 0xff

    @property
    def size(self) -> int:
        return self.code >> 16 & 0x3fff

    def __str__(self) -> str:
        return f"request {self.code:#010x} {self.name} {self.struct or '-'}"


@dataclasses.dataclass
class Layouts:
    requests: dict[int, Request] = dataclasses.field(default_factory=dict)
    structs: dict[str, list[Field]] = dataclasses.field(default_factory=dict)

    def sizes_of(self, tag: str) -> list[str]:
        return sorted((key for key in self.structs if key.split("/")[0] == tag), key=size_of)

    def __str__(self) -> str:
        requests = sorted(self.requests.values(), key=lambda it: (it.code & 0xffff, it.size))
        lines = list(map(str, requests))
        for key, fields in sorted(self.structs.items()):
            lines += [f"struct {key}", *map(str, fields)]
        return "\n".join(lines)


def read_published() -> Layouts:
    layouts = Layouts()
    fields: list[Field] = []
    for line in re.findall(r"^[^#\n].*", PUBLISHED.read_text(), re.M):
        match line.split():
            case ["request", code, name, struct]:
                layouts.requests[int(code, 16)] = Request(int(code, 16), name,
                                                          None if struct == "-" else struct)
            case ["struct", key]:
                fields = layouts.structs[key] = []
            case [offset, name, declared, *names]:
                kind, _, count = declared.rstrip("]").partition("[")
                pairs = (pair.split("=") for pair in names)
                fields.append(Field(name, int(offset), kind, int(count) if count else None,
                                    {name: int(value, 16) for name, value in pairs}))
            case _:
                raise ValueError(f"{PUBLISHED}: {line}")
    return layouts
