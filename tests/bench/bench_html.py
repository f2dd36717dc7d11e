#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""How long the HTML timeline takes to write, to open in Chromium, and to draw while it pans."""

import argparse
import pathlib
import statistics
import subprocess
import sys
import tempfile
import time

TESTS = pathlib.Path(__file__).resolve().parent.parent
sys.path += [str(TESTS / "trace"), str(TESTS / "export")]

from browser import Browser  # noqa: E402 (found by the path above)
from html_samples import ROUND_CALLS, long_trace  # noqa: E402

# With half of the trace in view. Reading a pixel back makes the canvas do its work.
FRAME_TIMES = """page.chart.zoom(0.5); Array.from({length: 31}, () => {
    const start = performance.now();
    page.chart.pan(0.01); page.chart.draw(); page.chart.pen.getImageData(0, 0, 1, 1);
    return performance.now() - start; })"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=pathlib.Path)
    kfdtrace = parser.parse_args().build / "kfdtrace"
    print("| Calls | Export | Page | Opens in | A frame |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        directory = pathlib.Path(name)
        browser = Browser(directory)
        for calls in 100_000, 5_000_000:
            page = directory / f"{calls}.html"
            trace = long_trace(calls // ROUND_CALLS, 0)
            start = time.monotonic()
            subprocess.run([kfdtrace, "export", "-", "-o", page], input=trace, check=True)
            written = time.monotonic()
            browser.open(page)
            opened = time.monotonic()
            frame = statistics.median(browser.evaluate(FRAME_TIMES))
            print(f"| {calls:,} | {written - start:.1f} s | {page.stat().st_size / 1e6:.1f} MB "
                  f"| {opened - written:.1f} s | {frame:.0f} ms |")
        browser.close()


if __name__ == "__main__":
    main()
