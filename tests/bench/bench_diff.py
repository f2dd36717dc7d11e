#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""The time and memory that diff takes for two long traces, beside GNU diff on their texts."""

import argparse
import os
import pathlib
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence

# Each is a variant of churn.c, and is compared with its "base".
CASES = {
    "alike": "alike",
    "changed": "ten sizes changed",
    "shuffled": "the sizes shuffled",
    "vram": "no buffer in common",
    "events": "no request in common",
}
PATIENCE_S = 30
# Prints the command's status, and succeeds, as peak-memory demands.
LIMITED = f'timeout {PATIENCE_S} "$@" >/dev/null; echo $?'
TIMED_OUT = 124


def clocks() -> tuple[float, float]:
    """The time that has passed, and the CPU time of the commands so far."""
    times = os.times()
    return time.monotonic(), times.children_user + times.children_system


def measure(build: pathlib.Path, command: Sequence[object], status: int, rounds: int) -> str:
    elapsed, on_cpu, peaks = [], [], []
    for _ in range(rounds):
        start = clocks()
        result = subprocess.run([build / "tests/trace/peak-memory", "/bin/sh", "-c", LIMITED, "sh",
                                 *map(str, command)], capture_output=True, text=True, check=True)
        end = clocks()
        elapsed.append(end[0] - start[0])
        on_cpu.append(end[1] - start[1])
        if int(result.stdout) == TIMED_OUT:
            return f"over {PATIENCE_S} s"
        if int(result.stdout) != status:
            raise SystemExit(f"bench: {' '.join(map(str, command))} exited with "
                             f"{int(result.stdout)}, not {status}:\n{result.stderr}")
        peaks.append(int(result.stderr) * 1024 / 1e6)
    return (f"{statistics.median(elapsed):.2f} s ({statistics.median(on_cpu):.2f} of CPU), "
            f"{max(peaks):.0f} MB")


def make(build: pathlib.Path, directory: str, variant: str,
         calls: int) -> tuple[pathlib.Path, pathlib.Path]:
    """A trace, and its canonical text."""
    trace, text = (pathlib.Path(directory, variant + suffix) for suffix in (".kfdt", ".txt"))
    with trace.open("wb") as output:
        subprocess.run([build / "tests/bench/churn", variant, str(calls)], stdout=output,
                       check=True)
    with text.open("wb") as output:
        subprocess.run([build / "kfdtrace", "show", "--canonical", trace], stdout=output,
                       check=True)
    return trace, text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=lambda name: pathlib.Path(name).resolve())
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--calls", type=int, default=1_000_000, help="in each trace")
    options = parser.parse_args()
    build, rounds = options.build, options.rounds

    print(f"\nTwo traces of {options.calls} calls: the median time of {rounds} rounds, and the "
          f"peak memory\n  {'':24}{'kfdtrace diff':36}GNU diff, given the texts")
    with tempfile.TemporaryDirectory() as directory:
        base_trace, base_text = make(build, directory, "base", options.calls)
        for variant, name in CASES.items():
            trace, text = make(build, directory, variant, options.calls)
            status = int(variant != "alike")
            ours = measure(build, [build / "kfdtrace", "diff", base_trace, trace], status, rounds)
            theirs = measure(build, ["diff", base_text, text], status, rounds)
            print(f"  {name:24}{ours:36}{theirs}", flush=True)
            text.unlink()


if __name__ == "__main__":
    main()
