"""What is particular to --api opencl: on PoCL, and on platforms that a mock lists."""

import functools
import re

import pytest

NO_KFD = "this device makes no KFD calls"


@pytest.fixture
def memset(workload):
    return functools.partial(workload, "memset", "--api=opencl")


@pytest.fixture
def mocked(memset, build):
    """The mock has no function that would launch anything."""
    def run(platforms, options):
        return memset(*options.split(), MOCK_PLATFORMS=platforms,
                      LD_LIBRARY_PATH=str(build / "tests/workloads"))

    return run


def test_pocl_says_that_it_makes_no_kfd_calls_and_makes_none(kfdtrace, only_pocl):
    trace = kfdtrace.trace("run", "memset", "--virtual", "--api=opencl")
    assert trace.result.returncode == 0 and NO_KFD in trace.result.stderr
    assert not trace.ioctls()
    assert "clEnqueueMapBuffer" in trace.result.stdout


@pytest.mark.parametrize("options", [[], ["--host-only"]])
def test_hardware_refuses_pocl(memset, options):
    result = memset("--hardware", *options)
    assert result.returncode == 2 and "computing" not in result.stdout
    assert f"{NO_KFD}, so --hardware refuses it" in result.stderr


@pytest.mark.parametrize("name, function", [("memset", "clEnqueueMapBuffer"),
                                            ("vector-add", "clEnqueueReadBuffer")])
def test_how_the_result_comes_back(kfdtrace, only_pocl, name, function):
    text = kfdtrace("run", name, "--virtual", "--api=opencl").stdout
    assert re.findall(r"clEnqueue(?:Map|Read)Buffer", text) == [function]


def test_a_build_failure_prints_the_log(memset):
    result = memset(variant="mismatched")
    assert result.returncode == 2
    assert "clBuildProgram failed with status -11: CL_BUILD_PROGRAM_FAILURE" in result.stderr
    assert "workitem_id" in result.stderr.partition("the build log says:")[2]


def test_no_platform(memset, tmp_path):
    result = memset(OCL_ICD_VENDORS=str(tmp_path))
    assert result.returncode == 2 and "OpenCL has no platform" in result.stderr


def test_host_only_lists_everything_and_launches_nothing(mocked):
    result = mocked("oCG,o,aG", "--host-only")
    assert result.stdout.splitlines()[1:] == [
        "platform 0: Other (Another maker)", "  device 0: CPU Processor", "  device 1: GPU Card",
        "platform 1: Other (Another maker)", "  no devices",
        "platform 2: ROCm (Advanced Micro Devices, Inc.)", "  device 0: GPU Card",
        "computing on the CPU", "PASS: 512 of 512 elements correct"]


@pytest.mark.parametrize("platforms, options, platform, device, is_amd_gpu", [
    ("oCG,aCGG", "", 1, 1, True),
    ("oCG,aCGG", "--hardware", 1, 1, True),
    ("oCG,aCGG", "--gpu=1", 1, 2, True),
    ("oCG,aCGG", "--platform=0", 0, 1, False),
    ("oCG,aCGG", "--platform=OTH --device=0", 0, 0, False),
    ("oCG,aCGG", "--platform=rocm --device=proc", 1, 0, False),
    ("oC,oG", "", 1, 0, False),
    ("oCC", "", 0, 0, False),
    ("a,oC", "--platform=1", 1, 0, False),
])
def test_choice(mocked, platforms, options, platform, device, is_amd_gpu):
    result = mocked(platforms, options)
    assert result.verdict == (2, f"computing on platform {platform}, device {device}")
    assert "has no function clCreateContext" in result.stderr
    assert (NO_KFD not in result.stderr) == is_amd_gpu


@pytest.mark.parametrize("platforms, options, message", [
    ("a,oC", "", "AMD's OpenCL platform found no GPU"),
    ("oG", "--hardware", "--hardware refuses it"),
    ("oG,aG", "--gpu=1", "there is no --gpu 1: OpenCL found 1 of AMD's"),
    ("oG", "--platform=1", "no OpenCL platform matches --platform '1'"),
    ("oG", "--device=fpga", "no OpenCL device matches --device 'fpga'"),
    ("o,aG", "--platform=0", "the OpenCL platform has no device"),
])
def test_no_choice(mocked, platforms, options, message):
    result = mocked(platforms, options)
    assert result.returncode == 2 and message in result.stderr
    assert "computing" not in result.stdout
