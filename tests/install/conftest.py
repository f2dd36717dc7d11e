import shutil

import pytest

import bare_root


@pytest.fixture(scope="session")
def rocr():
    """ROCr and the libraries that it needs."""
    return bare_root.libraries_of(shutil.which("rocminfo"))
