"""Checks the JSON of `kfdtrace compare` against counts made from the two traces that it kept."""

import collections
from typing import Any

import harness

Line = harness.Line
CALLS = "ioctl", "open", "close", "dup", "fcntl", "mmap", "munmap"


def amounts(items: list[tuple[str, int]]) -> dict[str, Line]:
    return {name: {"count": sum(other == name for other, _ in items),
                   "bytes": sum(size for other, size in items if other == name)}
            for name, _ in items}


def assert_counts(activity: Line, calls: list[Line]) -> None:
    def key(call: Line) -> tuple[Any, ...]:
        if call["type"] != "ioctl":
            return None, None, call["type"]
        return call["device"], int(call["request"], 16) & 0xff, call["name"]

    def made(name: str) -> list[Line]:
        return [call for call in calls if call.get("name") == name and call["ret"] == 0]

    for field, chosen in [("calls", calls),
                          ("failed", [call for call in calls if call["errno"]]),
                          ("expected", [call for call in calls if call["expected"]]),
                          ("unfinished", [call for call in calls if call["ret"] is None])]:
        assert collections.Counter(map(key, chosen)) == {
            (request["device"], request["number"], request["name"]): request[field]
            for request in activity["requests"] if request[field]}, field
    devices = collections.Counter(key(call)[0] for call in calls)
    assert [activity[name] for name in ("kfd_ioctls", "drm_ioctls", "other_calls")] == \
        [devices["kfd"], devices["drm"], devices[None]]

    sizes = "ring_size", "eop_buffer_size", "ctx_save_restore_size"
    assert activity["queues"] == amounts([
        (call["in"]["queue_type_name"], sum(call["in"][size] for size in sizes))
        for call in made("CREATE_QUEUE")])
    buffers = [(call["in"]["flags_names"][0], call["in"]["size"])
               for call in made("ALLOC_MEMORY_OF_GPU")]
    ranges = {call["object"]: call["in"]["size"] for call in reversed(made("SVM"))}
    assert activity["memory"] == amounts(buffers + [("SVM", size) for size in ranges.values()])
    assert activity["events"] == len(made("CREATE_EVENT"))
    assert activity["doorbell_mappings"]["count"] == sum(
        call["type"] == "mmap" and any(role["role"] == "doorbell" for role in call.get("roles", []))
        for call in calls)


def assert_agrees_with_traces(report: Line, kfdtrace: harness.Kfdtrace, name: str) -> None:
    for place in "host", "device":
        lines = kfdtrace.jsonl(f"{name}.{place}.kfdt")
        calls = [line for line in lines if line["type"] in CALLS]
        assert_counts(report[place], calls)
        names = [line["name"] for line in lines if line["type"] == "phase" and line["name"]]
        phases = report[place]["phases"]
        assert [phase["name"] for phase in phases if phase["name"]] == list(dict.fromkeys(names))
        assert {call["phase"] for call in calls} <= {phase["name"] for phase in phases}
        for phase in phases:
            assert_counts(phase, [call for call in calls if call["phase"] == phase["name"]])


def calls_of(activity: Line, name: str) -> int:
    return sum(request["calls"] for request in activity["requests"] if request["name"] == name)
