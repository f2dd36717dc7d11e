"""What a program can observe is the same traced and untraced, on the real driver too."""

import pytest

from preload_scenarios import SCENARIOS

# These open /dev/kfd, exec, and open it again. Linux 6.12 can then oops in kfd_process_wq_release,
# if it has not yet taken away the first program's directory in sysfs.
REOPEN_AFTER_EXEC = {"exec_with_a_thread_in_a_call", "child_outlives_its_parent", "seccomp_refuses",
                     "seccomp_kills"}


@pytest.mark.linux("6.12")
@pytest.mark.parametrize("scenario", [it for it in SCENARIOS if it.name not in REOPEN_AFTER_EXEC],
                         ids=lambda scenario: scenario.name)
def test_scenario(guest, build, scenario):
    command = scenario.command(build)
    untraced = guest.run(*command)
    # The guest's shell says this, not the program.
    untraced.stderr = untraced.stderr.replace("Segmentation fault\n", "")
    scenario.check(untraced, guest.record(*command))
