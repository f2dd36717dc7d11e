import os
import pathlib
import signal
import subprocess
import sys
import time

import pytest

PUPPET = pathlib.Path(__file__).with_name("puppet.py")


class Recording:
    """puppet.py under `kfdtrace record`, in a process group of their own."""

    def __init__(self, kfdtrace, options, prefix=(), **popen):
        self.kfdtrace = kfdtrace
        self.path = kfdtrace.directory / "trace.kfdt"
        self.messages = kfdtrace.directory / "stderr"
        log = {"KFDTRACE_VIRTUAL_LOG": str(kfdtrace.directory / "device.log")}
        with self.messages.open("w") as stderr:
            self.collector = subprocess.Popen(
                [*prefix, kfdtrace.program, "record", "--virtual", *options, "--", sys.executable,
                 PUPPET], cwd=kfdtrace.directory, env=os.environ | log, text=True, stderr=stderr,
                stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True, **popen)
        self.pid = self.ask("getpid")

    def tell(self, *words):
        print(*words, file=self.collector.stdin, flush=True)

    def answer(self):
        answer = self.collector.stdout.readline().strip()
        assert answer, self.stderr
        return None if answer == "None" else int(answer)

    def ask(self, *words):
        self.tell(*words)
        return self.answer()

    def finish(self):
        """Ends the puppet's input, and returns the recorder's exit status."""
        self.collector.stdin.close()
        return self.collector.wait(120)

    def until(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline, self.stderr
            time.sleep(0.01)

    def lines(self, status=0):
        return self.kfdtrace.jsonl(self.path, status)

    @property
    def stderr(self):
        return self.messages.read_text()


@pytest.fixture
def start(kfdtrace):
    started = []

    def start(*options, **popen):
        started.append(Recording(kfdtrace, options, **popen))
        return started[-1]

    yield start
    for recording in started:
        if recording.collector.poll() is None:
            os.killpg(recording.collector.pid, signal.SIGKILL)
            recording.collector.wait()


@pytest.fixture
def numbers():
    """The numbers that the puppet gave to the calls in a trace."""
    return lambda lines: [line["in"]["gpu_id"] for line in lines
                          if line.get("name") == "GET_CLOCK_COUNTERS"]


@pytest.fixture(scope="session")
def namespaces():
    if subprocess.run(["unshare", "--map-root-user", "--mount", "true"]).returncode:
        pytest.skip("needs user and mount namespaces")
