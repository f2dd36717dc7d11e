"""What is on the disk after the kernel dies with two traced programs blocked in a wait."""

import subprocess

import pytest

import probe_log
from guest import GuestDied

# With no periodic writeback or commit, only a sync gets data out of the page cache before the
# panic. One file's sync can take another's data along, so the unsynced one comes last.
SCRIPT = """
    echo 0 >/proc/sys/vm/dirty_writeback_centisecs
    mkdir /run/disk
    mount -o commit=600 /dev/vda /run/disk
    hang() {
        name=$1; shift
        mkfifo /run/$name
        "$kfdtrace" record "$@" -o /run/disk/$name.kfdt -- "$probe" hang >$name.seen 2>/run/$name &
        grep -qx blocked /run/$name
    }
    kfdtrace=$1 probe=$2
    hang synced --sync
    hang unsynced
    until "$kfdtrace" show /run/disk/unsynced.kfdt 2>&1 | grep -q WAIT_EVENTS; do :; done
    echo c >/proc/sysrq-trigger
"""


def e2fs(tool, *arguments):
    return subprocess.run([f"/sbin/{tool}", *map(str, arguments)], capture_output=True, text=True)


@pytest.fixture(scope="module")
def wreck(boot, build, probe, tmp_path_factory):
    """A directory with the probes' output, and the files that the disk kept."""
    disk = tmp_path_factory.mktemp("panic") / "disk"
    e2fs("mkfs.ext4", disk, "16M").check_returncode()
    machine = boot("6.1", disk)
    with pytest.raises(GuestDied, match="Kernel panic - not syncing: sysrq triggered crash"):
        result = machine.run("sh", "-ec", SCRIPT, "sh", build / "kfdtrace", probe,
                             cwd=machine.share)
        pytest.fail(f"the guest lives: {result.stderr}")
    replay = e2fs("e2fsck", "-p", "-E", "journal_only", disk)
    assert "recovering journal" in replay.stdout, replay.stdout + replay.stderr
    e2fs("debugfs", "-R", f'rdump / "{machine.share}"', disk).check_returncode()
    return machine.share


def test_with_sync_the_last_record_is_the_wait(wreck, kfdtrace):
    _, created = probe_log.parse((wreck / "synced.seen").read_text())
    lines = kfdtrace.jsonl(wreck / "synced.kfdt", status=2)
    *_, creation, wait, cut = lines
    assert (creation["name"], creation["ret"]) == ("CREATE_EVENT", 0)
    assert (wait["name"], wait["tid"], wait["ret"]) == ("WAIT_EVENTS", created["tid"], None)
    assert wait["in"]["timeout"] == probe_log.FOR_EVER
    assert [event["event_id"] for event in wait["in"]["events"]] == [
        created["fields_out"]["event_id"]]
    # No record: the reader's remark that the file has no end.
    assert cut["type"] == "damage"


def test_without_sync_the_wait_is_lost(wreck, kfdtrace):
    """Otherwise the test above would prove nothing."""
    assert "never set" in (wreck / "unsynced.seen").read_text()
    assert "WAIT_EVENTS" not in kfdtrace("show", wreck / "unsynced.kfdt").stdout
