"""One workload as preload, eBPF and strace see it. All three need the fuse transport."""

import re

from diff_report import counts, first
from ebpf.conftest import privilege  # noqa: F401 (a fixture)


def test_sources_are_compared_on_what_both_have(diff, kfdtrace, build, tmp_path):
    workload = build / "kfdtrace-workload", "vector-add"
    preload, ebpf, log = (tmp_path / name for name in ("preload", "ebpf", "strace"))
    for command in (["record", "--virtual", "-o", preload, "--"],
                    ["record", "--virtual", "--backend", "ebpf", "-o", ebpf, "--"],
                    ["virtual", "--transport", "fuse", "--", "strace", "-f", "-o", log]):
        result = kfdtrace(*command, *workload, ASAN_OPTIONS="detect_leaks=0")
        assert result.returncode == 0, result.stderr

    both = diff.assert_same(preload, ebpf)
    assert both["counts"]["same"] > 150 and "arguments" in both["compared"]
    for pair in (preload, log), (log, ebpf):
        report = diff.assert_same(*pair)
        assert report["counts"]["same"] > 150
        assert "errno" in report["compared"] and "arguments" in report["not_compared"]
    assert "arguments" in diff.run(preload, log).stdout

    # A line that another thread split would leave half a call behind.
    whole_call = r"^\d+ +ioctl\(\d+, AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU, \w+\) += 0\n"
    log.write_text(re.sub(whole_call, "", log.read_text(), count=1, flags=re.M))
    report = diff(preload, log)
    assert first(report) == ("removed", "UNMAP_MEMORY_FROM_GPU")
    assert counts(report) == {"removed": 1}
