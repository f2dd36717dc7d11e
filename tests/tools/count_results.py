#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Totals the subtests in Meson's JSON logs and in .tap files. Meson itself counts programs."""

import argparse
import collections
import json
import pathlib
import re
import sys
from typing import Any, Iterator

SUBTEST = re.compile(r"^(ok|not ok)\b *\d* *(?:- )?([^#\n]*)(# *SKIP)?", re.M | re.I)
PLAN = re.compile(r"^1\.\.(\d+)( *# *SKIP)?", re.M | re.I)

Outcome = tuple[str, str]  # "passed", "failed" or "skipped", and a name


def subtest_outcomes(program: str, output: str) -> Iterator[Outcome]:
    for verdict, name, skip in SUBTEST.findall(output):
        outcome = "failed" if verdict != "ok" else "skipped" if skip else "passed"
        yield outcome, f"{program}: {name.strip()}"


def program_outcomes(test: dict[str, Any]) -> list[Outcome]:
    name, result, status = test["name"], test["result"], test["returncode"]
    outcomes = list(subtest_outcomes(name, test["stdout"]))
    plan = PLAN.search(test["stdout"])
    complete = plan is not None and int(plan[1]) == len(outcomes)

    if result not in ("OK", "SKIP"):
        # A program that ran to its end and reported a failure has been counted already.
        if complete and result != "TIMEOUT" and status >= 0 and "failed" in dict(outcomes):
            return outcomes
        return [*outcomes, ("failed", f"{name}: {result}, exit status {status}")]
    if outcomes:
        return outcomes if complete else [*outcomes, ("failed", f"{name}: ended early")]
    if result == "OK":
        return [("passed", name)]
    if status == 77 or (plan and plan[2]):
        return [("skipped", name)]
    # Meson calls a TAP program that reports nothing a skip.
    return [("failed", f"{name}: ran no tests")]


def log_outcomes(log: pathlib.Path) -> list[Outcome]:
    text = log.read_text() if log.exists() else ""
    if log.suffix == ".tap":
        # With no exit status to go by, it is judged as Meson judges a program that exits with 0.
        result = "OK" if SUBTEST.search(text) else "SKIP"
        tests = [{"name": log.stem, "result": result, "returncode": 0, "stdout": text}]
    else:
        tests = [json.loads(line) for line in text.splitlines()]
    outcomes = [outcome for test in tests for outcome in program_outcomes(test)]
    return outcomes or [("failed", f"{log}: no results")]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--failed", action="append", default=[], metavar="STEP",
                        help="count a failure that is in no log")
    parser.add_argument("logs", nargs="*", type=pathlib.Path)
    options = parser.parse_args()

    outcomes = [("failed", step) for step in options.failed]
    for log in options.logs:
        outcomes += log_outcomes(log)
    for outcome, name in outcomes:
        if outcome == "failed":
            print("failed:", name)
    count = collections.Counter(outcome for outcome, _ in outcomes)
    print(f"{count['passed']} passed, {count['failed']} failed, {count['skipped']} skipped")
    return 1 if count["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
