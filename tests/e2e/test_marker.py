"""The public header for phase markers."""

import subprocess

import pytest


@pytest.fixture
def marker(build):
    return build / "tests/e2e/marker"


@pytest.mark.parametrize("compiler", [["cc", "-std=c99"], ["c++", "-x", "c++", "-std=c++11"]])
def test_it_is_strict_c_and_cxx_with_nothing_to_link(source, tmp_path, compiler):
    subprocess.run([*compiler, "-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{source}/include",
                    source / "tests/e2e/marker.c", "-o", tmp_path / "marker"], check=True)
    traced = subprocess.run(["strace", "-e", "ioctl", tmp_path / "marker", "one"], text=True,
                            capture_output=True)
    assert traced.stderr == "+++ exited with 0 +++\n"


def test_calls_belong_to_the_phase_that_they_are_made_in(kfdtrace, marker):
    trace = kfdtrace.record(marker, "load", "compute")
    assert trace.result.returncode == 0
    assert [call["phase"] for call in trace.of_type("open")] == ["load", "compute", None]
    rules = [line for line in kfdtrace.text(trace.path).splitlines() if line.startswith("──")]
    assert [rule.split(" ─")[0] for rule in rules] == ["── load", "── compute", "── end of phase"]
    assert " 2 calls, " in rules[0]


def test_a_long_name_is_cut(kfdtrace, marker):
    assert kfdtrace.record(marker, "x" * 1000).of_type("phase")[0]["name"] == "x" * 255


def test_a_name_cannot_drive_the_terminal(kfdtrace, marker):
    trace = kfdtrace.record(marker, "a\x1b[2J\nb")
    assert trace.of_type("phase")[0]["name"] == "a\x1b[2J\nb"
    assert r"── a\x1b[2J\x0ab ─" in kfdtrace.text(trace.path)
