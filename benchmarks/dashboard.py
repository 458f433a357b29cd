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
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from cluster import Cluster, cluster, isolate
from harness import free_port, running, tree, wait_until
from interfaces import expect
from playwright.sync_api import Browser, sync_playwright  # type: ignore[import-not-found, unused-ignore]

DOMAINS = 1000
WORKERS = 4
SAMPLES = 7
TURN_SECONDS = 0.2
# A tab's clock runs on while its processes stand still, which is half of the time.
HALF_SPEED_CLOCK = "{ const wait = setTimeout; setTimeout = (then, ms) => wait(then, 2 * ms) }"
# They keep a run going at full speed while it is looked at.
SPARE_URLS = 600_000
# From the start of the navigation to the frame after the one that has the latest pages.
WHEN_SHOWN = """
window.shownAt = new Promise(resolve => new MutationObserver(() => {
  if (document.getElementById("pages")?.textContent.includes(".test"))
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now())))
}).observe(document, { childList: true, subtree: true }))
"""
WHEN_DRAWN = (
    "window.shownAt = new Promise(yes => requestAnimationFrame(() => setTimeout(() => yes(performance.now()))))"
)


def audit(port: int) -> Any:
    with urllib.request.urlopen(f"http://127.0.0.1:{port}/_audit") as answer:
        return json.load(answer)


@contextlib.contextmanager
def web(bench: Path, pages: int) -> Iterator[tuple[int, int]]:
    """Gives its port and its process id."""
    port = free_port()
    with running(bench, "web", f"--listen=127.0.0.1:{port}", f"--pages={pages}", f"--domains={DOMAINS}") as pid:
        wait_until(lambda: audit(port), "the synthetic web")
        yield port, pid


def timed(job: Callable[[], object], wanted: object) -> float:
    began = time.perf_counter()
    expect(job(), wanted)
    return (time.perf_counter() - began) * 1000


@contextlib.contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=os.getenv("TRAWLNET_CHROMIUM") or shutil.which("chromium"))


@contextlib.contextmanager
def seed_list(pages: int, port: int) -> Iterator[str]:
    with tempfile.NamedTemporaryFile("w") as file:
        file.writelines(f"http://d{n % DOMAINS}.test:{port}/p/{n}\n" for n in range(pages))
        file.flush()
        yield file.name


def crawl_command(name: str, seeds: str, options: argparse.Namespace, servers: Cluster) -> list[str]:
    """The crawl of the million-URL benchmark."""
    flags = ["--follow=none", "--resolve=*.test=127.0.0.1", "--delay=0", "--per-domain=1", "--detach"]
    return [options.trawlnet, "crawl", f"--name={name}", f"--seeds={seeds}", f"--coordinator={servers.url}", *flags]


def look_at(state: str, options: argparse.Namespace, servers: Cluster, port: int, browser: Browser) -> None:
    """Makes a run that is in this state and is named after it."""
    with seed_list(options.urls + SPARE_URLS * (state == "running"), port) as seeds:
        subprocess.run(crawl_command(state, seeds, options, servers), check=True)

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

    def icon_ms() -> float:
        """What Chromium takes for next to nothing."""
        with browser.new_context() as context:
            tab = context.new_page()
            tab.add_init_script(WHEN_DRAWN)
            tab.goto(f"{servers.url}/icon.svg")
            return float(tab.evaluate("shownAt"))

    wait_until(is_ready, f"a {state} run", patience=60 + options.urls / 1000, pause=0.5)
    url = servers.ask("overview", crawl=state)["crawl"]["pages"][0]["url"]
    why = [options.trawlnet, "why", state, url, "--json", f"--coordinator={servers.url}"]
    jobs: dict[str, Callable[[], float]] = {
        "The dashboard, in a new tab with an empty cache": shown_ms,
        "Its icon alone, likewise": icon_ms,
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
        web(options.bench, options.urls + SPARE_URLS) as (port, _),
        cluster(options.trawlnet, options.urls, WORKERS) as servers,
        chromium() as browser,
    ):
        for state in ["finished", "running"]:
            look_at(state, options, servers, port, browser)


def trees(roots: list[int]) -> list[int]:
    return [pid for root in roots for pid in tree(root)]


def send(number: signal.Signals, pids: list[int]) -> None:
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


class Turns:
    """One whole crawl of the million-URL benchmark, whose processes stand still between its turns."""

    def __init__(self, options: argparse.Namespace, stack: contextlib.ExitStack, browser: Browser | None) -> None:
        self.urls, self.seconds, self.scrapes, self.is_watched = options.urls, 0.0, 0, browser is not None
        self.port, web_pid = stack.enter_context(web(options.bench, options.urls))
        self.servers = stack.enter_context(cluster(options.trawlnet, options.urls, WORKERS))
        self.roots = [web_pid, self.servers.database_pid, *self.servers.pids]
        if browser:
            tab = stack.enter_context(browser.new_page())
            tab.add_init_script(HALF_SPEED_CLOCK)
            tab.goto(self.servers.url)
            processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
            self.roots += [process["id"] for process in processes if process["type"] == "browser"]
        seeds = stack.enter_context(seed_list(options.urls, self.port))
        self.command = crawl_command("timed", seeds, options, self.servers)
        self.stack = stack

    def take(self) -> bool:
        """Returns whether the crawl needs another turn."""
        # Finding Chromium's processes takes milliseconds, which must fall outside the turn.
        pids, began, is_done = trees(self.roots), time.monotonic(), False
        send(signal.SIGCONT, pids)
        if not self.seconds:
            self.roots.append(self.stack.enter_context(running(*self.command)))
        if self.is_watched and self.scrapes < self.seconds:
            with self.servers.open("metrics") as answer:
                expect(b"trawlnet_" in answer.read(), True)
            self.scrapes += 1
        while not is_done and time.monotonic() < began + TURN_SECONDS:
            time.sleep(TURN_SECONDS / 4)
            is_done = audit(self.port)["page_requests"] >= self.urls
        send(signal.SIGSTOP, pids)
        self.seconds += time.monotonic() - began
        send(signal.SIGSTOP, trees(self.roots))
        return not is_done

    def check(self) -> None:
        def succeeded() -> int:
            return int(self.servers.ask("overview")["crawl"]["succeeded"])

        wait_until(lambda: succeeded() == self.urls, "the last records")
        expect(audit(self.port)["page_requests"], self.urls)


def race(options: argparse.Namespace, *browsers: Browser | None) -> list[float]:
    """The seconds that each crawl has had of the machine."""
    with contextlib.ExitStack() as stack:
        crawls = [Turns(options, stack, browser) for browser in browsers]
        try:
            for crawl in crawls:
                send(signal.SIGSTOP, trees(crawl.roots))
            unfinished = crawls
            while unfinished:
                unfinished = [crawl for crawl in unfinished if crawl.take()]
        finally:
            for crawl in crawls:
                send(signal.SIGCONT, trees(crawl.roots))
        for crawl in crawls:
            crawl.check()
        return [crawl.seconds for crawl in crawls]


def cost(options: argparse.Namespace) -> None:
    """The machine's speed drifts by more than is looked for, so a watched crawl and an unwatched one take short turns.
    The browser shares the crawl's cores, which an operator's would not."""
    print("| Unwatched, s | Watched, s | Loss |\n| ---: | ---: | ---: |")
    with chromium() as browser:
        for order in islice(cycle([1, -1]), options.repeat):
            alone, watched = race(options, *[None, browser][::order])[::order]
            print(f"| {alone:.2f} | {watched:.2f} | {1 - alone / watched:.1%} |", flush=True)
    one, other = race(options, None, None)
    print(f"With neither watched: {one:.2f} s and {other:.2f} s, or {1 - one / other:.1%}")


def listed_seconds(options: argparse.Namespace, *flags: str) -> float:
    """trawlnet-bench audits the run."""
    with (
        web(options.bench, options.urls) as (port, _),
        cluster(options.trawlnet, options.urls, WORKERS, *flags) as servers,
    ):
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
