"""What the tests of the rules share."""

import json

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
