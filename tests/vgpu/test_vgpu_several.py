"""A machine with several GPUs."""

import re
import resource
import signal

import pytest

pytestmark = pytest.mark.parametrize("transport", ["inproc", "fuse"], indirect=True)

NODES = "/sys/class/kfd/kfd/topology/nodes"


def test_each_gpu_has_its_own_identity(virtual):
    """A child must find the same machine even if it is not passed the settings."""
    script = f"ls /dev/dri; cat {NODES}/[1-9]/gpu_id {NODES}/[1-9]/properties"
    text = virtual("env", "-u", "KFDTRACE_VIRTUAL", "sh", "-c", script, gpus=8).stdout
    assert re.findall(r"renderD(\d+)", text) == [str(minor) for minor in range(128, 136)]
    for name in "", "drm_render_minor ", "location_id ", "unique_id ", "simd_id_base ":
        assert len(set(re.findall(rf"^{name}\d+$", text, re.M))) == 8, name


def test_every_node_has_one_link_to_each_other(virtual):
    text = virtual("sh", "-c", f"cat {NODES}/*/*_links/*/properties", gpus=3).stdout
    links = sorted(re.findall(r"node_from (\d)\nnode_to (\d)", text))
    assert links == [(start, end) for start in "0123" for end in "0123" if start != end]


@pytest.mark.parametrize("count", [2, 8])
def test_data_passes_from_gpu_to_gpu(virtual, build, count):
    result = virtual(build / "tests/vgpu/hsa_peers", gpus=count)
    assert (result.returncode, result.stderr) == (0, "")
    assert f"passed through {count} GPUs" in result.stdout


def test_a_gpu_cannot_reach_memory_that_only_its_peer_maps(virtual, build):
    result = virtual(build / "tests/vgpu/hsa_peers", "forbidden", gpus=2,
                     preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0)))
    assert result.returncode == -signal.SIGABRT
    assert "Memory access fault by GPU" in result.stderr
