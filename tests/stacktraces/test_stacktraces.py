"""--stacks, against what the program says of itself."""

import struct
import subprocess

import pytest

import kfdt
from synthetic import get_version

STACK = 22


@pytest.fixture
def callers(kfdtrace, build):
    def record(*options):
        trace = kfdtrace.trace("record", "--virtual", *options, "--",
                               build / "tests/stacktraces/callers")
        assert trace.result.returncode == 0
        return trace, dict(line.split() for line in trace.result.stdout.splitlines())
    return record


def frames(call):
    """The program's own; a sanitizer adds some."""
    return [(frame["function"], frame["source"].split("/")[-1]) for frame in call["stack"]
            if frame["module"].endswith("/callers") and frame["source"]]


def test_failures_by_default(kfdtrace, callers):
    trace, lines = callers("--stacks")
    failure, = [line for line in trace.lines if "stack" in line]
    assert failure["name"] == "DESTROY_QUEUE"
    assert frames(failure) == [("kfd::destroy(int)", f"callers.c:{lines['destroy']}"),
                               ("main", f"callers.c:{lines['main']}")]
    assert not [frame for frame in failure["stack"] if "libkfdtrace-preload" in frame["module"]]
    assert (f"kfd::destroy (callers.c:{lines['destroy']}) ← main (callers.c:{lines['main']})"
            in " ".join(kfdtrace.text(trace.path).split()))


def test_chosen_calls(callers):
    trace, lines = callers("--stacks", "get_version,open", "--stacks=GET_CLOCK_COUNTERS")
    opened, shallow, deep, handled = [line for line in trace.lines if "stack" in line]
    assert opened["type"] == "open" and "stack_cut" not in shallow
    assert frames(shallow)[0] == ("ask_version", f"callers.c:{lines['ask_version']}")
    assert deep["stack_cut"] and {name for name, _ in frames(deep)} == {"ask_version"}
    assert [name for name, _ in frames(handled)] == ["ask_in_handler", "main"]

    frame = next(frame for frame in shallow["stack"] if frame["function"] == "ask_version")
    place = subprocess.run(["addr2line", "-e", frame["module"], frame["address"]],
                           capture_output=True, text=True).stdout
    assert f"callers.c:{lines['ask_version']}" in place


def test_none_unless_asked(callers):
    assert not [line for line in callers()[0].lines if "stack" in line]


@pytest.mark.parametrize("options, cause", [(["--stacks", "CREATE_QUEU"], "not 'CREATE_QUEU'"),
                                            (["--stacks", "--backend", "ebpf"], "cannot go with")])
def test_refusals(kfdtrace, options, cause):
    result = kfdtrace("record", *options, "--", "true")
    assert result.returncode == 125 and cause in result.stderr


def test_names_stay_text_and_short(kfdtrace, made):
    doubling = b"_Z1f1aIiiE" + b"".join(b"S_IS%s_S%s_E" % (digit, digit)
                                        for digit in (bytes([byte]) for byte in
                                                      b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
    path = made(kfdt.Record(STACK, [
        kfdt.Part(kfdt.ARGS, struct.pack("<3Q", 1, 2, 3)), kfdt.Part(kfdt.TEXT, b"/a\x1b[2J\0"),
        kfdt.Part(kfdt.TEXT, b"evil\n\x1b[31m\0" + doubling + b"\0", key=1)]), get_version())
    shown = kfdtrace.text(path, "-v")
    assert "evil" in shown and "\x1b" not in shown and doubling.decode() in shown
    call, = [line for line in kfdtrace.jsonl(path) if "stack" in line]
    assert call["stack"][2] == {"function": None, "source": None, "module": None, "address": "0x3"}
