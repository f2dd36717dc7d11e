import json

import pytest

import harness


@pytest.fixture
def read(kfdtrace):
    """Imports text or bytes through a pipe."""
    def run(log):
        data = log if isinstance(log, bytes) else log.encode()
        shown = kfdtrace("show", "--format", "jsonl", "-", input=data, text=False)
        assert shown.returncode == 0, shown.stderr
        shown.stderr = shown.stderr.decode()
        return harness.Trace(None, shown, [json.loads(line) for line in shown.stdout.splitlines()])

    return run
