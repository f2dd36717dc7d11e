"""Runs the workloads' program, or a variant with other kernels, on the virtual GPU."""

import os
import subprocess

import pytest


@pytest.fixture(scope="module")
def only_pocl(request, source):
    """PoCL takes seconds to compile a kernel, so each file of tests keeps a cache across builds."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OCL_ICD_VENDORS", "pocl.icd")
        patch.setenv("POCL_CACHE_DIR", str(source / ".cache/pocl" / request.path.stem))
        yield


@pytest.fixture
def workload(build, preloadable, only_pocl):
    """Keywords go into the environment. The result's verdict is its status and its last line."""
    def run(*arguments, variant=None, **environment):
        program = f"tests/workloads/{variant}-workload" if variant else "kfdtrace-workload"
        command = [build / "kfdtrace-virtual", "--", build / program, *arguments]
        result = subprocess.run(command, env=os.environ | environment, capture_output=True,
                                text=True, timeout=300)
        result.verdict = result.returncode, result.stdout.rstrip().rpartition("\n")[2]
        return result

    return run
