#!/usr/bin/env python3
"""Crawls a site three times while nothing on it changes, and then extracts from the store.

It keeps no delay: serve the site yourself, with a server that answers conditional requests, such as nginx.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from harness import children_seconds

FIELDS = ["--field=heading=h1", "--field=lead=div p", "--field=code=pre", "--field=cell=table tr > td:nth-child(2)"]


def measure(command: list[str], folder: Path) -> tuple[float, float, float]:
    """Seconds, CPU seconds, and the store's megabytes afterwards."""
    began, cpu_before = time.perf_counter(), children_seconds()
    subprocess.run(command, cwd=folder, capture_output=True, check=True)
    megabytes = sum(file.stat().st_size for file in (folder / "trawlnet-data").iterdir()) / 1e6
    return time.perf_counter() - began, children_seconds() - cpu_before, megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url")
    parser.add_argument("--trawlnet", type=Path, default=Path("target/release/trawlnet"))
    parser.add_argument("--repeat", type=int, default=3)
    options = parser.parse_args()

    trawlnet = str(options.trawlnet.resolve())
    flags = ["--name=site", "--follow=links", "--delay=0", "--per-domain=32", "-o", "pages.jsonl"]
    crawl = [trawlnet, "crawl", options.url, *flags]
    steps = {
        "first crawl": crawl,
        "second": crawl,
        "third": crawl,
        "from the cache": [*crawl, "--max-age=1d"],
        "extract four fields": [trawlnet, "extract", "site", *FIELDS, "-o", "fields.jsonl"],
        "diff": [trawlnet, "diff", "site"],
        "prune to one run": [trawlnet, "prune", "site", "--keep=1"],
    }
    runs = []
    for _ in range(options.repeat):
        with tempfile.TemporaryDirectory() as folder:
            runs.append([measure(command, Path(folder)) for command in steps.values()])
    print(f"{'':22}{'s':>8}{'CPU s':>8}{'store MB':>10}")
    for name, figures in zip(steps, zip(*runs, strict=True), strict=True):
        seconds, cpu, megabytes = map(statistics.median, zip(*figures, strict=True))
        print(f"{name:22}{seconds:8.2f}{cpu:8.2f}{megabytes:10.1f}")


if __name__ == "__main__":
    main()
