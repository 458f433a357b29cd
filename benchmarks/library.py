#!/usr/bin/env python3
"""The Python package: iterating against the command, a CSS callback against Scrapy, and a one-page `run`.

Run it with a Python that has the wheel. It needs nginx, and for `callback` a Python with Scrapy, aiohttp and uvloop.
"""

import argparse
import contextlib
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from harness import nginx, tree_cpu_seconds

IN_FLIGHT = 64
# Both get the requests in flight and the seeds, as scrapy_shop.py does.
ITERATE = """
import sys, trawlnet
crawl = trawlnet.crawl(sys.argv[2:], per_domain=int(sys.argv[1]))
print(*[page.title for page in crawl], sep="\\n")
"""
CALLBACK = """
import json, sys, trawlnet

def parse(page):
    tags = [tag.text for tag in page.css(".tags li")]
    yield {"name": page.first("h1").text, "price": page.first(".price").text, "tags": tags}
    for link in page.css("a.item@href"):
        yield page.follow(link)

for item in trawlnet.crawl(sys.argv[2:], per_domain=int(sys.argv[1]), on_page=parse, auto_follow=False):
    print(json.dumps(item))
"""
RUN = """
import sys, time, trawlnet

def milliseconds():
    began = time.perf_counter()
    assert [page.title for page in trawlnet.run([trawlnet.Job(sys.argv[1])])] == ["0-000"]
    return (time.perf_counter() - began) * 1000

print([milliseconds() for _ in range(10)])
"""
# Pages of 7 KB. /7- links to /7-0 up to /7-9, and so on for three levels.
SITE = """
set $text "%(text)s";
location ~ "^/(?<name>[0-9]+-[0-9]{0,2})$" { return 200 "%(page)s%(links)s"; }
location ~ "^/(?<name>[0-9]+-[0-9]{3})$" { return 200 "%(page)s"; }
location / { return 404; }
"""
PAGE = (
    "<!doctype html><title>$name</title><h1>Item $name</h1>$text"
    "<p class=price>EUR $name</p><ul class=tags><li>a<li>$name</ul>$text"
)


class Server(NamedTuple):
    origin: str
    pid: int

    def seeds(self, trees: int) -> list[str]:
        return [f"{self.origin}/{tree}-" for tree in range(trees)]


@contextlib.contextmanager
def shop() -> Iterator[Server]:
    text = "<div class=part><p>What the item is like, in <b>some</b> words, and who has made it.</p></div>" * 36
    links = "".join(f"<a class=item href=/${{name}}{digit}>More</a>" for digit in range(10))
    with nginx(SITE % {"text": text, "page": PAGE, "links": links}) as (port, pid):
        yield Server(f"http://127.0.0.1:{port}", pid)


def names(trees: int) -> list[str]:
    below = ["", *(f"{number:0{digits}}" for digits in (1, 2, 3) for number in range(10**digits))]
    return sorted(f"{tree}-{end}" for tree in range(trees) for end in below)


class Entrant(NamedTuple):
    name: str
    command: list[str]
    read: Callable[[str], str]
    """What counts of a line of its output."""
    times_itself: bool = False

    def crawl(self, server: Server, expected: list[str]) -> tuple[float, float]:
        """Pages a second, and the share of the time that the server was busy."""
        with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as output:
            began, busy = time.perf_counter(), tree_cpu_seconds(server.pid)
            done = subprocess.run(self.command, cwd=folder, stdout=output, stderr=subprocess.PIPE, check=False)
            seconds, busy = time.perf_counter() - began, tree_cpu_seconds(server.pid) - busy
            output.seek(0)
            if done.returncode or sorted(map(self.read, output)) != expected:
                raise SystemExit(f"{self.name} did not give each page's result once\n{done.stderr.decode()}")
        seconds = float(done.stderr.split()[-1]) if self.times_itself else seconds
        return len(expected) / seconds, busy / seconds


def race(server: Server, ours: Entrant, theirs: Entrant, expected: list[str], repeat: int) -> None:
    runs = [(*ours.crawl(server, expected), *theirs.crawl(server, expected)) for _ in range(repeat)]
    rate, busy, their_rate, their_busy = map(statistics.median, zip(*runs, strict=True))
    print(
        f"{len(expected):,} pages: {ours.name} {rate:,.0f} a second, {theirs.name} {their_rate:,.0f}",
        f"({rate / their_rate:.2f} times); nginx is busy {max(busy, their_busy):.0%} of the time at most",
        flush=True,
    )


def one_page_runs(server: Server) -> None:
    command = [sys.executable, "-c", RUN, f"{server.origin}/0-000"]
    processes = [json.loads(subprocess.check_output(command)) for _ in range(15)]
    for which, times in [
        ("first", [run[0] for run in processes]),
        ("later", [ms for run in processes for ms in run[1:]]),
    ]:
        print(f"a {which} one-page run in a process: median {statistics.median(times):.1f} ms, worst {max(times):.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", choices=["iterate", "callback", "run"])
    parser.add_argument("--trawlnet", type=Path, default=Path("target/release/trawlnet"))
    parser.add_argument("--scrapy", type=Path, default=Path(sys.executable), help="the Python that has it")
    parser.add_argument("--trees", type=int, default=40, help="of 1,111 pages; `callback` takes an eighth of them")
    parser.add_argument("--repeat", type=int, default=3)
    options = parser.parse_args()
    with shop() as server:
        if "iterate" in options.cases:
            seeds = server.seeds(options.trees)
            ours = Entrant("iterating", [sys.executable, "-c", ITERATE, str(IN_FLIGHT), *seeds], str.strip)
            command = [str(options.trawlnet.resolve()), "crawl", f"--per-domain={IN_FLIGHT}", *seeds]
            theirs = Entrant("the command", command, lambda line: json.loads(line)["title"])
            race(server, ours, theirs, names(options.trees), options.repeat)
        if "callback" in options.cases:
            trees = max(options.trees // 8, 1)
            arguments = [str(IN_FLIGHT), *server.seeds(trees)]
            ours = Entrant("a callback", [sys.executable, "-c", CALLBACK, *arguments], str.strip)
            command = [str(options.scrapy.absolute()), str(Path(__file__).with_name("scrapy_shop.py").resolve())]
            theirs = Entrant("Scrapy", [*command, *arguments], str.strip, times_itself=True)
            items = ({"name": f"Item {name}", "price": f"EUR {name}", "tags": ["a", name]} for name in names(trees))
            race(server, ours, theirs, sorted(map(json.dumps, items)), options.repeat)
        if "run" in options.cases:
            one_page_runs(server)


if __name__ == "__main__":
    main()
