#!/usr/bin/env python3
"""Rendering against Crawlee's PlaywrightCrawler, memory over a long crawl, and the cost of a step.

Needs Chromium, Node.js, and NODE_PATH set to where `npm install @crawlee/playwright playwright` has put them.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from harness import children_seconds, response, serve, tree_mib

APP = """fetch(location.pathname + ".json").then(answer => answer.json()).then(html => app.innerHTML = html)"""
SHELL = "<!doctype html><title>Shop</title><div id=app></div><script src=/app.js></script>"


def site(pages: int, one_in: int) -> str:
    """A tree of pages. One in so many is a shell, whose content and links come from an API."""
    files = {"/app.js": response(APP, "text/javascript"), "/photo.png": response("", "image/png")}
    for page in range(pages):
        links = "".join(f"<a href=/{to}>Item {to}</a>" for to in range(10 * page + 1, min(10 * page + 11, pages)))
        content = f"<h1>Item {page}</h1><img src=/photo.png>{'<p>What the item is like, in some words.' * 100}{links}"
        is_shell = page % one_in == one_in - 1
        files[f"/{page}"] = response(SHELL if is_shell else f"<!doctype html><title>Shop</title>{content}")
        files[f"/{page}.json"] = response(json.dumps(content), "application/json")
    return serve(files) + "/0"


def crawl(command: list[str], pages: int, memory: list[float] | None = None) -> float:
    """Pages a second. Each page must have come out with its heading."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as output:
        began = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=subprocess.DEVNULL)
        while memory is not None and process.poll() is None:
            memory.append(tree_mib(process.pid))
            time.sleep(1)
        process.wait()
        seconds = time.perf_counter() - began
        output.seek(0)
        headings = {json.loads(line)["fields"]["heading"] for line in output}
    if headings != {f"Item {page}" for page in range(pages)}:
        raise SystemExit(f"{command[0]} read {len(headings)} of {pages} pages")
    return pages / seconds


def cpu_us(command: list[str], pages: int) -> float:
    before = children_seconds()
    crawl(command, pages)
    return (children_seconds() - before) * 1e6 / pages


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", choices=["render", "auto", "memory", "step"])
    parser.add_argument("--trawlnet", type=Path, default=Path("target/release/trawlnet"))
    parser.add_argument("--pages", type=int, default=300)
    parser.add_argument("--tabs", default=str(4 * (os.cpu_count() or 1)))
    parser.add_argument("--repeat", type=int, default=3)
    options = parser.parse_args()
    chromium, pages = shutil.which("chromium") or "chromium", options.pages

    def ours(url: str, *flags: str) -> list[str]:
        common = ["--field=heading=h1", f"--per-domain={options.tabs}", f"--tabs={options.tabs}"]
        return [str(options.trawlnet.resolve()), "crawl", url, f"--chromium={chromium}", *common, *flags]

    for case, one_in, flag in [("render", 1, "--render"), ("auto", 10, "--render=auto")]:
        if case in options.cases:
            url = site(pages, one_in)
            theirs = ["node", str(Path(__file__).with_name("crawlee.cjs").resolve()), url, chromium, options.tabs]
            runs = [(crawl(ours(url, flag), pages), crawl(theirs, pages)) for _ in range(options.repeat)]
            rate, crawlee = map(statistics.median, zip(*runs, strict=True))
            print(f"{case}: {rate:.1f} pages a second, Crawlee {crawlee:.1f} ({rate / crawlee:.1f} times)", flush=True)
    if "memory" in options.cases:
        samples: list[float] = []
        crawl(ours(site(2000, 1), "--render"), 2000, samples)
        fifths = [samples[part * len(samples) // 5 : (part + 1) * len(samples) // 5] for part in range(5)]
        print("peak memory over 2,000 pages, by fifths:", *(f"{max(part):.0f}" for part in fifths), "MiB")
    if "step" in options.cases:
        with tempfile.NamedTemporaryFile("w", suffix=".js") as step:
            print("export function page(page) { page.fields.length = page.url.length }", file=step, flush=True)
            plain = ours(site(20_000, 1_000_000))
            runs = [
                (cpu_us(plain, 20_000), cpu_us([*plain, f"--step={step.name}"], 20_000)) for _ in range(options.repeat)
            ]
        print(
            f"a step that sets one field adds {statistics.median(more - less for less, more in runs):.0f} µs of CPU a page"
        )


if __name__ == "__main__":
    main()
