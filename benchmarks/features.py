"""The rows of the timing table: each feature's job, and the check of its result."""

import csv
import io
import json
import shutil
import urllib.parse
import zipfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow.parquet  # type: ignore[import-not-found, import-untyped, unused-ignore]
from interfaces import Interface, expect
from varied_site import path_of

COMMAND = ("SQLite", "cluster")
CRAWLERS = (*COMMAND, "Rust", "Python")
WATCHERS = (*COMMAND, "dashboard")
SEEDS_PER_PAGE = 5
STEP = "export function page(page) { page.fields.heading = page.first('h1').text }"

Record = dict[str, Any]


class Feature(NamedTuple):
    title: str
    job: Callable[[Interface], None]
    interfaces: tuple[str, ...] = COMMAND
    needs: tuple[str, ...] = ("crawl",)
    per_page: int = 1
    """The items that the job handles for each page of the site; 0 if it does not grow with the site."""
    is_rendered: bool = False


def expect_pages(via: Interface, is_right: Callable[[Record], object] = lambda _: True) -> None:
    with via.output.open("rb") as lines:
        records = (record for record in map(json.loads, lines) if not record["url"].endswith(".xml"))
        urls = [record["url"] if record["status"] == 200 and is_right(record) else None for record in records]
    expect((len(urls), len(set(urls) - {None})), (via.site.pages, via.site.pages))


def has_heading(record: Record) -> bool:
    return bool(record["fields"]["heading"] == record["title"])


def crawl(name: str, is_right: Callable[[Record], object], **options: object) -> Callable[[Interface], None]:
    def job(via: Interface) -> None:
        via.crawl(name, **options)
        expect_pages(via, is_right)

    return job


def recrawl(via: Interface) -> None:
    via.site.edit()
    via.crawl("site")
    expect_pages(via)
    expect(via.status("site")["changes"]["changed"], len(via.site.edited))


def resume(via: Interface) -> None:
    via.kill_midway("killed")
    via.crawl("killed")
    expect_pages(via)
    expect(via.status("killed")["run"], 1)


def sitemaps(via: Interface) -> None:
    via.crawl("sitemaps", seeds=[f"{via.site.url}index.xml"], follow=["sitemaps"])
    expect_pages(via, lambda record: record["listed_date"])


def step(via: Interface) -> None:
    (via.folder / "step.js").write_text(STEP)
    via.crawl("step", step=["step.js"])
    expect_pages(via, has_heading)


def seed(name: str, head: str, line: str, via: Interface) -> None:
    """The run ends at its first record. Every host is the site's server."""
    count, port = via.site.pages * SEEDS_PER_PAGE, urllib.parse.urlsplit(via.site.url).port
    lines = (line.format(rank=n + 1, host=n % 1000, port=port, path=path_of(n)) for n in range(count - 1))
    (via.folder / name).write_text(f"{head}{via.site.page(0)}\n" + "\n".join(lines))
    via.crawl(name, seeds=name, follow=["none"], resolve=["*.test=127.0.0.1"], max_pages=1, retries=0)
    expect(via.status(name)["seeds"], count)


def count(items: Iterable[object]) -> int:
    return sum(1 for _ in items)


def lines_of(file: Path) -> Iterator[bytes]:
    """Decompressed, as its name says."""
    with io.BufferedReader(pyarrow.input_stream(file)) as lines:
        yield from lines


def pages_among(names: Iterable[object]) -> int:
    return count(name for name in names if str(name).endswith((".html", ".md")))


# By the name of the output: how many pages it has.
EXPORTS: dict[str, Callable[[Path], int]] = {
    "out.jsonl": lambda file: count(lines_of(file)),
    "out.jsonl.gz": lambda file: count(lines_of(file)),
    "out.jsonl.zst": lambda file: count(lines_of(file)),
    "out.csv": lambda file: count(csv.DictReader(map(bytes.decode, lines_of(file)))),
    "out.parquet": lambda file: pyarrow.parquet.read_table(file).num_rows,
    "out.warc.gz": lambda file: count(line for line in lines_of(file) if line == b"WARC-Type: response\r\n"),
    "out.zip": lambda file: pages_among(zipfile.ZipFile(file).namelist()),
    "out/": lambda folder: pages_among(folder.rglob("*")),
    "out.md/": lambda folder: pages_among(folder.rglob("*")),
}
DOWNLOADS = ["out.jsonl", "out.csv", "out.parquet"]


def export(output: str) -> Feature:
    name, source = ("markdown", "markdown") if output == "out.md/" else ("site", "crawl")

    def job(via: Interface) -> None:
        path = via.folder / output
        if via.crawler:
            via.command("export", name, "-o", output)
        else:
            via.download(name, path)
        expect(EXPORTS[output](path), via.site.pages)
        shutil.rmtree(path) if path.is_dir() else path.unlink()

    return Feature(f"`export -o {output}`", job, WATCHERS if output in DOWNLOADS else COMMAND, (source,))


def status(via: Interface) -> None:
    run = (
        json.loads(via.command("status", "site", "--json"))
        if via.crawler
        else via.ask("overview", crawl="site")["crawl"]
    )
    expect(run["records"], via.site.pages)


def why(via: Interface) -> None:
    url = via.site.page(via.site.pages - 1)
    answer = (
        json.loads(via.command("why", "site", url, "--json")) if via.crawler else via.ask("why", crawl="site", url=url)
    )
    expect((answer["state"], answer["path"][0]), ("fetched", via.site.page(0)))


def get(via: Interface) -> None:
    last = via.site.pages - 1
    expect(f"<h1>Page {last}</h1>" in via.command("get", "site", via.site.page(last)), True)


def extract(via: Interface) -> None:
    via.command("extract", "site", "--field=heading=h1")
    expect_pages(via, has_heading)


def diff(via: Interface) -> None:
    expect(len(json.loads(via.command("diff", "site", "--json"))["urls"]["changed"]), len(via.site.edited))


def diff_page(via: Interface) -> None:
    expect("+Corrected." in via.command("diff", "site", via.site.page(via.site.edited[-1])), True)


def prune(via: Interface) -> None:
    via.command("prune", "site", "--keep=1")
    expect([(run["run"], run["records"]) for run in via.status("site", "--runs")], [(2, via.site.pages)])


def delete(via: Interface) -> None:
    via.command("delete", "site")
    expect(via.status("site"), None)


def fresh(title: str, job: Callable[[Interface], None], per_page: int = 1, is_rendered: bool = False) -> Feature:
    return Feature(title, job, CRAWLERS, (), per_page, is_rendered)


# In the order in which they run.
FEATURES = {
    "crawl": fresh("Crawl", crawl("site", lambda record: record["title"])),
    "seed-list": fresh(
        "Seed a list", partial(seed, "list.txt", "", "http://h{host}.test:{port}/{path}"), SEEDS_PER_PAGE
    ),
    "seed-csv": fresh(
        "Seed a `rank,domain` CSV",
        partial(seed, "top.csv", "rank,domain\n0,", "{rank},d{rank}.test:{port}"),
        SEEDS_PER_PAGE,
    ),
    "sitemaps": fresh("Crawl from sitemaps", sitemaps),
    "resume": fresh("Resume after a kill", resume),
    "step": fresh("Crawl with a step", step),
    "markdown": fresh(
        "Crawl with Markdown", crawl("markdown", lambda record: record["markdown"], **{"with": ["markdown"]})
    ),
    **{f"export{output[3:]}": export(output) for output in EXPORTS},
    "status": Feature("`status`", status, WATCHERS, per_page=0),
    "why": Feature("`why`", why, WATCHERS, per_page=0),
    "get": Feature("`get`", get, per_page=0),
    "extract": Feature("`extract`", extract),
    "recrawl": Feature("Recrawl", recrawl, CRAWLERS),
    "diff": Feature("`diff`", diff, needs=("crawl", "recrawl")),
    "diff-page": Feature("`diff` of one page", diff_page, needs=("crawl", "recrawl"), per_page=0),
    "prune": Feature("`prune`", prune, needs=("crawl", "recrawl")),
    "delete": Feature("`delete`", delete),
    "browser": fresh(
        "Crawl in the browser",
        crawl("browser", has_heading, render="always", fields={"heading": "h1"}),
        is_rendered=True,
    ),
}
