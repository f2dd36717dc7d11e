import pytest


@pytest.fixture
def calls(kfdtrace, made):
    """The JSON lines for the calls among some steps."""
    return lambda *steps: [line for line in kfdtrace.jsonl(made(*steps)) if "ret" in line]
