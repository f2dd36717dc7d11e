"""The virtual GPU answers as Linux 6.1 and 6.12 do, wherever no GPU is needed."""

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


@pytest.mark.parametrize("scenario, prefix", [
    *(pytest.param(name, [], id=name) for name in SCENARIOS),
    pytest.param("sweep", ["setpriv", "--bounding-set=-all"], id="sweep-without-capabilities"),
])
def test_the_virtual_gpu_answers_alike(guest, build, probe, scenario, prefix):
    """Both run in the guest, since some answers depend on the caller's privilege."""
    real = guest.run(*prefix, probe, *SCENARIOS[scenario])
    virtual = guest.run(*prefix, "env", "KFDTRACE_VIRTUAL_LOG=log", build / "kfdtrace", "virtual",
                        "--driver", guest.linux, "--", probe, *SCENARIOS[scenario])
    assert (real.returncode, virtual.returncode) == (0, 0), real.stderr + virtual.stderr
    reached_virtual = (guest.directory / "log").read_text().splitlines()
    assert len(reached_virtual) == virtual.stdout.count('"ioctl"')
    pairs = zip(probe_log.answers(real.stdout), probe_log.answers(virtual.stdout), strict=True)
    differences = [f"real:    {answer}\nvirtual: {copy}" for answer, copy in pairs
                   if comparable(answer) != comparable(copy)]
    assert not differences, "\n".join(differences)
