"""Runs the commands of each page in order, in one directory, on the virtual GPU."""

import functools
import re
import shlex
import shutil
import subprocess

import pytest

import harness
import pages
from ebpf.conftest import require_privilege

# A page can run nothing else, so one that forgets to mark `apt` or `ssh` fails and does no harm.
TOOLS = ["cat", "cp", "grep", "head", "jq", "lsmod", "mkfifo", "mpirun", "rocminfo", "sh", "strace"]
PROGRAMS = ["kfdtrace", "kfdtrace-workload", "tests/docs/endless", "tests/vgpu/hsa_faults"]
SUDO = """#!/bin/sh
[ "$1" = -E ] && shift
[ "$1" = kfdtrace ] && SUDO_USER=root exec "$@"
"""
APP = '#!/bin/sh\nexec ${APP:-kfdtrace-workload vector-add}\n'
TRACES = {"app.kfdt": {}, "good.kfdt": {}, "bad.kfdt": {"HSA_ENABLE_SDMA": "0"}}
DEADLINE = re.compile(r"(?<=--timeout )\d+|(?<=--duration )\d+")


class Reader:
    """Someone with kfdtrace on their PATH, a program, and three traces of it."""

    def __init__(self, build, source, home):
        self.kfdtrace, self.files, tools = build / "kfdtrace", home / "files", home / "bin"
        self.files.mkdir()
        tools.mkdir()
        for tool in TOOLS:
            if shutil.which(tool):
                (tools / tool).symlink_to(shutil.which(tool))
        for program in map(build.joinpath, PROGRAMS):
            (tools / program.name).symlink_to(program)
        for path, script in (tools / "sudo", SUDO), (self.files / "app", APP):
            path.write_text(script)
            path.chmod(0o755)
        self.environment = harness.mpi_variables() | {
            "PATH": str(tools), "HOME": str(home), "SOURCE": str(source)}
        for name, variables in TRACES.items():
            subprocess.run([self.kfdtrace, "record", "--virtual", "-o", name, "--", "./app"],
                           cwd=self.files, env=self.environment | variables, check=True,
                           capture_output=True)
        self.title = subprocess.check_output([self.kfdtrace, "summary", self.files / "app.kfdt"],
                                             text=True).partition("\n")[0]

    def run(self, command, script, directory):
        assert "--all" not in script, "--all would trace this whole machine"
        transport = "fuse" if command.needs_root else "inproc"
        launcher = [] if re.search(r"\bvirtual\b", script) else [
            self.kfdtrace, "virtual", "--transport", transport, *command.on, "--"]
        return subprocess.run([*launcher, "sh", "-ec", f"{command.given}\n{script}"],
                              cwd=directory, env=self.environment, stdin=subprocess.DEVNULL,
                              capture_output=True, text=True)

    def complaint(self, command, directory, patience=1):
        """What is wrong with a command, or None."""
        script = DEADLINE.sub(lambda seconds: str(int(seconds[0]) * patience), command.script)
        result = self.run(command, script, directory)
        output = result.stdout + result.stderr
        missing = pages.misquoted(command.quoted, output) if command.output_of in self.title else []
        if result.returncode == command.status and not missing:
            return None
        return "\n".join([f"{command.place}: {script}exited with {result.returncode}",
                          *(f"and did not print: {line}" for line in missing), output[-6000:]])

    def follow(self, commands, directory):
        """The first complaint. A busy machine can miss a page's deadline, so that is lengthened."""
        has_deadline = any(DEADLINE.search(command.script) for command in commands)
        for patience in (1, 4, 16) if has_deadline else (1,):
            here = shutil.copytree(self.files, directory / str(patience))
            complaint = next(filter(None, (self.complaint(command, here, patience)
                                           for command in commands)), None)
            if not complaint:
                break
        return complaint


@pytest.fixture(scope="module")
def reader(build, source, tmp_path_factory):
    return Reader(build, source, tmp_path_factory.mktemp("reader"))


def runnable(page, needs_root):
    return [command for command in pages.commands(page)
            if not command.not_run and command.needs_root == needs_root]


@pytest.mark.parametrize("page", [page for page in pages.PAGES if runnable(page, False)])
def test_commands_do_what_the_page_says(reader, page, tmp_path):
    complaint = reader.follow(runnable(page, False), tmp_path)
    assert not complaint, complaint


@pytest.mark.parametrize("page", [page for page in pages.PAGES if runnable(page, True)])
def test_commands_that_need_root_do_what_the_page_says(reader, page, tmp_path):
    require_privilege()
    complaint = reader.follow(runnable(page, True), tmp_path)
    assert not complaint, complaint


@pytest.mark.parametrize("text, complaint", [
    ("    $ kfdtrace decode 0x80084b01\n    GET_VERSION\n", None),
    ("    $ kfdtrace decode 0x80084b01\n    CREATE_QUEUE\n", "did not print: CREATE_QUEUE"),
    ("```sh\nkfdtrace show none.kfdt\ntrue\n```\n", "exited with 2"),
    ("<!-- exit status: 2 -->\n\n    kfdtrace show none.kfdt\n", None),
    ("```sh\nuname\n```\n", "exited with 127")])
def test_a_page_that_is_wrong_is_noticed(reader, tmp_path, text, complaint):
    (tmp_path / "page.md").write_text(text)
    command, = pages.commands(str(tmp_path / "page.md"))
    found = reader.follow([command], tmp_path)
    assert complaint in found if complaint else not found


@functools.cache
def options_of(kfdtrace, command):
    """Those in its help, or None if there is no such command."""
    result = subprocess.run([kfdtrace, "help", command], capture_output=True, text=True)
    return None if result.returncode else {*re.findall(r"(?<![\w-])--?[a-z][\w-]*", result.stdout)}


def unknown_words(kfdtrace, script):
    for line in re.findall(r"(?:^|(?<=[\s/]))(?=kfdtrace ([a-z][^|;#\n]*))",
                           script.replace("\\\n", " ")):
        command, *words = shlex.split(line.split(" -- ")[0])
        known = options_of(kfdtrace, command)
        yield from [command] if known is None else (
            word for word in words if re.match(r"--?\w", word) and word.split("=")[0] not in known)


def test_what_is_not_run_names_real_commands_and_options(build):
    wrong = "a | kfdtrace show -v --none; kfdtrace nothing"
    assert [*unknown_words(build / "kfdtrace", wrong)] == ["--none", "nothing"]
    assert [(page, word) for page in pages.PAGES
            for script in [*pages.inline_code(page),
                           *(command.script for command in pages.commands(page) if command.not_run)]
            for word in unknown_words(build / "kfdtrace", script)] == []
