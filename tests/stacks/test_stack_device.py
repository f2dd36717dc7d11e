"""What the newer runtimes ask of the virtual GPU and Debian 12's does not."""

import os

import pytest

RUNTIME_ENABLE = "0xc0104b25"

newer = pytest.mark.parametrize("stack", ["debian13", "conda"], indirect=True)


@newer
def test_the_gpu_gets_its_own_tests_right(stack, build):
    trace = stack.record(build / "tests/vgpu/hsa_work", provoked="signal-storm")
    assert "[  PASSED  ]" in trace.result.stderr


@newer
@pytest.mark.parametrize("uses_svm", [True, False], ids=["svm", "no-svm"])
def test_save_areas_and_locked_memory_go_through_svm(stack, build, uses_svm):
    trace = stack.record(build / "tests/vgpu/hsa_peers", HSA_USE_SVM=int(uses_svm))
    attributes = {(call["in"]["start_addr"], attribute["type_name"])
                  for call in trace.ioctls("SVM") for attribute in call["in"]["attrs"]}
    save_areas = [call["in"]["ctx_save_restore_address"] for call in trace.ioctls("CREATE_QUEUE")
                  if call["in"]["ctx_save_restore_size"]]
    assert {(address, "ACCESS") in attributes for address in save_areas} == {uses_svm}
    assert any(name == "ACCESS_IN_PLACE" for _, name in attributes) == uses_svm


@newer
@pytest.mark.parametrize("transport", ["inproc", "fuse"])
def test_data_passes_between_gpus(stack, build, transport):
    if transport == "fuse" and not os.access("/dev/fuse", os.R_OK | os.W_OK):
        pytest.skip("needs access to /dev/fuse")
    trace = stack.record(build / "tests/vgpu/hsa_peers",
                         machine=["--transport", transport, "--gpus", 3])
    assert "passed through 3 GPUs" in trace.result.stdout
    assert {call["gpu"] for call in trace.ioctls("CREATE_QUEUE")} == {"gpu0", "gpu1", "gpu2"}


@newer
def test_a_queue_error_is_an_exception_on_linux_6_12(stack, build):
    faults, log = build / "tests/vgpu/hsa_faults", stack.kfdtrace.directory / "log"
    libraries = [f"LD_LIBRARY_PATH={stack.libraries}"] if stack.rocm_path else []
    result = stack(stack.kfdtrace.program, "virtual", "--driver", "6.12", "--", "env", *libraries,
                   "sh", "-c", f"ulimit -c 0; ! timeout 60 {faults} illegal_instruction",
                   KFDTRACE_VIRTUAL_LOG=log)
    assert RUNTIME_ENABLE in log.read_text()
    assert "HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION" in result.stderr
