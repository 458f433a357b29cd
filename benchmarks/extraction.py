#!/usr/bin/env python3
"""Pages per CPU-second on a folder of HTML pages: trawlnet against Scrapy's selectors and trafilatura.

The libraries are charged only for their own calls, on pages that are already in memory. trawlnet is
charged for what the job adds to a plain crawl, and again for the whole crawl: HTTP, store and output.
Needs `pip install parsel trafilatura`.
"""

import argparse
import functools
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import parsel
import trafilatura
from harness import children_seconds, response, serve

FIELDS = {"heading": "h1", "lead": "div p", "code": "pre", "cell": "table tr > td:nth-child(2)"}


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


def crawl_seconds(trawlnet: Path, urls: list[str], flags: list[str]) -> float:
    command = [str(trawlnet), "crawl", "--seeds", "-", "--follow", "none", "--no-bodies", "--per-domain", "32"]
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

    pages = [file.read_text("utf-8", "replace") for file in sorted(options.folder.rglob("*.html"))]
    origin = serve({f"/{number}": response(page) for number, page in enumerate(pages)})
    crawl = functools.partial(crawl_seconds, options.trawlnet.resolve(), [f"{origin}/{n}" for n in range(len(pages))])

    print(f"{len(pages)} pages, in CPU µs a page")
    for job, flags, library, extract in [
        ("CSS fields", [f"--field={name}={css}" for name, css in FIELDS.items()], "parsel", select_fields),
        ("Markdown", ["--with=markdown"], "trafilatura", make_markdown),
    ]:
        runs = [(crawl([]), crawl(flags), library_seconds(extract, pages)) for _ in range(options.repeat)]
        plain, whole, theirs = (1e6 * statistics.median(seconds) / len(pages) for seconds in zip(*runs, strict=True))
        ours = whole - plain
        print(f"{job}: {library} {theirs:,.0f}; trawlnet {ours:,.0f} ({theirs / ours:.1f} times as fast),", end=" ")
        print(f"or {whole:,.0f} with its whole crawl ({theirs / whole:.1f} times)")


if __name__ == "__main__":
    main()
