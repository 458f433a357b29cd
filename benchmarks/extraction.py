#!/usr/bin/env python3
"""Pages per CPU-second on a folder of HTML pages: trawlnet against Scrapy's selectors and trafilatura.

trawlnet is charged for a whole crawl over HTTP, with its store and output. The libraries are charged
only for their own calls, on pages that are already in memory. Needs `pip install parsel trafilatura`.
"""

import argparse
import functools
import http.server
import resource
import statistics
import subprocess
import tempfile
import threading
import time
import urllib.parse
from collections.abc import Callable
from pathlib import Path

import parsel
import trafilatura

FIELDS = {"heading": "h1", "lead": "div p", "code": "pre", "cell": "table tr > td:nth-child(2)"}


class Pages(http.server.SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, format: str, *args: object) -> None:
        pass


def select_fields(page: str) -> object:
    document = parsel.Selector(text=page)
    return [document.css(css)[:1].xpath("normalize-space()").get() for css in FIELDS.values()]


def make_markdown(page: str) -> object:
    return trafilatura.extract(page, output_format="markdown", include_links=True)


def library_seconds(extract: Callable[[str], object], pages: list[str]) -> float:
    began = time.process_time()
    for page in pages:
        extract(page)
    return time.process_time() - began


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def crawl_seconds(trawlnet: Path, urls: list[str], flags: list[str]) -> float:
    command = [str(trawlnet), "crawl", "--seeds", "-", "--follow", "none", "--no-bodies", "--per-domain", "8"]
    began = children_seconds()
    with tempfile.TemporaryDirectory() as folder:
        crawl = subprocess.run(
            command + flags, input="\n".join(urls).encode(), cwd=folder, capture_output=True, check=True
        )
    if crawl.stdout.count(b'"status":200') != len(urls):
        raise SystemExit(f"not every page was read:\n{crawl.stderr.decode()}")
    return children_seconds() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--trawlnet", type=Path, default=Path("target/release/trawlnet"))
    parser.add_argument("--repeat", type=int, default=3)
    options = parser.parse_args()

    files = sorted(options.folder.rglob("*.html"))
    pages = [file.read_text("utf-8", "replace") for file in files]
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Pages, directory=options.folder))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    paths = (urllib.parse.quote(file.relative_to(options.folder).as_posix()) for file in files)
    urls = [f"http://127.0.0.1:{server.server_port}/{path}" for path in paths]

    print(f"{len(pages)} pages, in pages per CPU-second")
    for job, flags, library, extract in [
        ("CSS fields", [f"--field={name}={css}" for name, css in FIELDS.items()], "parsel", select_fields),
        ("Markdown", ["--with=markdown"], "trafilatura", make_markdown),
    ]:
        runs = [
            (crawl_seconds(options.trawlnet.resolve(), urls, flags), library_seconds(extract, pages))
            for _ in range(options.repeat)
        ]
        ours, theirs = (len(pages) / statistics.median(seconds) for seconds in zip(*runs, strict=True))
        print(f"{job}: trawlnet {ours:,.0f}, {library} {theirs:,.0f}: {ours / theirs:.1f} times")


if __name__ == "__main__":
    main()
