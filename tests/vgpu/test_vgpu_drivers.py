"""--driver, --gpu-model and SMI events."""

import pytest

NEWER = "--driver", "6.12"
PROPERTIES = "/sys/class/kfd/kfd/topology/nodes/1/properties"


@pytest.mark.parametrize("transport", ["inproc", "fuse"], indirect=True)
def test_what_is_new_in_linux_6_12(driver_tests):
    driver_tests("kfd_newer", *NEWER)


@pytest.mark.parametrize("transport", ["fuse"], indirect=True)
def test_smi_events(driver_tests):
    driver_tests("kfd_smi")


def test_an_mi300x_shows_the_sizes_that_a_real_one_does(virtual):
    older, newer = (virtual("cat", PROPERTIES, choices=["--gpu-model", "gfx942", *driver])
                    for driver in [(), NEWER])
    assert "executes kernels only as gfx906" in newer.stderr
    assert "cwsr_size 23203840\nctl_stack_size 12288\n" in newer.stdout
    assert "simd_count 1216\n" in older.stdout and "cwsr_size" not in older.stdout


@pytest.mark.parametrize("driver, model, is_refused", [
    ("6.12", "gfx906", False), ("6.1", "gfx1100", False), ("6.12", "gfx1100", True),
])
def test_only_linux_6_12_refuses_a_save_area_for_another_chip(virtual, build, driver, model,
                                                              is_refused):
    result = virtual(build / "kfdtrace-workload", "vector-add", HSA_OVERRIDE_GFX_VERSION="9.0.6",
                     choices=["--driver", driver, "--gpu-model", model])
    assert ("PASS" in result.stdout, "OUT_OF_RESOURCES" in result.stderr) == (
        not is_refused, is_refused), result.stderr


@pytest.mark.parametrize("option, value", [("--driver", "6.2"), ("--gpu-model", "gfx90")])
def test_an_unknown_choice_is_refused(virtual, option, value):
    result = virtual("true", choices=[option, value])
    assert result.returncode == 125 and f"'{value}': use" in result.stderr
