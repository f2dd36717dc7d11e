"""The .deb and the tarball, made from the build under test and run on bare machines."""

import json
import pathlib
import re
import subprocess

import pytest

from bare_root import BareRoot, assert_passes, libraries_of

PRIVATE = "libexec/kfdtrace"


def output_of(*command):
    return subprocess.check_output(command, text=True)


def needed_by(file):
    return set(re.findall(r"NEEDED +(\S+)", output_of("objdump", "-p", file)))


@pytest.fixture(scope="module")
def make(source, build, tmp_path_factory):
    def run(script):
        directory = tmp_path_factory.mktemp(script)
        return pathlib.Path(output_of(source / "tracer/packaging" / script, build, directory)[:-1])
    return run


@pytest.fixture(scope="module")
def deb(make):
    return make("make-deb")


@pytest.fixture(scope="module")
def unpacked(make):
    tarball = make("make-tarball")
    output_of("tar", "-C", tarball.parent, "-xpf", tarball)
    directory, = (path for path in tarball.parent.iterdir() if path.is_dir())
    return directory


def test_the_deb_runs_where_it_installs(deb, build, rocr, tmp_path):
    output_of("dpkg-deb", "--extract", deb, tmp_path)
    machine = BareRoot(rocr | libraries_of(build / "kfdtrace"), {"/unpacked": tmp_path})
    assert_passes(machine("/unpacked/usr/bin/kfdtrace", "run", "vector-add", "--virtual"))
    assert (tmp_path / "usr/share/zsh/vendor-completions/_kfdtrace").exists()


def test_the_deb_depends_on_its_libraries_and_only_recommends_rocr(deb, build):
    def packages(field):
        return set(re.findall(r"(?:^|, )([^ ,\n]+)", output_of("dpkg-deb", "--field", deb, field)))

    owners = output_of("dpkg-query", "--search", *(f"*-gnu/{library}"
                                                   for library in needed_by(build / "kfdtrace")))
    assert packages("Depends") == set(re.findall(r"^([^ :]+):", owners, re.M))
    assert "libhsa-runtime64-1" in packages("Recommends")


@pytest.mark.parametrize("place", ["/opt/kfdtrace", "/home/my tools", "/mnt/job:7/$LIB"])
def test_the_tarball_runs_anywhere_with_only_rocr(unpacked, rocr, place):
    machine = BareRoot(rocr, {place: unpacked})
    assert_passes(machine(f"{place}/bin/kfdtrace", "run", "vector-add", "--virtual"))


def test_without_rocr_it_reads_traces_and_says_what_run_needs(unpacked, source):
    machine = BareRoot(libraries_of("/bin/true", unpacked / PRIVATE / "libkfdtrace-vgpu.so"),
                       {"/k": unpacked, "/data": source / "tests/data"})
    shown = machine("/k/bin/kfdtrace", "show", "/data/format-v1.kfdt")
    assert (shown.returncode, shown.stderr) == (0, "") and "GET_VERSION" in shown.stdout
    run = machine("/k/bin/kfdtrace", "run", "vector-add", "--virtual")
    assert run.returncode == 2 and "Install ROCr, or give --rocm-path" in run.stderr


def test_nothing_bundled_reaches_the_traced_program(unpacked, rocr):
    machine = BareRoot({*rocr, "/bin/cat"}, {"/my tools": unpacked})
    seen = machine("/my tools/bin/kfdtrace", "record", "--virtual", "--", "/bin/cat",
                   "/proc/self/maps", "/proc/self/environ").stdout
    assert set(re.findall(r"/my tools/(\S+)", seen)) == {f"{PRIVATE}/libkfdtrace-preload.so",
                                                         f"{PRIVATE}/libkfdtrace-vgpu.so"}
    assert "LD_PRELOAD=" in seen and "LD_LIBRARY_PATH=" not in seen


def test_rocr_is_not_given_our_libraries(unpacked, rocr):
    def ask_hsa(files):
        listed = BareRoot(files, {"/k": unpacked})("/k/bin/kfdtrace", "devices", "--virtual",
                                                   "--format", "json")
        return json.loads(listed.stdout)["hsa"]

    assert "gfx906" in [agent["name"] for agent in ask_hsa(rocr)["agents"]]
    assert "libelf.so.1" in ask_hsa(file for file in rocr if "libelf" not in file)["error"]


def test_the_oldest_glibc_is_stated(unpacked, source):
    symbols = output_of("nm", "--dynamic", "--undefined-only",
                        *(path for path in (unpacked / PRIVATE).rglob("*") if path.is_file()))
    oldest = f"glibc 2.{max(map(int, re.findall(r'@GLIBC_2.([0-9]+)', symbols)))} or later"
    assert oldest in (unpacked / "README").read_text()
    if "bookworm" in pathlib.Path("/etc/os-release").read_text():
        assert oldest in (source / "docs/install.md").read_text()


def test_each_bundled_library_has_its_licence_and_source(unpacked):
    names = [f"*-gnu/{path.name.removeprefix('kfdtrace-')}"
             for path in (unpacked / PRIVATE / "lib").iterdir()]
    owners = set(re.findall(r"^([^ :]+):", output_of("dpkg-query", "--search", *names), re.M))
    licences = unpacked / "share/doc/kfdtrace/bundled"
    assert len(owners) == len(names) and "libzstd1" in owners
    assert {f"{owner}.copyright" for owner in owners} <= {path.name for path in licences.iterdir()}
    assert "LESSER GENERAL PUBLIC" in (licences / "LGPL-3").read_text()
    assert re.search(r"^    elfutils=\d", (unpacked / "README").read_text(), re.M)
