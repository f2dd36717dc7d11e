"""What every pytest file shares: the build under test, and TAP output for Meson."""

import io
import os
import pathlib
import re
import subprocess

import pytest

import harness
import kfdt
import synthetic

SOURCE = pathlib.Path(__file__).resolve().parent.parent
BUILD = pathlib.Path(os.environ.get("KFDTRACE_BUILD", SOURCE / "build")).resolve()


@pytest.fixture(scope="session")
def source():
    return SOURCE


@pytest.fixture(scope="session")
def build():
    return BUILD


def find_sanitizer():
    libraries = subprocess.run(["ldd", BUILD / "kfdtrace"], capture_output=True, text=True).stdout
    found = re.search(r"libasan\S* => (\S+)", libraries)
    return found and found[1]


@pytest.fixture(scope="session")
def sanitizer():
    """The path of AddressSanitizer's library if the build uses it; otherwise None."""
    return find_sanitizer()


@pytest.fixture(scope="session")
def preloadable(sanitizer):
    """A sanitized library can only be preloaded behind the sanitizer's own."""
    with pytest.MonkeyPatch.context() as patch:
        if sanitizer:
            patch.setenv("LD_PRELOAD", sanitizer)
            # Other people's programs leak, so only those with a file of options are checked.
            patch.setenv("ASAN_OPTIONS", "detect_leaks=0:verify_asan_link_order=0:"
                         f"include_if_exists='{SOURCE}/tests/tools/asan/%b.options'")
        yield


@pytest.fixture
def kfdtrace(preloadable, tmp_path):
    return harness.Kfdtrace(BUILD / "kfdtrace", tmp_path)


@pytest.fixture
def save(tmp_path):
    def write(data):
        path = tmp_path / "made.kfdt"
        path.write_bytes(data)
        return path
    return write


@pytest.fixture
def made(save):
    """The path of a whole trace of some steps."""
    return lambda *steps: save(kfdt.write(synthetic.trace(*steps)))


class TapReporter:
    def __init__(self):
        self.count = 0

    def report(self, report):
        self.count += 1
        line = f"{self.count} {report.nodeid.replace('#', '')}"
        if report.failed:
            print("not ok", line)
            for text in report.longreprtext.splitlines():
                print("#", text)
        elif report.skipped:
            print("ok", line, "# SKIP", report.longrepr[2])
        else:
            print("ok", line)

    def pytest_runtest_logreport(self, report):
        if report.when == "call" or not report.passed:
            self.report(report)

    def pytest_collectreport(self, report):
        if not report.passed:
            self.report(report)

    def pytest_sessionfinish(self):
        print(f"1..{self.count}")


def pytest_addoption(parser):
    parser.addoption("--tap", action="store_true", help="print results as TAP")


def pytest_collection_modifyitems(config, items):
    costly = [item for item in items if item.get_closest_marker("unsanitized")]
    if costly and find_sanitizer():
        config.hook.pytest_deselected(items=costly)
        items[:] = [item for item in items if item not in costly]


@pytest.hookimpl(trylast=True)
def pytest_configure(config):
    config.addinivalue_line("markers", "unsanitized: costly, and other tests run the same code")
    if config.getoption("--tap"):
        # Explaining a failed assert needs the terminal's reporter, so it is only silenced.
        terminal = config.pluginmanager.unregister(name="terminalreporter")
        config.pluginmanager.register(type(terminal)(config, io.StringIO()), "terminalreporter")
        config.pluginmanager.register(TapReporter())
