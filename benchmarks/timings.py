#!/usr/bin/env python3
"""Times every feature through each interface that reaches it, at three sizes, and prints a Markdown table.

Each result is checked; a wrong one shows as FAILED, and the exit status is 1. Needs nginx, PostgreSQL, Chromium,
GNU time and pyarrow. scripts/timings builds the programs, and runs this.
"""

import argparse
import contextlib
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from cluster import cluster, isolate
from features import CRAWLERS, FEATURES, Feature
from harness import nginx
from interfaces import CRAWL_IN_PYTHON, Cost, Failure, Interface
from varied_site import Site

INTERFACES = [*CRAWLERS, "dashboard"]
WORKERS = 2
LEGEND = """
Wall time and peak memory. After `+` is that of the coordinator and its two workers, without PostgreSQL. The last
column compares the two larger sizes. It marks time that grows over 15 times, or over 3 times for a job that does
not grow, and memory that grows over 3 times and by over 100 MiB."""


def measure(options: argparse.Namespace, rows: list[str], site: Site) -> Iterator[tuple[str, str, Cost | None]]:
    """Each interface has a store of its own, but the dashboard shows the cluster's."""
    command = [str(options.trawlnet), "crawl", "--project"]
    python = [str(options.python), "-c", CRAWL_IN_PYTHON]
    for owner, crawler in zip(CRAWLERS, [command, command, [str(options.rust)], python], strict=True):
        names = [owner, "dashboard"] if owner == "cluster" else [owner]
        wanted = [
            (row, name) for row in rows for name in names if name in options.via and name in FEATURES[row].interfaces
        ]
        needed = {(need, owner) for row, _ in wanted for need in FEATURES[row].needs}
        jobs = [(row, name) for row in FEATURES for name in names if (row, name) in {*wanted, *needed}]
        servers = (
            cluster(options.trawlnet, site.pages, WORKERS) if jobs and owner == "cluster" else contextlib.nullcontext()
        )
        with tempfile.TemporaryDirectory() as folder, servers as started:
            for row, name in jobs:
                via = Interface(options.trawlnet, crawler if name == owner else [], site, Path(folder), started)
                try:
                    FEATURES[row].job(via)
                    cost, outcome = via.cost, cell(via.cost)
                except (Failure, OSError, LookupError, TypeError, ValueError) as error:
                    cost, outcome = None, f"FAILED: {error!r}"
                print(f"{site.pages:,} pages, {name}, {row}: {outcome}", file=sys.stderr)
                if (row, name) in wanted:
                    yield row, name, cost


def cell(cost: Cost | None) -> str:
    if not cost:
        return "**FAILED**"
    time = f"{cost.seconds:.2f} s" if cost.seconds >= 1 else f"{cost.seconds * 1000:.0f} ms"
    own, servers = f"{cost.mib:.0f}" if cost.mib else "", f"+{cost.servers_mib:.0f}" if cost.servers_mib else ""
    return f"{time}, {own}{servers} MiB"


def growth(feature: Feature, before: Cost | None, after: Cost | None) -> str:
    if not (before and after):
        return ""
    marks = []
    # Below these floors a ratio is noise.
    allowed, floor = (15, 0.3) if feature.per_page else (3, 0.05)
    if after.seconds > max(allowed * before.seconds, floor):
        marks.append(f"**time ×{after.seconds / before.seconds:.0f}**")
    # What the servers held already is charged to the job that took it.
    held = before.mib + before.servers_mib
    added = after.mib - before.mib + after.servers_rise_mib - before.servers_rise_mib
    if added > max(2 * held, 100):
        marks.append(f"**memory ×{1 + added / held:.0f}**")
    return ", ".join(marks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"those that start so, of: {', '.join(FEATURES)}")
    parser.add_argument("--via", nargs="+", choices=INTERFACES, default=INTERFACES)
    parser.add_argument(
        "--pages", type=int, default=10_000, help="the middle size; the others are a tenth and ten times"
    )
    parser.add_argument("--rendered", type=int, default=10, help="the same for the browser")
    parser.add_argument("--trawlnet", type=Path, required=True, help="the command")
    parser.add_argument("--rust", type=Path, required=True, help="the program of cli/examples/print_records.rs")
    parser.add_argument("--python", type=Path, default=Path(sys.executable), help="one that has the wheel")
    options = parser.parse_args()
    for program in ["trawlnet", "rust", "python"]:
        setattr(options, program, getattr(options, program).absolute())
    if unknown := [start for start in options.rows if not any(row.startswith(start) for row in FEATURES)]:
        parser.error(f"there is no row {unknown[0]}; --help lists them")
    if min(options.pages, options.rendered) < 10:
        parser.error("--pages and --rendered must be 10 or more")
    isolate()

    chosen = [row for row in FEATURES if row.startswith(tuple(options.rows or [""]))]
    costs: dict[tuple[str, str], list[Cost | None]] = defaultdict(list)
    for is_rendered, middle in [(False, options.pages), (True, options.rendered)]:
        rows = [row for row in chosen if FEATURES[row].is_rendered == is_rendered]
        for pages in [middle // 10, middle, middle * 10] if rows else []:
            with tempfile.TemporaryDirectory() as root, nginx(f'root "{root}"; types {{ text/xml xml; }}') as (port, _):
                site = Site(Path(root, "site"), f"http://127.0.0.1:{port}/site/", pages)
                site.write(is_rendered)
                for row, name, cost in measure(options, rows, site):
                    costs[row, name].append(cost)

    print("| Feature | Through | Large is | A tenth | Large | Ten times | Grows |")
    print("| --- | --- | ---: | ---: | ---: | ---: | --- |")
    for row, name in sorted(costs, key=lambda key: (chosen.index(key[0]), INTERFACES.index(key[1]))):
        feature, found = FEATURES[row], costs[row, name]
        size = (options.rendered if feature.is_rendered else options.pages) * max(feature.per_page, 1)
        cells = [feature.title, name, f"{size:,}", *map(cell, found), growth(feature, *found[1:])]
        print(f"| {' | '.join(cells)} |")
    print(LEGEND)
    sys.exit(any(None in found for found in costs.values()))


if __name__ == "__main__":
    main()
