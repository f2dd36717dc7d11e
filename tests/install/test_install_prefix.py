"""What `meson install` gives, after it has been moved."""

import json
import os
import subprocess

import pytest

from bare_root import BareRoot, assert_passes, libraries_of


@pytest.fixture(scope="module")
def prefix(build, tmp_path_factory):
    directory = tmp_path_factory.mktemp("prefix")
    subprocess.run(["meson", "install", "-C", build, "--no-rebuild", "--quiet", "--destdir",
                    directory], check=True, umask=0o022)
    options = json.loads((build / "meson-info/intro-buildoptions.json").read_text())
    configured, = (option["value"] for option in options if option["name"] == "prefix")
    return (directory / configured.lstrip("/")).rename(directory / "moved")


def test_it_runs_elsewhere_through_a_link_and_without_the_checkout(prefix, build, rocr, tmp_path):
    (tmp_path / "trace-it").symlink_to("/opt/elsewhere/bin/kfdtrace")
    tmp_path.chmod(0o755)
    machine = BareRoot(rocr | libraries_of(build / "kfdtrace"),
                       {"/opt/elsewhere": prefix, "/home/links": tmp_path})
    assert_passes(machine("/home/links/trace-it", "run", "vector-add", "--virtual"))


def test_nothing_private_is_where_others_look(prefix):
    assert os.listdir(prefix / "bin") == ["kfdtrace"]
    assert os.listdir(prefix / "include/kfdtrace") == ["marker.h"]
    assert sorted(os.listdir(prefix)) == ["bin", "include", "libexec", "share"]


@pytest.mark.parametrize("compiler", ["cc -std=c99", "cc -std=c2x", "c++ -x c++ -std=c++11"])
def test_the_marker_header_is_found_through_pkg_config(prefix, source, tmp_path, compiler):
    variables = os.environ | {"PKG_CONFIG_PATH": prefix / "share/pkgconfig"}
    flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "kfdtrace"], text=True,
                                    env=variables)
    assert [os.path.normpath(flag) for flag in flags.split()] == [f"-I{prefix}/include"]
    subprocess.run([*compiler.split(), "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror",
                    source / "tests/e2e/marker.c", *flags.split(), "-o", tmp_path / "marker"],
                   check=True)


@pytest.mark.parametrize("library", ["libkfdtrace-preload", "libkfdtrace-vgpu"])
def test_a_preloaded_library_exports_its_list(prefix, source, library):
    exported = subprocess.check_output(["nm", "--dynamic", "--defined-only", "--just-symbols",
                                        prefix / f"libexec/kfdtrace/{library}.so"], text=True)
    listed = (source / f"tests/install/exports/{library}.txt").read_text()
    assert set(exported.split()) == set(listed.split())
