"""The fuzzers' best inputs, and those that once found a bug, through every command and format."""

import pathlib
import subprocess

import pytest

HERE = pathlib.Path(__file__).parent


@pytest.mark.parametrize("pattern", [
    "corpus/trace-*", "corpus/strace-*", "corpus/tinygrad-*", "corpus/kernel-*", "corpus/thunk-*",
    "corpus/runtime-*", "findings/*"])
def test_replay(build, pattern):
    files = sorted(map(str, HERE.glob(pattern)))
    replayed = subprocess.run([build / "tests/fuzz/replay", *files], capture_output=True, text=True,
                              errors="replace")
    assert replayed.returncode == 0, replayed.stderr
    assert files and replayed.stderr.splitlines() == files
