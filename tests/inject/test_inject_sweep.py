"""Fails calls of vector-add in turn: a sample of each request, or all with KFDTRACE_SWEEP=all."""

import collections
import json
import os

FULL = os.environ.get("KFDTRACE_SWEEP") == "all"
# CREATE_EVENT and SET_EVENT: ROCr waits for ever for what these would have signalled. A timeout
# that comes too soon only makes another kind of failure, or leaves the call unreached.
HANGING = {"0x8", "0xa"}


def fail_one_call(kfdtrace, name, count):
    """Returns how the program ended, and what is wrong with kfdtrace's account of it, or None."""
    timeout = 2 if name in HANGING else 60
    trace = kfdtrace.trace("run", "vector-add", "--virtual", "--timeout", timeout,
                           "--inject", f"{name}:errno=EINVAL:when={count}")
    verdict = trace.result.stdout.splitlines()[-1]
    assert trace.result.returncode in (0, 1, 2) and verdict.startswith(("PASS", "FAIL")), name
    injected = [index for index, call in enumerate(trace.ioctls(), 1) if call.get("injected")]
    checked = kfdtrace("check", "--format", "json", trace.path)
    assert checked.returncode in (0, 1), checked.stderr
    if not injected:
        is_explained = "hit no call" in trace.result.stderr or "timed out" in verdict
        return "not reached", None if is_explained else "the call is not marked"
    if verdict.startswith("PASS"):
        return verdict, None
    leading = json.loads(checked.stdout)["findings"][:1]
    calls = [call["index"] for finding in leading for call in finding["calls"] if call["injected"]]
    return verdict, None if calls == injected else f"check leads with {leading}"


def test_check_leads_with_the_injected_call_whenever_the_program_fails(kfdtrace):
    healthy = kfdtrace.trace("run", "vector-add", "--virtual")
    counts = collections.Counter(hex(int(call["request"], 16) & 0xff) for call in healthy.ioctls())
    results = {(name, count): fail_one_call(kfdtrace, name, count)
               for name, most in counts.items() for count in range(1, most + 1)
               if FULL or count == min(most, 1 if name in HANGING else 9)}
    for call, (verdict, _) in results.items():
        print(*call, verdict)
    assert {call: wrong for call, (_, wrong) in results.items() if wrong} == {}
    assert {"PASS", "FAIL"} <= {verdict[:4] for verdict, _ in results.values()}
