"""How `dev` gets its packages, on a PATH where every tool that acts is a mock."""

import platform
import shutil
import subprocess

import pytest

BUILD_TOOLS = ["cc", "make", "protoc", "protoc-gen-c", "meson", "ninja", "pkg-config", "scdoc",
               "clang-19", "ld.lld-19"]
SETUP = ("meson setup build -Dworkloads=enabled -Dvirtual_gpu=enabled -Ddevices=enabled"
         " -Dman_pages=enabled") + (" -Debpf=enabled" if platform.machine() == "x86_64" else "")


class Machine:
    def __init__(self, root, source):
        self.root = root
        self.path = root / "bin"
        self.path.mkdir()
        self.log = root / "log"
        self.log.touch()
        shutil.copy(source / "dev", root)
        for name in ["cat", "dirname", "env", "readlink"]:
            (self.path / name).symlink_to(shutil.which(name))
        self.script("sudo", 'exec "$@"')

    def script(self, name, body):
        (self.path / name).write_text(f"#!/bin/sh\n{body}\n")
        (self.path / name).chmod(0o755)

    def mock(self, *names, status=0):
        for name in names:
            self.script(name, f'echo "{name} $*" >>"{self.log}"; exit {status}')

    def dev(self, *arguments):
        return subprocess.run([self.root / "dev", *arguments], env={"PATH": str(self.path)},
                              cwd="/", umask=0o077, capture_output=True, text=True)

    def calls(self):
        return self.log.read_text().splitlines()


@pytest.fixture
def machine(tmp_path, source):
    return Machine(tmp_path, source)


def test_installs_only_what_is_missing(machine):
    machine.mock("apt-get", *BUILD_TOOLS[:-2])
    assert machine.dev("build").returncode == 0
    assert machine.calls() == [
        "apt-get -q update",
        "apt-get -q install -y --no-install-recommends clang-19 lld-19",
        SETUP,
        "ninja -C build",
    ]


def test_leaves_apt_alone_when_nothing_is_missing(machine):
    machine.mock("apt-get", *BUILD_TOOLS)
    assert machine.dev("build").returncode == 0
    assert machine.calls() == [SETUP, "ninja -C build"]


@pytest.mark.parametrize("apt", ["absent", "failing"])
def test_names_what_it_cannot_install(machine, apt):
    machine.mock(*BUILD_TOOLS[:-1])
    if apt == "failing":
        machine.mock("apt-get", status=100)
    result = machine.dev("build")
    assert result.returncode == 2
    assert result.stderr.endswith("or their equivalents: lld-19\n")
    assert SETUP not in machine.calls()


def test_builds_in_its_own_directory_for_every_user(machine):
    machine.mock(*BUILD_TOOLS)
    machine.script("ninja", ": >built")
    machine.dev("build")
    assert (machine.root / "built").stat().st_mode & 0o777 == 0o644


@pytest.mark.parametrize("command", ["build", "demo"])
@pytest.mark.parametrize("tool", ["meson", "ninja"])
def test_a_failed_build_fails(machine, command, tool):
    machine.mock(*BUILD_TOOLS)
    machine.mock(tool, status=3)
    assert machine.dev(command).returncode == 3


@pytest.mark.parametrize("arguments", [[], ["biuld"], ["test", "--ful"]], ids=" ".join)
def test_an_unknown_command_gets_the_usage(machine, arguments):
    result = machine.dev(*arguments)
    assert result.returncode == 2
    assert " ".join(arguments) in result.stderr and "Usage:" in result.stderr
