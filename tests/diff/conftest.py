import pathlib
import sys

import pytest

sys.path.append(str(pathlib.Path(__file__).resolve().parent.parent / "abi"))
pytest.register_assert_rewrite("diff_report")

import diff_report  # noqa: E402 (needs the path)


@pytest.fixture
def diff(kfdtrace):
    return diff_report.Differ(kfdtrace)
