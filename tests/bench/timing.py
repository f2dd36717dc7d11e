# SPDX-License-Identifier: MIT
"""The time and memory that a command takes, with its output thrown away."""

import dataclasses
import os
import pathlib
import statistics
import subprocess
import time
from collections.abc import Sequence


@dataclasses.dataclass
class Cost:
    """The medians of the rounds' times, and their highest peak of memory."""

    seconds: float
    cpu_seconds: float
    megabytes: float


def measure(build: pathlib.Path, command: Sequence[object], rounds: int) -> Cost:
    elapsed, on_cpu, peaks = [], [], []
    for _ in range(rounds):
        start = time.monotonic()
        with subprocess.Popen([build / "tests/trace/peak-memory", *map(str, command)],
                              stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
            assert process.stderr
            said = process.stderr.read().decode()
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"bench: {' '.join(map(str, command))} failed:\n{said}")
        elapsed.append(time.monotonic() - start)
        on_cpu.append(usage.ru_utime + usage.ru_stime)
        peaks.append(int(said.split()[-1]) * 1024 / 1e6)
    return Cost(statistics.median(elapsed), statistics.median(on_cpu), max(peaks))


def readers(build: pathlib.Path, path: pathlib.Path,
            packed: pathlib.Path) -> dict[str, list[object]]:
    """The commands that read `path`, and last their peer, which only unpacks the same data."""
    commands: dict[str, list[object]] = {
        name: [build / "kfdtrace", name, path] for name in ("summary", "check", "show")}
    return commands | {"zstd -d": ["/usr/bin/env", "zstd", "-dc", packed]}
