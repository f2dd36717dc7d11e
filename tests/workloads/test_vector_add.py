"""vector-add through the real ROCr, on the virtual GPU."""

import os
import re
import subprocess

import pytest

WORKLOAD = "kfdtrace-workload"


@pytest.fixture
def vector_add(build, preloadable):
    def run(*options, program=WORKLOAD, **environment):
        command = [build / "kfdtrace-virtual", "--", build / program, "vector-add", *options]
        return subprocess.run(command, env=os.environ | environment, capture_output=True,
                              text=True, timeout=300)

    return run


def verdict(result):
    return result.returncode, result.stdout.splitlines()[-1]


def agents(result):
    return re.findall(r"^agent \d+: .*", result.stdout, re.M)


def test_the_default_is_100_elements_on_the_gpu(vector_add):
    result = vector_add()
    assert verdict(result) == (0, "PASS: 100 of 100 elements correct")
    assert result.stderr == ""
    gpu = re.search(r"^agent (\d+): GPU .*\(gfx906", result.stdout, re.M)[1]
    assert f"computing on agent {gpu}\n" in result.stdout


@pytest.mark.parametrize("size", [1, 63, 64, 65, 1023, 300_001])
def test_size(vector_add, size):
    assert verdict(vector_add(f"--size={size}")) == (0, f"PASS: {size} of {size} elements correct")


def test_copies_by_the_runtimes_own_kernels(vector_add):
    assert verdict(vector_add(HSA_ENABLE_SDMA="0")) == (0, "PASS: 100 of 100 elements correct")


def test_host_only_lists_the_same_agents(vector_add):
    result = vector_add("--host-only")
    assert verdict(result) == (0, "PASS: 100 of 100 elements correct")
    assert len(agents(result)) == 2 and agents(result) == agents(vector_add())


def test_host_only_does_not_use_the_kernel(vector_add):
    assert vector_add("--host-only", program="tests/workloads/faulty-workload").returncode == 0


def test_the_check_holds_where_floats_stop_counting_by_one(vector_add):
    assert vector_add("--host-only", f"--size={2**24 + 1000}").returncode == 0


def test_a_kernel_that_subtracts_fails(vector_add):
    result = vector_add(program="tests/workloads/faulty-workload")
    assert verdict(result) == (1, "FAIL: c[1] is -1, expected 3; 99 of 100 elements wrong")


def test_a_kernel_that_does_nothing_fails_even_where_the_answer_is_zero(vector_add):
    result = vector_add("--size=1", program="tests/workloads/idle-workload")
    assert verdict(result) == (1, "FAIL: c[0] is -nan, expected 0; 1 of 1 elements wrong")


def test_a_queue_error_ends_the_wait(vector_add):
    result = vector_add(program="tests/workloads/trapping-workload")
    assert result.returncode == 2
    assert re.search(r"^kfdtrace: the dispatch failed .*HSA_STATUS_ERROR_", result.stderr, re.M)


def test_no_visible_gpu(vector_add):
    result = vector_add(ROCR_VISIBLE_DEVICES="-1")
    assert result.returncode == 2
    assert "kfdtrace: the runtime found no GPU" in result.stderr


def test_a_gpu_without_a_code_object_is_told_how_to_add_one(vector_add):
    result = vector_add(HSA_OVERRIDE_GFX_VERSION="9.0.4")
    assert result.returncode == 2
    assert "no code object for gfx904" in result.stderr
    assert "-Dextra_gpu_targets=gfx904" in result.stderr


def test_a_host_only_run_says_when_there_is_no_gpu(vector_add):
    result = vector_add("--host-only", ROCR_VISIBLE_DEVICES="-1")
    assert result.returncode == 0 and "the runtime found no GPU" in result.stderr
