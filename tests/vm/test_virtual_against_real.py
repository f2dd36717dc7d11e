"""The virtual GPU answers as Linux 6.1 and 6.12 do, wherever no GPU is needed."""

import pytest

import probe_log
from probe_log import SCENARIOS

# These list the GPUs: the guest has none. Only their result and errno are compared.
LISTS_GPUS = {"GET_PROCESS_APERTURES", "GET_PROCESS_APERTURES_NEW"}
# With no GPU the driver gives EINVAL before it looks at the fd.
NEEDS_A_GPU = {("GET_DMABUF_INFO", "no such fd")}
# Debian builds both without CONFIG_HSA_AMD_SVM, and the virtual GPU has no debugger.
LEFT_OUT = {"6.1": {"SVM", "SET_XNACK_MODE"}, "6.12": {"SVM", "SET_XNACK_MODE", "DBG_TRAP"}}
CRIU_OP = hex(next(request.code for request in probe_log.REQUESTS if request.name == "CRIU_OP"))


def assert_alike(real, virtual, log, left_out):
    def comparable(call):
        name, label = call.get("name"), call["label"]
        if name in left_out or (name, label) in NEEDS_A_GPU:
            return name, label
        return call | {"out": None} if name in LISTS_GPUS else call

    assert (real.returncode, virtual.returncode) == (0, 0), real.stderr + virtual.stderr
    assert len(log.read_text().splitlines()) == virtual.stdout.count('"ioctl"')
    pairs = zip(probe_log.answers(real.stdout), probe_log.answers(virtual.stdout), strict=True)
    differences = [f"real:    {answer}\nvirtual: {copy}" for answer, copy in pairs
                   if comparable(answer) != comparable(copy)]
    assert not differences, "\n".join(differences)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_the_virtual_gpu_answers_alike(guest, kfdtrace, probe, scenario):
    """The virtual GPU runs on the host, where the caller may not have the guest's privilege."""
    command, log = [probe, *SCENARIOS[scenario]], guest.directory / "log"
    virtual = kfdtrace("virtual", "--driver", guest.linux, "--", *command, KFDTRACE_VIRTUAL_LOG=log)
    assert_alike(guest.run_once(*command), virtual, log, LEFT_OUT[guest.linux] | {"CRIU_OP"})


@pytest.mark.linux("6.1")
@pytest.mark.parametrize("prefix, scenario", [
    pytest.param([], "plausible", id="plausible"),
    pytest.param([], CRIU_OP, id="sweep"),
    pytest.param(["setpriv", "--bounding-set=-all"], CRIU_OP, id="sweep-without-capabilities"),
])
def test_checkpoints_need_the_same_privilege(guest, build, probe, prefix, scenario):
    virtual = guest.run(*prefix, "env", "KFDTRACE_VIRTUAL_LOG=log", build / "kfdtrace", "virtual",
                        "--", probe, scenario)
    assert_alike(guest.run_once(*prefix, probe, scenario), virtual, guest.directory / "log",
                 LEFT_OUT[guest.linux])
