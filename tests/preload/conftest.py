"""Runs a command untraced and traced, on the virtual GPU or in a private mount namespace."""

import pytest

import harness

pytest.register_assert_rewrite("preload_scenarios")


@pytest.fixture
def on_virtual_gpu(kfdtrace):
    def run_both(*command, **options):
        return kfdtrace("virtual", "--", *command, **options), kfdtrace.record(*command, **options)
    return run_both


@pytest.fixture
def confined(kfdtrace, tmp_path):
    """Each run is in namespaces of its own, after the shell commands in `setup`."""
    def run_both(setup, *command, virtual=True, **options):
        def inside(*arguments):
            return harness.Kfdtrace("unshare", tmp_path)(
                "--map-root-user", "--mount", "sh", "-ec", f'{setup}\nexec "$@"', "-", *arguments,
                **options)
        path = tmp_path / "test.kfdt"
        untraced = inside(*[kfdtrace.program, "virtual", "--"] * virtual, *command)
        traced = inside(kfdtrace.program, "record", "-o", path, *["--virtual"] * virtual, "--",
                        *command)
        return untraced, harness.Trace(path, traced, kfdtrace.jsonl(path))
    return run_both


@pytest.fixture
def on_a_node(confined):
    """The kernel itself knows this /dev/kfd, and no other library stands in the way."""
    return lambda *command, **options: confined(harness.MAKE_A_NODE, *command, virtual=False,
                                                **options)
