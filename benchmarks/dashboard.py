#!/usr/bin/env python3
"""On PostgreSQL: how soon the dashboard shows a large run (`load`), and what watching costs a crawl (`cost`).

Needs PostgreSQL, and for `load` Chromium and playwright. `scripts/timings dashboard` builds the programs, and runs this.
"""

import argparse
import contextlib
import json
import os
import shutil
import socket
import statistics
import subprocess
import threading
import time
import urllib.request
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cluster import Cluster, cluster, isolate
from harness import free_port, running, tree_cpu_seconds, wait_until
from interfaces import expect
from playwright.sync_api import Browser, sync_playwright  # type: ignore[import-not-found, unused-ignore]

DOMAINS = 1000
WORKERS = 4
SAMPLES = 7
# They keep a run going at full speed while it is looked at.
SPARE_URLS = 600_000
# From the start of the navigation to the frame after the one that has the latest pages.
WHEN_SHOWN = """
window.shownAt = new Promise(resolve => new MutationObserver(() => {
  if (document.getElementById("pages")?.textContent.includes(".test"))
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now())))
}).observe(document, { childList: true, subtree: true }))
"""


@contextlib.contextmanager
def web(bench: Path, pages: int) -> Iterator[int]:
    port = free_port()
    with running(bench, "web", f"--listen=127.0.0.1:{port}", f"--pages={pages}", f"--domains={DOMAINS}"):
        wait_until(lambda: urllib.request.urlopen(f"http://127.0.0.1:{port}/_audit").read(), "the synthetic web")
        yield port


def timed(job: Callable[[], object], wanted: object) -> float:
    began = time.perf_counter()
    expect(job(), wanted)
    return (time.perf_counter() - began) * 1000


def look(servers: Cluster) -> None:
    servers.ask("overview")
    with servers.open("metrics") as answer:
        expect(b"trawlnet_" in answer.read(), True)


def cpu_ms_of_a_look(servers: Cluster) -> float:
    pids, looks = [servers.database_pid, *servers.pids], 100
    before = sum(map(tree_cpu_seconds, pids))
    for _ in range(looks):
        look(servers)
    return (sum(map(tree_cpu_seconds, pids)) - before) * 1000 / looks


def look_at(state: str, options: argparse.Namespace, servers: Cluster, port: int, browser: Browser) -> None:
    """Makes a run that is in this state and is named after it."""
    urls = [f"http://d{n % DOMAINS}.test:{port}/p/{n}" for n in range(options.urls + SPARE_URLS * (state == "running"))]
    where = f"--coordinator={servers.url}"
    flags = ["--seeds=-", "--follow=none", "--resolve=*.test=127.0.0.1", "--delay=0", "--per-domain=1", "--detach"]
    subprocess.run(
        [options.trawlnet, "crawl", f"--name={state}", where, *flags], input="\n".join(urls).encode(), check=True
    )

    def is_ready() -> bool:
        run = servers.ask("overview", crawl=state)["crawl"]
        return bool(run["succeeded"] >= options.urls and run["state"] == state)

    def shown_ms() -> float:
        with browser.new_context() as context:
            tab = context.new_page()
            tab.add_init_script(WHEN_SHOWN)
            tab.goto(f"{servers.url}/#{state}")
            milliseconds = float(tab.evaluate("Promise.race([shownAt, new Promise((_, no) => setTimeout(no, 30000))])"))
            expect(tab.title(), f"{state}: {state} · trawlnet")
            return milliseconds

    wait_until(is_ready, f"a {state} run", patience=60 + options.urls / 1000, pause=0.5)
    url = servers.ask("overview", crawl=state)["crawl"]["pages"][0]["url"]
    why = [options.trawlnet, "why", state, url, "--json", where]
    jobs: dict[str, Callable[[], float]] = {
        "The dashboard, in a new tab with an empty cache": shown_ms,
        "`/api/overview`": lambda: timed(lambda: servers.ask("overview", crawl=state)["crawl"]["state"], state),
        "`/api/why`": lambda: timed(lambda: servers.ask("why", crawl=state, url=url)["state"], "fetched"),
        "`trawlnet why`": lambda: timed(lambda: json.loads(subprocess.check_output(why))["state"], "fetched"),
    }
    if state == "finished":
        jobs["The servers' CPU for one overview and one scrape"] = lambda: cpu_ms_of_a_look(servers)
    for title, job in jobs.items():
        times = [job() for _ in range(SAMPLES)]
        print(f"| {title} | {state} | {statistics.median(times):.0f} | {max(times):.0f} |", flush=True)
    expect(is_ready(), True)


def load(options: argparse.Namespace) -> None:
    print(f"| On {options.urls:,} pages | Run | Median ms | Worst ms |\n| --- | --- | ---: | ---: |")
    with (
        web(options.bench, options.urls + SPARE_URLS) as port,
        cluster(options.trawlnet, options.urls, WORKERS) as servers,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=os.getenv("TRAWLNET_CHROMIUM") or shutil.which("chromium"))
        for state in ["finished", "running"]:
            look_at(state, options, servers, port, browser)


def watch(servers: Cluster, ended: threading.Event) -> None:
    while not ended.wait(1):
        look(servers)


def listed(options: argparse.Namespace, is_watched: bool, *flags: str) -> tuple[float, float]:
    """Seconds, and the CPU seconds of PostgreSQL, the coordinator and the workers. trawlnet-bench audits the run."""
    with (
        web(options.bench, options.urls) as port,
        cluster(options.trawlnet, options.urls, WORKERS, *flags) as servers,
        ThreadPoolExecutor() as threads,
    ):
        command = [options.bench, "run", "listed", "--json", f"--urls={options.urls}", f"--trawlnet={options.trawlnet}"]
        pids, ended = [servers.database_pid, *servers.pids], threading.Event()
        before = sum(map(tree_cpu_seconds, pids))
        watcher = threads.submit(watch, servers, ended) if is_watched else None
        try:
            report = subprocess.check_output([*command, f"--coordinator={servers.url}", f"--web=127.0.0.1:{port}"])
        finally:
            ended.set()
        if watcher:
            watcher.result()
        return json.loads(report)["seconds"], sum(map(tree_cpu_seconds, pids)) - before


def cost(options: argparse.Namespace) -> None:
    # A port that is bound and not listened on refuses every connection, and nothing else can take it.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        variants: dict[str, Callable[[], tuple[float, float]]] = {
            "Unwatched": lambda: listed(options, False),
            "Overview and metrics each second": lambda: listed(options, True),
            "Traces to a collector that is down": lambda: listed(
                options, False, f"--otlp=http://127.0.0.1:{closed.getsockname()[1]}"
            ),
        }
        runs: dict[str, list[tuple[float, float]]] = {title: [] for title in variants}
        for turn in range(options.repeat):
            # Every other round goes backwards, so that a drift in the machine's speed favours none.
            for title in list(variants)[:: -1 if turn % 2 else 1]:
                runs[title].append(variants[title]())
    print(f"| {options.urls:,} listed URLs | s | Loss (range) | CPU s | Loss (range) |\n| --- |{' ---: |' * 4}")
    for title, figures in runs.items():
        cells = [title]
        for ours, plain in zip(zip(*figures, strict=True), zip(*runs["Unwatched"], strict=True), strict=True):
            losses = [one / other - 1 for one, other in zip(ours, plain, strict=True)]
            loss = f"{statistics.median(losses):+.1%} ({min(losses):+.1%} to {max(losses):+.1%})"
            cells += [f"{statistics.median(ours):.1f}", "" if title == "Unwatched" else loss]
        print(f"| {' | '.join(cells)} |")


def main() -> None:
    cases = {"load": load, "cost": cost}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", choices=cases)
    parser.add_argument("--urls", type=int, default=1_000_000)
    parser.add_argument("--repeat", type=int, default=3, help="rounds of `cost`, each of three crawls")
    parser.add_argument("--trawlnet", type=Path, required=True, help="the command")
    parser.add_argument("--bench", type=Path, help="trawlnet-bench [default: beside the command]")
    options = parser.parse_args()
    options.trawlnet = options.trawlnet.absolute()
    options.bench = options.bench or options.trawlnet.with_name("trawlnet-bench")
    isolate()
    for case in options.cases:
        cases[case](options)


if __name__ == "__main__":
    main()
