#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""What tracing adds to a call, beside its peers; and what a call takes on disk."""

import argparse
import dataclasses
import os
import pathlib
import re
import statistics
import subprocess
import tempfile
from collections.abc import Sequence

HERE = pathlib.Path(__file__).resolve().parent
CASES = {
    "small": "a small struct on the stack",
    "heap": "ALLOC, MAP and WAIT_EVENTS, with arrays on the heap",
    "threads": "the small struct, from 4 threads at once",
    "other": "an ioctl on an unrelated fd",
}
CALLS = 300_000
MIX_STEPS = 10_000


@dataclasses.dataclass
class Method:
    name: str
    prefix: Sequence[object]
    slowness: int = 1  # it gets this many times fewer calls
    pinned: bool = False


def methods(build: pathlib.Path) -> list[Method]:
    return [
        Method("untraced", []),
        Method("preload", [build / "kfdtrace", "record", "--"]),
        Method("fprintf shim", ["env", f"LD_PRELOAD={build}/tests/bench/libfprintf_shim.so"]),
        # Unpinned, strace varies tenfold. This is its best case.
        Method("strace", ["strace", "-f", "-o", "strace.log"], slowness=100, pinned=True),
    ]


def run(command: Sequence[object]) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as directory:
        result = subprocess.run(list(map(str, command)), cwd=directory, capture_output=True,
                                text=True)
    if result.returncode:
        raise SystemExit(f"bench: {' '.join(map(str, command))} failed:\n{result.stderr}")
    return result


def time_a_call(build: pathlib.Path, method: Method, case: str, calls: int) -> float:
    count = calls // method.slowness // 12 * 12
    pin = ["taskset", "-c", min(os.sched_getaffinity(0))] if method.pinned else []
    result = run([*pin, HERE / "null_kfd.sh", *method.prefix, build / "tests/bench/calls", case,
                  count])
    is_on_kfd = case not in ("other", "paired")
    if method.name == "preload" and is_on_kfd and f"traced {count} " not in result.stderr:
        raise SystemExit(f"bench: the trace lacks some of {count} calls:\n{result.stderr}")
    return float(result.stdout)


def spread(samples: list[float]) -> str:
    low, median, high = statistics.quantiles(samples, n=4, method="inclusive")
    return f"{median:8.0f}  {f'({low:.0f} to {high:.0f})':18}"


def report_case(build: pathlib.Path, case: str, rounds: int, calls: int) -> None:
    times: dict[str, list[float]] = {method.name: [] for method in methods(build)}
    for _ in range(rounds):
        for method in methods(build):
            times[method.name].append(time_a_call(build, method, case, calls))

    untraced = times.pop("untraced")
    added = {name: [traced - plain for traced, plain in zip(samples, untraced)]
             for name, samples in times.items()}
    print(f"\n{CASES[case]}\n  {'untraced takes':18}{spread(untraced)}".rstrip())
    for name, samples in added.items():
        line = f"  {name + ' adds':18}{spread(samples)}"
        if name != "strace" and case != "other" and statistics.median(samples) > 0:
            ratio = statistics.median(added["strace"]) / statistics.median(samples)
            line += f"{ratio:4.0f} times less than strace"
        print(line.rstrip(), flush=True)
    if case == "other":
        paired = [time_a_call(build, methods(build)[1], "paired", calls) for _ in range(rounds)]
        print(f"  {'preload, paired':18}{spread(paired)}beside libc's ioctl in one process")


def bytes_a_call(build: pathlib.Path, steps: int) -> tuple[float, int]:
    """Of ROCr's own calls on the virtual GPU, header and all."""
    with tempfile.TemporaryDirectory() as directory:
        trace = pathlib.Path(directory, "mix.kfdt")
        run([build / "kfdtrace", "record", "--virtual", "-o", trace, "--",
             build / "tests/bench/runtime_mix", steps])
        totals = run([build / "kfdtrace", "show", trace]).stdout.rpartition("\n\n")[2]
        calls = sum(map(int, re.findall(r"(\d+) (?:KFD ioctl|DRM ioctl|other call)", totals)))
        return trace.stat().st_size / calls, calls


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=lambda name: pathlib.Path(name).resolve())
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument("--calls", type=int, default=CALLS, help="in each round")
    parser.add_argument("--steps", type=int, default=MIX_STEPS, help="of the mix on disk")
    parser.add_argument("--case", choices=CASES, action="append")
    options = parser.parse_args()
    if options.rounds < 2:
        parser.error("a spread needs at least 2 rounds")

    print(f"Nanoseconds a call: the median (and quartiles) of {options.rounds} interleaved rounds")
    for case in options.case or CASES:
        report_case(options.build, case, options.rounds, options.calls)
    size, calls = bytes_a_call(options.build, options.steps)
    print(f"\nROCr allocating, copying and freeing: {size:.1f} bytes a call on disk, over {calls}")


if __name__ == "__main__":
    main()
