"""The last line of `./dev test`, from logs that Meson itself writes."""

import json
import subprocess
import sys

import pytest

# name: (protocol, shell script, passed, failed, skipped)
PROGRAMS = {
    "passes": ("tap", "echo 1..2; echo ok 1 - a; echo ok 2 - b", 2, 0, 0),
    "mixed": ("tap", "echo ok 1; echo not ok 2; echo ok 3 '# SKIP x'; echo 1..3; exit 1", 1, 1, 1),
    "comment": ("tap", "echo 1..1; echo ok 1; echo '# not ok 2'", 1, 0, 0),
    "crashes": ("tap", "echo 1..2; echo ok 1; kill -KILL $$", 1, 1, 0),
    "fails_then_crashes": ("tap", "echo 1..3; echo not ok 1; kill -KILL $$", 0, 2, 0),
    "leaks_at_exit": ("tap", "echo 1..1; echo ok 1; exit 1", 1, 1, 0),
    "hangs": ("tap", "exec sleep 60", 0, 1, 0),
    "ends_early": ("tap", "echo ok 1", 1, 1, 0),
    "silent": ("tap", "true", 0, 1, 0),
    "skips_all": ("tap", "echo '1..0 # SKIP no GPU'", 0, 0, 1),
    "exit_0": ("exitcode", "true", 1, 0, 0),
    "exit_1": ("exitcode", "false", 0, 1, 0),
    "exit_77": ("exitcode", "exit 77", 0, 0, 1),
}


@pytest.fixture(scope="module")
def log_lines(tmp_path_factory):
    project = tmp_path_factory.mktemp("project")
    lines = ["project('sample')"]
    for name, (protocol, script, *_) in PROGRAMS.items():
        (project / name).write_text(f"#!/bin/sh\n{script}\n")
        timeout = 1 if name == "hangs" else 60
        lines.append(f"test('{name}', find_program('{name}'), protocol: '{protocol}', "
                     f"timeout: {timeout})")
    (project / "meson.build").write_text("\n".join(lines))
    subprocess.run(["meson", "setup", "build"], cwd=project, check=True, capture_output=True)
    subprocess.run(["meson", "test", "-C", "build"], cwd=project, capture_output=True)
    log = (project / "build/meson-logs/testlog.json").read_text()
    return {json.loads(line)["name"]: line for line in log.splitlines()}


@pytest.fixture
def count(source):
    def run(*arguments):
        command = [sys.executable, source / "tests/tools/count_results.py", *arguments]
        result = subprocess.run(command, capture_output=True, text=True)
        return result.stdout.splitlines()[-1], result.returncode

    return run


@pytest.mark.parametrize("name", PROGRAMS)
def test_counts_a_program(name, log_lines, count, tmp_path):
    passed, failed, skipped = PROGRAMS[name][2:]
    (tmp_path / "log").write_text(log_lines[name])
    line = f"{passed} passed, {failed} failed, {skipped} skipped"
    assert count(tmp_path / "log") == (line, 1 if failed else 0)


def test_adds_logs_and_failed_steps(log_lines, count, tmp_path):
    log = tmp_path / "log"
    log.write_text(log_lines["passes"])
    assert count("--failed", "lint", log, log) == ("4 passed, 1 failed, 0 skipped", 1)


def test_a_missing_log_is_a_failure(count, tmp_path):
    assert count(tmp_path / "absent") == ("0 passed, 1 failed, 0 skipped", 1)


@pytest.mark.parametrize("text, passed, failed", [
    ("ok 1 a\nok 2 b\n1..2\n", 2, 0),
    ("ok 1 a\nnot ok 2 b\n# ok 3\n1..2\n", 1, 1),
    ("ok 1 a\n", 1, 1),
    ("1..0\n", 0, 1),
    ("", 0, 1),
], ids=["passes", "mixed", "ends_early", "no_tests", "silent"])
def test_counts_a_tap_file(text, passed, failed, count, tmp_path):
    (tmp_path / "log.tap").write_text(text)
    assert count(tmp_path / "log.tap") == (f"{passed} passed, {failed} failed, 0 skipped", failed)
