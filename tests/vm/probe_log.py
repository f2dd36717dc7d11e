"""What the probe printed, decoded with the structs of the kernel's headers."""

import errno
import json
from typing import Any, Iterable

from abi_layouts import Field, Request, read_published, size_of
from harness import Line

LAYOUTS = read_published()
REQUESTS = [request for request in LAYOUTS.requests.values() if request.device == "kfd"]

# The probe's arguments for each scenario. A number has it send that request in every bad way.
SCENARIOS = {name: [name] for name in ["plausible", "dispatch", "debugger", "events", "waits",
                                       "signals", "fork", "fds"]}
SCENARIOS["sweep"] = [hex(request.code) for request in REQUESTS]

ERRNO_NAMES = {**errno.errorcode, 524: "ENOTSUPP"}
FOR_EVER = 0xffffffff


def size_in(code: int) -> int:
    return code >> 16 & 0x3fff


def request_of(code: int) -> Request | None:
    """The published request with this number, of this size if there is one."""
    candidates = [request for request in REQUESTS if request.number == code & 0xff]
    candidates.sort(key=lambda request: abs(request.size - size_in(code)))
    return candidates[0] if candidates else None


def fields_of(request: Request | None) -> list[Field]:
    return LAYOUTS.structs[request.struct] if request and request.struct else []


def numbers(fields: Iterable[Field], data: bytes) -> dict[str, int]:
    """Each integer field that lies wholly in the data."""
    return {field.name: int.from_bytes(data[field.offset:end], "little")
            for field in fields if "/" not in field.kind and field.count is None
            and (end := field.offset + size_of(field.kind)) <= len(data)}


def parse(output: str) -> list[Line]:
    calls = [json.loads(line) for line in output.splitlines()]
    for call in calls:
        call["error"] = ERRNO_NAMES[call["errno"]] if call["ret"] == -1 else None
        if call["type"] == "ioctl":
            request = request_of(call["request"])
            call["name"] = request and request.name
            for half in ["in", "out"]:
                data = bytes.fromhex(call[half])[:size_in(call["request"])]
                call[f"fields_{half}"] = numbers(fields_of(request), data)
    return calls


def by_thread(calls: Iterable[Line]) -> dict[int, list[Line]]:
    threads: dict[int, list[Line]] = {}
    for call in calls:
        threads.setdefault(call["tid"], []).append(call)
    return threads


def varying_fields(call: Line, half: str) -> dict[str, str]:
    """The fields that rightly differ from run to run, each with what can be said of it."""
    before, values = call["fields_in"], call[f"fields_{half}"]
    if call["name"] == "GET_CLOCK_COUNTERS":
        return {name: "running" for name in ["cpu_clock_counter", "system_clock_counter"]
                if values.get(name)}
    if call["name"] == "WAIT_EVENTS" and values.get("timeout", 0) < before.get("timeout", 0):
        return {"timeout": "less"} if before["timeout"] != FOR_EVER else {}
    return {"pid": "own"} if values.get("pid") == call["pid"] else {}


def steady(call: Line) -> Line:
    """A call without its ids, addresses and times. Every other byte stays."""
    kept: dict[str, Any] = {key: value for key, value in call.items()
                            if key not in ("pid", "tid", "pointer", "fields_in", "fields_out")}
    if call["type"] == "mmap" and not call["error"]:
        kept["ret"] = "an address"
    for half in ["in", "out"] if call["type"] == "ioctl" else []:
        varying = varying_fields(call, half)
        for field in fields_of(request_of(call["request"])):
            if field.name in varying:
                start, width = 2 * field.offset, 2 * size_of(field.kind)
                kept[half] = (kept[half][:start] + varying[field.name].center(width, "_")
                              + kept[half][start + width:])
    return kept


def answers(output: str) -> list[Line]:
    """The calls of one run, thread after thread, in a form that another run can equal."""
    return [steady(call) for calls in by_thread(parse(output)).values() for call in calls]
