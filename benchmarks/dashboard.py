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
import signal
import socket
import statistics
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

from cluster import Cluster, cluster, isolate
from harness import free_port, running, tree_cpu_seconds, wait_until
from interfaces import expect
from playwright.sync_api import Browser, sync_playwright  # type: ignore[import-not-found, unused-ignore]

DOMAINS = 1000
WORKERS = 4
SAMPLES = 7
# The dashboard refreshes once in each.
SPELL_SECONDS = 2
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


def submit(name: str, pages: int, options: argparse.Namespace, servers: Cluster, port: int) -> None:
    """The crawl of the million-URL benchmark."""
    urls = "\n".join(f"http://d{n % DOMAINS}.test:{port}/p/{n}" for n in range(pages))
    flags = ["--seeds=-", "--follow=none", "--resolve=*.test=127.0.0.1", "--delay=0", "--per-domain=1", "--detach"]
    command = [options.trawlnet, "crawl", f"--name={name}", f"--coordinator={servers.url}", *flags]
    subprocess.run(command, input=urls.encode(), check=True)


def look_at(state: str, options: argparse.Namespace, servers: Cluster, port: int, browser: Browser) -> None:
    """Makes a run that is in this state and is named after it."""
    submit(state, options.urls + SPARE_URLS * (state == "running"), options, servers, port)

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
    why = [options.trawlnet, "why", state, url, "--json", f"--coordinator={servers.url}"]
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


class Spell(NamedTuple):
    seconds: float
    pages: int
    worker_seconds: float


def spells(options: argparse.Namespace, browser: Browser) -> Iterator[Spell]:
    """One crawl, in which the browser and the scraper take turns to stand still and to run."""
    with (
        web(options.bench, options.urls) as port,
        cluster(options.trawlnet, options.urls, WORKERS) as servers,
        browser.new_page() as tab,
    ):

        def progress() -> tuple[float, int, float]:
            with urllib.request.urlopen(f"http://127.0.0.1:{port}/_audit") as audit:
                return time.monotonic(), json.load(audit)["page_requests"], sum(map(tree_cpu_seconds, servers.pids[1:]))

        def signal_chromium(number: signal.Signals) -> None:
            for process in processes:
                os.kill(process["id"], number)

        tab.goto(servers.url)
        submit("watched", options.urls, options, servers, port)
        tab.wait_for_selector("#pages .page")
        processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
        before = progress()
        try:
            for is_watched in cycle([False, True]):
                signal_chromium(signal.SIGCONT if is_watched else signal.SIGSTOP)
                for _ in range(SPELL_SECONDS):
                    if is_watched:
                        with servers.open("metrics") as answer:
                            expect(b"trawlnet_" in answer.read(), True)
                    time.sleep(1)
                after = progress()
                if after[1] >= options.urls:
                    break
                yield Spell(after[0] - before[0], after[1] - before[1], after[2] - before[2])
                before = after
        finally:
            signal_chromium(signal.SIGCONT)
        tab.wait_for_function("() => document.title.includes('finished')")


def cost(options: argparse.Namespace) -> None:
    """Whole runs differ by more than is looked for, so each spell is compared with the next. The browser shares the
    crawl's cores, which an operator's would not."""
    with chromium() as browser:
        runs = [list(spells(options, browser)) for _ in range(options.repeat)]
    pairs = [pair for run in runs for pair in zip(run[::2], run[1::2], strict=False)]
    print(f"| {len(pairs)} pairs of spells | Unwatched | Watched | Loss | Standard error |\n| --- |{' ---: |' * 4}")
    measures: dict[str, Callable[[Spell], float]] = {
        "Pages a second": lambda spell: spell.pages / spell.seconds,
        # Their work for a page is the same either way, and this does not drift with the machine's speed.
        "Cores that the workers get": lambda spell: spell.worker_seconds / spell.seconds,
    }
    for name, measure in measures.items():
        figures = [(measure(alone), measure(watched)) for alone, watched in pairs]
        alone, watched = map(statistics.mean, zip(*figures, strict=True))
        error = statistics.stdev(one - other for one, other in figures) / len(pairs) ** 0.5 / alone
        print(f"| {name} | {alone:,.5g} | {watched:,.5g} | {1 - watched / alone:.1%} | {error:.1%} |")


def listed_seconds(options: argparse.Namespace, *flags: str) -> float:
    """trawlnet-bench audits the run."""
    with web(options.bench, options.urls) as port, cluster(options.trawlnet, options.urls, WORKERS, *flags) as servers:
        command = [options.bench, "run", "listed", "--json", f"--urls={options.urls}", f"--trawlnet={options.trawlnet}"]
        report = subprocess.check_output([*command, f"--coordinator={servers.url}", f"--web=127.0.0.1:{port}"])
        return float(json.loads(report)["seconds"])


def collector(options: argparse.Namespace) -> None:
    # A port that is bound and not listened on refuses every connection, and nothing else can take it.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for _ in range(options.repeat):
            traced = listed_seconds(options, f"--otlp=http://127.0.0.1:{closed.getsockname()[1]}")
            print(f"{traced:.1f} s with a collector that is down, and {listed_seconds(options):.1f} s with none")


def main() -> None:
    cases = {"load": load, "cost": cost, "collector": collector}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", choices=cases)
    parser.add_argument("--urls", type=int, default=1_000_000)
    parser.add_argument("--repeat", type=int, default=3, help="crawls in `cost`, and pairs of them in `collector`")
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
