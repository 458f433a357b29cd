#!/usr/bin/env python3
"""On PostgreSQL: how soon the dashboard shows a large run (`load`), and what it costs a crawl to be watched (`cost`) or
to trace to a collector that is down (`collector`).

Needs PostgreSQL, Chromium and playwright. `scripts/timings dashboard` builds the programs, and runs this.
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
from itertools import cycle, islice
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


@contextlib.contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=os.getenv("TRAWLNET_CHROMIUM") or shutil.which("chromium"))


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
    for title, job in jobs.items():
        times = [job() for _ in range(SAMPLES)]
        print(f"| {title} | {state} | {statistics.median(times):.0f} | {max(times):.0f} |", flush=True)
    expect(is_ready(), True)


def load(options: argparse.Namespace) -> None:
    print(f"| On {options.urls:,} pages | Run | Median ms | Worst ms |\n| --- | --- | ---: | ---: |")
    with (
        web(options.bench, options.urls + SPARE_URLS) as port,
        cluster(options.trawlnet, options.urls, WORKERS) as servers,
        chromium() as browser,
    ):
        for state in ["finished", "running"]:
            look_at(state, options, servers, port, browser)


def scrape(servers: Cluster, ended: threading.Event) -> None:
    while not ended.wait(1):
        with servers.open("metrics") as answer:
            expect(b"trawlnet_" in answer.read(), True)


@contextlib.contextmanager
def watching(servers: Cluster) -> Iterator[None]:
    """The browser shares the crawl's cores, which an operator's would not."""
    with chromium() as browser, ThreadPoolExecutor() as threads:
        tab, ended = browser.new_page(), threading.Event()
        tab.goto(servers.url)
        scraper = threads.submit(scrape, servers, ended)
        try:
            yield
        finally:
            ended.set()
        scraper.result()
        tab.wait_for_selector("#pages .page")


def listed(options: argparse.Namespace, is_watched: bool, *flags: str) -> tuple[float, float]:
    """Seconds, and the workers' CPU seconds. trawlnet-bench audits the run."""
    with (
        web(options.bench, options.urls) as port,
        cluster(options.trawlnet, options.urls, WORKERS, *flags) as servers,
        watching(servers) if is_watched else contextlib.nullcontext(),
    ):
        command = [options.bench, "run", "listed", "--json", f"--urls={options.urls}", f"--trawlnet={options.trawlnet}"]
        report = subprocess.check_output([*command, f"--coordinator={servers.url}", f"--web=127.0.0.1:{port}"])
        return json.loads(report)["seconds"], sum(map(tree_cpu_seconds, servers.pids[1:]))


def compare(options: argparse.Namespace, title: str, variant: Callable[[], tuple[float, float]]) -> None:
    """A machine's speed drifts by more than is looked for. The workers' CPU time drifts with it, so where their work is
    the same, the time that a crawl takes for each of their seconds shows the loss alone."""
    crawls = [lambda: listed(options, False), variant]
    # Every other pair goes backwards, so that a drift favours neither.
    pairs = [[crawl() for crawl in crawls[::way]][::way] for way in islice(cycle([1, -1]), options.repeat)]
    print(f"| {options.urls:,} listed URLs | Plain | {title} | Loss (range) |\n| --- |{' ---: |' * 3}")
    measures: dict[str, Callable[[float, float], float]] = {
        "Seconds": lambda seconds, _: seconds,
        "The workers' CPU seconds": lambda _, cpu: cpu,
        "Seconds for each of those": lambda seconds, cpu: seconds / cpu,
    }
    for name, measure in measures.items():
        figures = [(measure(*plain), measure(*other)) for plain, other in pairs]
        medians = " | ".join(f"{statistics.median(column):.3g}" for column in zip(*figures, strict=True))
        losses = [other / plain - 1 for plain, other in figures]
        print(f"| {name} | {medians} | {statistics.median(losses):+.1%} ({min(losses):+.1%} to {max(losses):+.1%}) |")


def cost(options: argparse.Namespace) -> None:
    compare(options, "Watched", lambda: listed(options, True))


def collector(options: argparse.Namespace) -> None:
    # A port that is bound and not listened on refuses every connection, and nothing else can take it.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        compare(options, "Traced", lambda: listed(options, False, f"--otlp=http://127.0.0.1:{closed.getsockname()[1]}"))


def main() -> None:
    cases = {"load": load, "cost": cost, "collector": collector}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", choices=cases)
    parser.add_argument("--urls", type=int, default=1_000_000)
    parser.add_argument("--repeat", type=int, default=3, help="pairs of crawls in `cost` and `collector`")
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
