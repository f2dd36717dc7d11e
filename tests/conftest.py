"""What every pytest file shares: the build under test, and TAP output for Meson."""

import os
import pathlib

import pytest

SOURCE = pathlib.Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def source():
    return SOURCE


@pytest.fixture(scope="session")
def build():
    return pathlib.Path(os.environ.get("KFDTRACE_BUILD", SOURCE / "build")).resolve()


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


def pytest_configure(config):
    if config.getoption("--tap"):
        config.pluginmanager.register(TapReporter())
