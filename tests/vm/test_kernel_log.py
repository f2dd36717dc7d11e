"""The kernel's log, read as a program runs. The lines are made up, and written only in a guest."""

import pytest

SCRIPT = r"""
    for line in 'usb 1-1: new device' 'kfdtrace-worklo[7]: segfault at 0' 'amdgpu: a\\b\tc\033[2J'
    do
        printf "<6>$line\n" >/dev/kmsg
    done
"""


@pytest.mark.linux("6.1")
def test_the_drivers_new_lines_are_on_the_timeline(guest):
    trace = guest.record("sh", "-ec", SCRIPT,
                         under=["sh", "-ec", 'echo "<6>amdgpu: old" >/dev/kmsg; exec "$@"', "sh"])
    assert trace.result.returncode == 0, trace.result.stderr
    assert trace.header["driver_events_missing"] == {"smi": "there is no GPU", "kernel_log": None}
    # An earlier test's process can still be leaving the driver, which may say so.
    (line,) = (line for line in trace.of_type("log")
               if any(word in line["message"] for word in ["usb", "segfault", ": old", "[2J"]))
    assert (line["source"], line["message"]) == ("kernel", "amdgpu: a\\b\tc\033[2J")
    assert 0 <= line["time_ns"] <= trace.lines[-1]["time_ns"]
