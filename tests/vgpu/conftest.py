import os
import subprocess

import pytest


@pytest.fixture
def virtual(build, preloadable):
    """Runs a command on the virtual GPU. Keywords in capitals go into its environment."""
    def run(*command, launcher=build / "kfdtrace-virtual", **options):
        variables = {name: str(options.pop(name)) for name in list(options) if name.isupper()}
        return subprocess.run([launcher, "--", *command], env=os.environ | variables, text=True,
                              capture_output=True, timeout=120, **options)

    return run
