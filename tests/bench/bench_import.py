#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""How fast the commands read a long strace log, beside zstd unpacking the same text."""

import argparse
import itertools
import pathlib
import random
import subprocess
import tempfile
from collections.abc import Iterator

import timing

# Whether the log has the calls on memory that ROCr makes around its ioctls.
LOGS = {"only KFD ioctls": False, "all of ROCr's calls": True}
PID, RUNTIME_THREAD = 48213, 48220
ANONYMOUS = "MAP_PRIVATE|MAP_ANONYMOUS"

# A thread, the line up to the call's duration, and whether it has one.
Line = tuple[int, str, bool]


def ioctl(request: str) -> Line:
    return PID, f"ioctl(3, AMDKFD_IOC_{request}, 0x7ffd9d6212b0) = 0", True


def memory_calls(*calls: str) -> Iterator[Line]:
    return ((PID, call, True) for call in calls)


def step(rng: random.Random, has_memory_calls: bool) -> Iterator[Line]:
    """What strace shows of half a step of runtime_mix.c: one buffer is replaced."""
    address = 0x7fcc00000000 + (rng.randrange(4096) << 24)
    size = 4096 * rng.randint(1, 1 << rng.randrange(12))
    yield from map(ioctl, ["UNMAP_MEMORY_FROM_GPU", "FREE_MEMORY_OF_GPU"])
    if has_memory_calls:
        yield from memory_calls(
            f"mbind({address:#x}, {size}, MPOL_DEFAULT, NULL, 0, 0) = 0",
            f"munmap({address:#x}, {size}) = 0",
            f"mmap(NULL, {size + 8192}, PROT_NONE, {ANONYMOUS}|MAP_NORESERVE, -1, 0) = "
            f"{address - 4096:#x}",
            f"munmap({address - 4096:#x}, 4096) = 0",
            f"munmap({address + size:#x}, 4096) = 0",
            f"mmap({address:#x}, {size}, PROT_READ|PROT_WRITE, {ANONYMOUS}|MAP_FIXED, -1, 0) = "
            f"{address:#x}",
            "get_mempolicy(NULL, NULL, 0, NULL, 0) = 0",
            f"madvise({address:#x}, {size}, MADV_DONTFORK) = 0")
    yield from map(ioctl, ["ALLOC_MEMORY_OF_GPU", "MAP_MEMORY_TO_GPU"])
    if rng.randrange(2):
        yield ioctl("WAIT_EVENTS")
    if rng.randrange(16) == 0:
        yield RUNTIME_THREAD, "ioctl(3, AMDKFD_IOC_WAIT_EVENTS, 0x7fcc1bffe <unfinished ...>", False
        yield ioctl("SET_EVENT")
        yield RUNTIME_THREAD, "<... ioctl resumed>)  = 0", True


def write_log(path: pathlib.Path, size: int, has_memory_calls: bool) -> None:
    """As `strace -f -tt -T -o FILE` writes it."""
    rng, now_us = random.Random(1), 0
    opening = [(PID, 'openat(AT_FDCWD, "/dev/kfd", O_RDWR|O_CLOEXEC) = 3', True)]
    steps = (step(rng, has_memory_calls) for _ in itertools.count())
    with path.open("w") as log:
        for tid, call, is_timed in itertools.chain(opening, itertools.chain.from_iterable(steps)):
            took_us, seconds = 4 + rng.getrandbits(7), now_us // 10**6
            size -= log.write(
                f"{tid} {seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}."
                f"{now_us % 10**6:06} {call}" + (f" <0.{took_us:06}>\n" if is_timed else "\n"))
            now_us += took_us + 12
            if size <= 0:
                return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=lambda name: pathlib.Path(name).resolve())
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--bytes", type=int, default=200_000_000, help="in each log")
    options = parser.parse_args()
    build, size, rounds = options.build, options.bytes, options.rounds

    print(f"\nstrace logs of {size / 1e6:g} MB: the median speed of {rounds} rounds, and the peak "
          "memory")
    with tempfile.TemporaryDirectory() as directory:
        log = pathlib.Path(directory, "long.strace")
        packed = pathlib.Path(directory, "long.zst")
        for name, has_memory_calls in LOGS.items():
            write_log(log, size, has_memory_calls)
            subprocess.run(["zstd", "-qf", log, "-o", packed], check=True)
            print(name)
            for label, command in timing.readers(build, log, packed).items():
                cost = timing.measure(build, command, rounds)
                print(f"  {label:10}{size / 1e6 / cost.seconds:.0f} MB/s "
                      f"({size / 1e6 / cost.cpu_seconds:.0f} of CPU), {cost.megabytes:.0f} MB",
                      flush=True)


if __name__ == "__main__":
    main()
