"""What the tests of the rules share."""

import json
import pathlib
import sys

import pytest


@pytest.fixture
def check(kfdtrace):
    """The findings of a file, leading one first; with a rule's id, only that rule's."""
    def findings(path, rule=None):
        result = kfdtrace("check", "--format", "json", path)
        found = json.loads(result.stdout)["findings"]
        assert result.returncode == any(each["severity"] == "error" for each in found)
        return [each for each in found if rule in (None, each["rule"])]
    return findings


@pytest.fixture
def misuse(kfdtrace, check):
    """The findings of one of misuser.py's programs, which is recorded as misuse.kfdt."""
    def findings(name, wrong, *options):
        program = pathlib.Path(__file__).with_name("misuser.py")
        result = kfdtrace("record", "--virtual", *options, "-o", "misuse.kfdt", "--",
                          sys.executable, "-S", program, name, int(wrong))
        assert result.returncode == 0, result.stderr
        return check("misuse.kfdt")
    return findings
