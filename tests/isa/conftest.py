import pytest

from isa_machine import Machine


@pytest.fixture(scope="session")
def probe(build):
    return build / "tests/isa/isa-probe"


@pytest.fixture(scope="module")
def machine(probe):
    running = Machine(probe)
    yield running
    running.close()
