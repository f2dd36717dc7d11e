"""A machine with nothing on it but chosen files: no checkout, no shell and no other library."""

import dataclasses
import os
import pathlib
import re
import shutil
import subprocess
from typing import Iterable

import pytest

NOBODY = ["--reuid=65534", "--regid=65534", "--clear-groups"]


def skip_without_bwrap() -> None:
    if subprocess.run(["bwrap", "--bind", "/", "/", "true"], capture_output=True).returncode:
        pytest.skip("needs the privilege to make a mount namespace")


def libraries_of(*programs: object) -> set[str]:
    listing = subprocess.check_output(["ldd", *map(str, programs)], text=True)
    return set(re.findall(r"(/\S+) \(0x", listing))


@dataclasses.dataclass
class BareRoot:
    """`files` keep their paths. `trees` are directories, by where they are to be."""

    files: Iterable[str]
    trees: dict[str, pathlib.Path]

    def __call__(self, *command: object) -> subprocess.CompletedProcess[str]:
        skip_without_bwrap()
        setpriv = str(shutil.which("setpriv"))
        options = ["--proc", "/proc", "--dev", "/dev", "--ro-bind", "/sys", "/sys", "--perms",
                   "1777", "--tmpfs", "/tmp", "--chdir", "/tmp", "--clearenv", "--die-with-parent"]
        places = self.trees | {file: pathlib.Path(file)
                               for file in {*self.files, setpriv, *libraries_of(setpriv)}}
        for place, path in places.items():
            # Unless told to make it, bwrap closes the way to a mount to other users.
            options += ["--dir", os.path.dirname(place), "--ro-bind", str(path), place]
        user = [setpriv, *NOBODY] if os.geteuid() == 0 else []
        return subprocess.run(["bwrap", *options, *user, *map(str, command)], capture_output=True,
                              text=True, timeout=300)


def assert_passes(result: subprocess.CompletedProcess[str]) -> None:
    """For `run vector-add`. The queue shows that the program was traced."""
    assert result.returncode == 0, result.stderr
    assert "CREATE_QUEUE" in result.stdout
    assert result.stdout.splitlines()[-1] == "PASS: 100 of 100 elements correct"
