"""Measure the viewer on ten minutes of ten people, and on ten minutes of 3,000 passers-by.

    python benchmarks/viewer.py [--keep DIR]

The people are made-up walkers with drifting noise. Script time is the processor time that the page's own thread takes
to paint a frame with a person chosen; the graphics card's share is not in it.
"""

import argparse
import shutil
import tempfile
import time
from pathlib import Path

from exports import crowd
from playwright.sync_api import sync_playwright

from monomocap.export.viewer import write_viewer

FRAMES, AT_ONCE = 18_000, 10
PAINTS = 30
PAINT = """async (paints) => {
    const { player } = await import("main");
    for (let i = 0; i < paints; i++) {
        player.time = player.capture.end * (i + 0.5) / paints;
        player.chosen = player.capture.personOf(player.capture.rowsIn(player.frame)[0]);
        for (const paint of player.painters) paint(player);
    }
}"""


def measure_page(path: Path) -> tuple[float, float]:
    """Return the processor seconds that the page's thread takes to open, and to paint one frame."""
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=["--enable-unsafe-swiftshader"])
        page = browser.new_page(viewport={"width": 760, "height": 480})
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable")

        def used_s() -> float:
            metrics = session.send("Performance.getMetrics")["metrics"]
            return next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime")

        page.goto(path.as_uri(), timeout=0)
        page.evaluate(PAINT, 1)
        opened_s = used_s()
        page.evaluate(PAINT, PAINTS)
        return opened_s, (used_s() - opened_s) / PAINTS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="a folder for the pages")
    keep = parser.parse_args().keep
    print("| People | Rows | Page | Written in | Opened in | Script time a frame |")
    print("| --- " * 6 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for stay_frames in (FRAMES, 60):
            capture = crowd(FRAMES, AT_ONCE, stay_frames)
            path, began = (keep or Path(scratch)).resolve() / f"{len(capture.people)}.html", time.process_time()
            write_viewer(capture, path)
            write_s = time.process_time() - began
            open_s, paint_s = measure_page(path)
            print(
                f"| {len(capture.people):,} | {len(capture):,} | {path.stat().st_size / 1e6:.1f} MB |"
                f" {write_s:.1f} s | {open_s:.1f} s | {paint_s * 1000:.1f} ms |"
            )


if __name__ == "__main__":
    main()
