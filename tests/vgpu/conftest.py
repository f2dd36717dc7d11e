import os
import subprocess

import pytest


@pytest.fixture
def transport(request):
    """inproc, unless the test is parametrized."""
    name = getattr(request, "param", "inproc")
    if name == "fuse" and not os.access("/dev/fuse", os.R_OK | os.W_OK):
        pytest.skip("needs access to /dev/fuse")
    return name


@pytest.fixture
def virtual(build, preloadable, transport):
    """Runs a command on the virtual GPU. Keywords in capitals go into its environment."""
    def run(*command, launcher=build / "kfdtrace-virtual", gpus=1, **options):
        variables = {name: str(options.pop(name)) for name in list(options) if name.isupper()}
        machine = [launcher, "--transport", transport, f"--gpus={gpus}"]
        return subprocess.run([*machine, "--", *command], env=os.environ | variables, text=True,
                              capture_output=True, timeout=120, **options)

    return run
