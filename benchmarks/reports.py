"""Time writing and using a report of many patterns. Needs chromium on PATH.

uv run python benchmarks/reports.py ../shared
"""

import argparse
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from timeit import repeat

from measuring import SEQSIFT
from playwright.sync_api import Page, sync_playwright
from printing import heading, row

QUERIES = [("fifa", 25), ("fifa", 100_000), ("pubmed", 100_000)]
REPEATS = 3
SEARCH = "{ const box = document.querySelector('input'); box.value = '1 -> 5'; box.dispatchEvent(new Event('input')) }"
PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def seconds(action: Callable[[], object]) -> float:
    return median(repeat(action, repeat=REPEATS, number=1))


def in_browser(page: Page, report: Path) -> list[float]:
    def load() -> None:
        page.goto(report.as_uri())
        page.evaluate(f"(async () => {{ do await {PAINTED}; while (document.querySelector('[aria-busy]')) }})()")

    def run(script: str) -> float:
        return seconds(partial(page.evaluate, f"{script}; {PAINTED}"))

    return [
        seconds(load),
        run("document.querySelector('th button').click()"),
        run(SEARCH),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder with data/")
    data = parser.parse_args().shared / "data"
    heading("data", "patterns", "to CSV", "to HTML", "size", "open", "sort", "search")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(offline=True)
        for name, count in QUERIES:
            command = [*SEQSIFT, "mine", data / "sequences" / f"{name}.spmf.gz"]
            table, report = Path(folder, "found.csv"), Path(folder, "found.html")
            run = partial(subprocess.run, check=True, capture_output=True)
            writing = [seconds(partial(run, [*command, f"--top-k={count}", "-o", path])) for path in (table, report)]
            cells = [f"{figure:.2f} s" for figure in (*writing, *in_browser(page, report))]
            cells.insert(2, f"{report.stat().st_size / 1e6:.2f} MB")
            row(name, f"{count:,}", *cells)


if __name__ == "__main__":
    main()
