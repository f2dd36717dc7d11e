"""The virtual GPU answers as Linux 6.1 does, wherever no GPU is needed."""

import subprocess

import pytest

import probe_log
from probe_log import SCENARIOS

# These list the GPUs: the guest has none. Only their result and errno are compared.
LISTS_GPUS = {"GET_PROCESS_APERTURES", "GET_PROCESS_APERTURES_NEW"}
# With no GPU the driver gives EINVAL before it looks at the fd.
NEEDS_A_GPU = {("GET_DMABUF_INFO", "no such fd")}
# Debian builds Linux 6.1 without CONFIG_HSA_AMD_SVM.
NOT_BUILT = {"SVM", "SET_XNACK_MODE"}


def comparable(call):
    name, label = call.get("name"), call["label"]
    if name in NOT_BUILT or (name, label) in NEEDS_A_GPU:
        return name, label
    return call | {"out": None} if name in LISTS_GPUS else call


@pytest.mark.linux("6.1")
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_the_virtual_gpu_answers_alike(guest, kfdtrace, probe, scenario):
    real = guest.run(probe, *SCENARIOS[scenario])
    virtual = kfdtrace("virtual", "--", probe, *SCENARIOS[scenario], stdin=subprocess.DEVNULL)
    assert (real.returncode, virtual.returncode) == (0, 0), real.stderr + virtual.stderr
    pairs = zip(probe_log.answers(real.stdout), probe_log.answers(virtual.stdout), strict=True)
    differences = [f"real:    {answer}\nvirtual: {copy}" for answer, copy in pairs
                   if comparable(answer) != comparable(copy)]
    assert not differences, "\n".join(differences)
