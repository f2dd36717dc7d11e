"""Every workload on every API and every AMD GPU of this machine, traced.

    meson test -C build --suite hardware --verbose

Inside `kfdtrace virtual`, this rehearses on the virtual GPU.
"""

import itertools
import os
import pathlib
import re

import pytest

AMD = 0x1002
GPU_CLASSES = 0x03, 0x12  # display controller, processing accelerator
IS_REHEARSAL = "KFDTRACE_VIRTUAL" in os.environ
RUN = ["run"] if IS_REHEARSAL else ["run", "--hardware"]

# Each is the line of a --host-only run that lists one of AMD's GPUs.
GPU_LINES = {"hsa": r"^agent \d+: GPU", "opencl": r"^  device \d+: GPU gfx",
             "rocblas": r"^device \d+: GPU"}
NOT_INSTALLED = r"cannot find lib(OpenCL|rocblas)|OpenCL has no platform|device makes no KFD calls"

VECTOR_CASES = ["", *[f"--size {size}" for size in [1, 63, 65, 1023]], "--size 10000001 --repeat 3"]
DGEMM_CASES = ["", "--preset rocblas-sample --repeat 5",
               *[f"--size {size} --transpose {transpose}" for transpose in ["NN", "NT", "TN", "TT"]
                 for size in ["1", "63x65x1023", "1023x63x65"]]]


def has_amd_gpu():
    """Whatever state its driver is in, so that a broken driver fails."""
    def read(device, name):
        return int((device / name).read_text(), 16)

    return any(read(device, "vendor") == AMD and read(device, "class") >> 16 in GPU_CLASSES
               for device in pathlib.Path("/sys/bus/pci/devices").glob("*"))


pytestmark = pytest.mark.skipif(not IS_REHEARSAL and not has_amd_gpu(),
                                reason="this machine has no AMD GPU")


@pytest.fixture
def host_only(kfdtrace, api):
    trace = kfdtrace.trace(*RUN, "dgemm", "--api", api, "--host-only")
    if re.search(NOT_INSTALLED, trace.result.stderr):
        pytest.skip(f"ROCm's {api} is not installed")
    assert trace.result.returncode == 0, trace.result.stderr
    return trace


@pytest.mark.parametrize("api", GPU_LINES)
def test_the_host_only_run_creates_no_queue(host_only):
    assert bool(host_only.header["virtual"]) == IS_REHEARSAL
    assert host_only.ioctls("ACQUIRE_VM") and not host_only.ioctls("CREATE_QUEUE")


@pytest.mark.parametrize("api, name", [
    *itertools.product(["hsa", "opencl"], ["vector-add", "memset", "dgemm"]), ("rocblas", "dgemm")])
def test_workload(kfdtrace, host_only, api, name):
    gpus = re.findall(GPU_LINES[api], host_only.result.stdout, re.M)
    assert gpus, host_only.result.stderr
    without_kernels = set()  # rocBLAS has none for many integrated GPUs
    cases = DGEMM_CASES if name == "dgemm" else VECTOR_CASES
    for gpu, case in itertools.product(range(len(gpus)), cases):
        trace = kfdtrace.trace(*RUN, name, *case.split(), "--api", api, "--gpu", gpu,
                               "--timeout", 120)
        if re.search(r"Cannot read .*TensileLibrary", trace.result.stderr):
            without_kernels.add(gpu)
            continue
        verdict = trace.result.stdout.splitlines()[-1]
        assert (trace.result.returncode, verdict[:4]) == (0, "PASS"), (
            f"--gpu {gpu} {case}: {verdict}\n{trace.result.stderr}")
        assert any(call["ret"] == 0 for call in trace.ioctls("CREATE_QUEUE"))
        assert not trace.of_type("lost")
    if without_kernels:
        pytest.skip(f"rocBLAS has no kernels for --gpu {sorted(without_kernels)}; the rest passed")
