"""The built-in workloads on AMD's own runtimes. Each checks every element of its result."""

import json

import pytest

import compared

# Each odd size is m, n and k once, and each transpose comes once.
DGEMMS = ["dgemm --size 1x63x65 --transpose NN", "dgemm --size 63x65x1023 --transpose NT",
          "dgemm --size 65x1023x1 --transpose TN", "dgemm --size 1023x1x63 --transpose TT"]
WORKLOADS = ["vector-add --size 1", "vector-add --size 1023", "memset --size 63",
             "memset --size 65", "dgemm", *DGEMMS]


@pytest.mark.parametrize("workload", WORKLOADS)
def test_hsa(stack, workload):
    assert stack.run(*workload.split(), "--api", "hsa").ioctls("CREATE_QUEUE")


@pytest.mark.parametrize("workload", WORKLOADS)
def test_opencl(debian13, workload):
    trace = debian13.run(*workload.split(), "--api", "opencl")
    debian13.assert_loaded(trace, "libamdocl64")
    assert trace.ioctls("CREATE_QUEUE")


def test_only_a_device_run_of_opencl_creates_queues(debian13):
    on_host = debian13.trace("run", "memset", "--api", "opencl", "--host-only")
    on_device = debian13.run("memset", "--api", "opencl")
    assert on_device.ioctls("CREATE_QUEUE") and not on_host.ioctls("CREATE_QUEUE")
    assert len(on_device.ioctls()) > 2 * len(on_host.ioctls())


def test_compare_through_opencl_has_the_counts_of_its_two_traces(debian13, kfdtrace):
    report = json.loads(debian13(kfdtrace.program, "compare", "vector-add", "--api", "opencl",
                                 "--virtual", "--format", "json", "-o", "both").stdout)
    compared.assert_agrees_with_traces(report, kfdtrace, "both")
    assert compared.calls_of(report["host"], "CREATE_QUEUE") == 0 < report["host"]["kfd_ioctls"]
    assert compared.calls_of(report["device"], "CREATE_QUEUE") > 0


@pytest.mark.parametrize("workload", ["dgemm", "dgemm --preset rocblas-sample", *DGEMMS[2:]])
def test_rocblas(debian13, workload):
    """Each transpose only once, since rocBLAS takes seconds to load its kernels."""
    trace = debian13.run(*workload.split(), "--api", "rocblas")
    debian13.assert_loaded(trace, "librocblas", "libamdhip64")
    assert trace.ioctls("CREATE_QUEUE")
