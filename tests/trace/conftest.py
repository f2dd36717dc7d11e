import pytest

import kfdt
import synthetic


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


@pytest.fixture
def calls(kfdtrace, made):
    """The JSON lines for the calls among some steps."""
    return lambda *steps: [line for line in kfdtrace.jsonl(made(*steps)) if "ret" in line]
