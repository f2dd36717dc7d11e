"""A test that takes `guest` runs on each kernel. All such tests share one boot of it."""

import dataclasses
import functools
import pathlib
import sys
import tempfile

import pytest

import harness
from guest import KERNELS, Guest

# For the kernel headers' structs, and the scenarios of what a program can observe.
for directory in "abi", "preload":
    sys.path.append(str(pathlib.Path(__file__).resolve().parent.parent / directory))


@functools.cache
def run_once(machine, *command):
    return machine.run(*command, cwd=machine.share)


@dataclasses.dataclass
class Visit:
    """One test's use of a guest, from a directory that the host sees too."""

    machine: Guest
    directory: pathlib.Path
    kfdtrace: harness.Kfdtrace

    @property
    def linux(self):
        return self.machine.linux

    def run(self, *command):
        return self.machine.run(*command, cwd=self.directory)

    def run_once(self, *command):
        """For a command that writes no file. Tests share its result."""
        return run_once(self.machine, *command)

    def record(self, *command, options=(), under=()):
        """Traces a command in the guest, with kfdtrace itself run `under` another if asked."""
        path = self.directory / "test.kfdt"
        result = self.run(*under, self.kfdtrace.program, "record", "-o", path, *options, "--",
                          *command)
        assert path.exists(), result.stderr
        return harness.Trace(path, result, self.kfdtrace.jsonl(path))


def pytest_generate_tests(metafunc):
    if "guest" in metafunc.fixturenames:
        only = metafunc.definition.get_closest_marker("linux")
        metafunc.parametrize("guest", only.args if only else KERNELS, indirect=True)


def pytest_configure(config):
    config.addinivalue_line("markers", "linux(version...): run only in these guests")


@pytest.fixture(scope="session")
def boot(tmp_path_factory):
    """Starts a guest, which lasts until the tests end."""
    started = []

    def start(linux, disk=None):
        started.append(Guest(linux, tmp_path_factory.mktemp(f"linux-{linux}-"), disk))
        return started[-1]

    yield start
    for machine in started:
        machine.stop()


@pytest.fixture(scope="session")
def machines(request, boot):
    """The guests that the selected tests need. They boot side by side."""
    needed = {test.callspec.params["guest"] for test in request.session.items
              if "guest" in test.fixturenames}
    return {linux: boot(linux) for linux in needed}


@pytest.fixture
def guest(request, machines, kfdtrace):
    machine = machines[request.param]
    return Visit(machine, pathlib.Path(tempfile.mkdtemp(dir=machine.share)), kfdtrace)


@pytest.fixture(scope="session")
def probe(build):
    return build / "tests/vm/kfd-probe"
