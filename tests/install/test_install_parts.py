"""A build on a laptop that has no ROCr, libbpf, clang, FUSE, libdrm or OpenCL."""

import glob
import json
import os
import subprocess

import pytest

import bare_root
import harness

ABSENT_HEADERS = ["/usr/include/CL", "/usr/include/bpf", "/usr/include/fuse3", "/usr/include/hsa",
                  "/usr/include/libdrm", "/opt/rocm"]
ABSENT_FILES = ["/usr/include/xf86drm.h", *glob.glob("/usr/lib/*/pkgconfig/libbpf.pc"),
                *glob.glob("/usr/lib/*/pkgconfig/fuse3.pc"),
                *glob.glob("/usr/lib/*/pkgconfig/libdrm.pc")]


def on_laptop(*command):
    bare_root.skip_without_bwrap()
    options = ["--dev-bind", "/", "/", "--die-with-parent"]
    for path in filter(os.path.exists, ABSENT_HEADERS + ABSENT_FILES):
        options += ["--tmpfs", path] if os.path.isdir(path) else ["--ro-bind", "/dev/null", path]
    return subprocess.run(["bwrap", *options, *command], text=True, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT)


def configure(source, directory, *options):
    # With CC set, Meson leaves out ccache, which has nothing to give a directory that is new.
    return on_laptop("env", "CC=cc", "meson", "setup", directory, source,
                     "-Dkernel_compiler=absent-clang", *options)


@pytest.fixture(scope="module")
def readers(source, tmp_path_factory):
    directory = tmp_path_factory.mktemp("readers")
    configured = configure(source, directory, "-Dbuildtype=plain", "-Dc_args=-pipe")
    assert configured.returncode == 0, configured.stdout
    built = on_laptop("ninja", "-C", directory, "-j2")
    assert built.returncode == 0, built.stdout
    return harness.Kfdtrace(directory / "kfdtrace", directory)


def test_it_reads_a_trace_as_the_whole_build_does(readers, kfdtrace):
    path = kfdtrace.trace("run", "vector-add", "--virtual").path
    assert "CREATE_QUEUE" in readers.text(path) == kfdtrace.text(path)


def test_it_records(readers, kfdtrace, build, tmp_path):
    kfdtrace("virtual", readers.program, "record", "-o", "t.kfdt", build / "kfdtrace-workload",
             "vector-add", check=True)
    assert "CREATE_QUEUE" in kfdtrace.text(tmp_path / "t.kfdt")


@pytest.mark.parametrize("command, status, words", [
    ("run vector-add", 2, "without the workloads"),
    ("compare dgemm", 2, "-Dworkloads=enabled"),
    ("virtual -- true", 125, "without the virtual GPU"),
    ("record --virtual -- true", 125, "-Dvirtual_gpu=enabled"),
    ("doctor --virtual", 2, "without the virtual GPU"),
    ("record --backend ebpf -- true", 125, "the eBPF backend"),
])
def test_a_command_says_that_its_part_was_left_out(readers, command, status, words):
    result = readers(*command.split())
    assert (result.returncode, result.stdout) == (status, "")
    assert words in result.stderr and result.stderr.count("\n") == 1


def test_devices_says_what_it_cannot_ask(readers):
    listing = json.loads(readers("devices", "--format", "json").stdout)
    assert all("-Ddevices=enabled" in listing[layer]["error"] for layer in ["hsa", "opencl"])


@pytest.mark.parametrize("option, cause", [("virtual_gpu", "fuse3"), ("tests", "every optional")])
def test_a_part_that_is_asked_for_is_not_left_out(source, tmp_path, option, cause):
    result = configure(source, tmp_path, f"-D{option}=enabled")
    assert result.returncode == 1 and cause in result.stdout.partition("ERROR")[2]
