"""`doctor` on the real driver, which has no GPU here."""

import json

from guest import KERNELS

# The build may be where only root can go, so the program is opened before the user changes.
AS_NOBODY = ('exec setpriv --reuid=65534 --regid=65534 --clear-groups env -i /proc/self/fd/3'
             ' doctor --format json --timeout 200 3<"$0"')


def findings_of(result):
    assert result.returncode == 1, result.stderr
    verdict = json.loads(result.stdout)
    return verdict, {finding["id"]: finding for check in verdict["checks"]
                     for finding in check["findings"]}


def test_doctor_finds_a_working_driver_with_no_gpu(guest):
    """With no PATH it looks for no Python wheels, which takes long on the guest's file system."""
    verdict, findings = findings_of(guest.run("env", "-i", guest.kfdtrace.program, "doctor",
                                              "--format", "json", "--timeout", 200))
    checks = {check["check"]: check for check in verdict["checks"]}
    assert list(findings) == ["no-amd-gpu"] and checks["gpu-nodes"]["status"] == "error"
    assert checks["kfd-device"]["status"] == checks["firmware"]["status"] == "ok"
    release, module, abi = checks["driver"]["facts"]
    assert release.startswith(f"Linux {guest.linux}.") and "in-tree" in module
    assert abi == f"KFD ABI {KERNELS[guest.linux].kfd_version}"


def test_doctor_tells_a_user_why_the_device_is_closed_to_them(guest):
    """With no udev, the device is root's alone."""
    verdict, findings = findings_of(guest.run("sh", "-c", AS_NOBODY, guest.kfdtrace.program))
    assert list(findings) == ["device-mode", "no-amd-gpu", "log-unread"]
    assert verdict["checks"][0]["facts"] == [
        "/dev/kfd does not open (EACCES); mode 0600, gid 0; our gids: 65534"]
