"""kfdtrace-workload's command line. Nothing here has a GPU."""

import os
import subprocess

import pytest

BAD_SIZES = ["0", "-1", "+1", " 1", "", "ten", "10k", "1.5", "0x10", str(2**32), str(2**64 + 1)]
BAD_COMMAND_LINES = [
    ([], "no workload given; choose from: vector-add"),
    (["vector-sub"], "unknown workload 'vector-sub'; choose from: vector-add"),
    (["vector-add", "100"], "unexpected argument '100'"),
    (["vector-add", "--api", "cuda"], "unknown API 'cuda'; choose from: hsa"),
    (["vector-add", "--fast"], "'--fast'"),
    (["vector-add", "--size"], "'--size' requires an argument"),
    *[(["vector-add", "--size", size], f"1 to 4294967295, not '{size}'") for size in BAD_SIZES],
]


@pytest.fixture
def workload(build):
    def run(*arguments, stdout=subprocess.PIPE):
        return subprocess.run([build / "kfdtrace-workload", *arguments], stdout=stdout,
                              stderr=subprocess.PIPE, text=True, timeout=60)

    return run


@pytest.mark.parametrize("arguments, cause", BAD_COMMAND_LINES,
                         ids=[" ".join(arguments) for arguments, _ in BAD_COMMAND_LINES])
def test_bad_options_are_named_and_nothing_runs(workload, arguments, cause):
    for result in workload(*arguments), workload("--check-options", *arguments):
        assert (result.returncode, result.stdout) == (2, "")
        [message] = result.stderr.splitlines()
        assert message.startswith("kfdtrace: ") and cause in message


@pytest.mark.parametrize("arguments", [
    "vector-add",
    "vector-add --api hsa --host-only --size 1",
    "--size=4294967295 vector-add",
])
def test_checking_good_options_does_nothing(workload, arguments):
    result = workload("--check-options", *arguments.split())
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def test_help_lists_the_choices(workload):
    result = workload("--help")
    assert result.returncode == 0
    assert {"vector-add", "memset", "dgemm", "--api"} <= set(result.stdout.split())


def test_lost_output_is_trouble(workload):
    with open("/dev/full", "w") as full:
        result = workload("--help", stdout=full)
    assert (result.returncode, result.stderr) == (2, "kfdtrace: cannot write to standard output\n")


@pytest.mark.skipif(os.path.exists("/dev/kfd"), reason="this machine has the KFD driver")
@pytest.mark.parametrize("mode", ["--api=hsa", "--host-only"])
def test_without_the_driver_the_failing_call_is_named(workload, mode):
    result = workload("vector-add", mode)
    assert result.returncode == 2
    assert "kfdtrace: hsa_init failed with status 0x1008: HSA_STATUS_ERROR_OUT_OF" in result.stderr
    assert "/dev/kfd" in result.stderr
    assert "PASS" not in result.stdout
