import csv
import io
import json
import os
import subprocess
import sys
import time
import tomllib
import urllib.request
import zipfile
from datetime import datetime
from pathlib import Path

import jsonschema
import pyarrow.parquet
import pytest
from conftest import free_port
from warcio.archiveiterator import ArchiveIterator

TOOLS = Path(sys.executable).parent
PYWB = Path(os.environ["PYWB"])


def test_a_catalogue_goes_to_csv_and_its_covers_to_a_zip(command, shop, project):
    command("crawl", shop, "--project", project / "examples/shop.toml", "-o", "books.csv", "-o", "covers.zip")
    with open("books.csv", newline="", encoding="utf-8") as file:
        books = {book["title"]: book for book in csv.DictReader(file)}
    assert len(books) == 3
    assert [books["Moby-Dick"][key] for key in ("author", "price", "stock")] == ["Herman Melville", "9.5", "12"]

    covers = zipfile.ZipFile("covers.zip")
    assert covers.testzip() is None
    files = {line["url"]: line for line in csv.DictReader(io.StringIO(covers.read("index.csv").decode()))}
    assert len(covers.namelist()) == len(books) + 1
    for title, book in books.items():
        line = files[book["downloads"]]
        assert (line["file"], line["page"]) == (f"{title}.svg", book["url"])
        assert covers.read(line["file"]) == urllib.request.urlopen(line["url"]).read()


def lines_of(path):
    return sorted(Path(path).read_text("utf-8").splitlines()[1:])


def test_an_infinite_scroll_is_read_to_its_end(command, app, project):
    command("crawl", app, "--project", project / "examples/scroll.toml", "-o", "stories.csv")
    assert len(lines_of("stories.csv")) == 6
    assert "The Sea-Wolf,1904" in lines_of("stories.csv")


def test_a_step_pages_through_an_api(command, app, project):
    seed = f"{app}/api/page-1.json"
    command("crawl", seed, "--project", project / "examples/api.toml", "-o", "stories.csv", "-o", "stories.parquet")
    assert len(lines_of("stories.csv")) == 5
    assert lines_of("stories.csv")[0] == "Moby-Dick,1851,Herman Melville"
    assert min(pyarrow.parquet.read_table("stories.parquet")["year"].to_pylist()) == 1840


def test_a_survey_names_each_sites_libraries(command, serve, shop, app, project, tmp_path):
    scripts = ["//cdn.example/npm/vue@3.4.0/dist/vue.js", "/js/jquery.min.js?ver=3.7.1"]
    (tmp_path / "index.html").write_text("".join(f'<script src="{script}"></script>' for script in scripts))
    Path("sites.txt").write_text("\n".join([shop, app, serve(tmp_path)]))
    command("crawl", "--project", project / "examples/libraries.toml", "--seeds", "sites.txt", "-o", "libraries.csv")
    found = {tuple(line.split(",")[1:3]) for line in lines_of("libraries.csv")}
    assert found == {("scroller", "1.4.2"), ("vue", "3.4.0"), ("jquery", "3.7.1")}


def test_documentation_goes_to_markdown(command, shop, project):
    command("crawl", f"{shop}/guide/", "--project", project / "examples/docs.toml", "-o", "guide.md/", "-o", "c.jsonl")
    index, orders = (file.read_text() for file in sorted(Path("guide.md").rglob("*.md")))
    assert f"[placing an order]({shop}/guide/orders.html)" in index
    assert '```json\n{\n  "book": "moby-dick",' in orders and "| `sail` | 40 |" in orders
    assert "Sailing since" not in orders and "Bookshop" not in orders

    chunks = [chunk for line in Path("c.jsonl").read_text().splitlines() for chunk in json.loads(line)["chunks"]]
    assert ["Placing an order", "Shipping"] in [chunk["headings"] for chunk in chunks]
    assert len({chunk["id"] for chunk in chunks}) == len(chunks)


def test_a_site_goes_to_a_warc_that_replays(command, shop, project):
    command("crawl", shop, "--project", project / "examples/archive.toml", "-o", "site.warc.gz")
    subprocess.run([TOOLS / "warcio", "check", "site.warc.gz"], check=True)
    with open("site.warc.gz", "rb") as file:
        archived = {
            record.rec_headers["WARC-Target-URI"]: record.content_stream().read()
            for record in ArchiveIterator(file)
            if record.rec_type == "response"
        }
    site = project / "examples/site"
    for path in ["books/moby-dick.html", "covers/moby-dick.svg", "style.css", "waves.svg"]:
        assert archived[f"{shop}/{path}"] == (site / path).read_bytes()

    for arguments in (["init", "site"], ["add", "site", "site.warc.gz"]):
        subprocess.run([PYWB / "wb-manager", *arguments], check=True)
    port = free_port()
    with subprocess.Popen([PYWB / "wayback", "--bind", "127.0.0.1", "--port", str(port)]) as pywb:
        try:
            replayed = fetch_once_it_listens(f"http://127.0.0.1:{port}/site/2100id_/{shop}/books/moby-dick.html")
        finally:
            pywb.kill()
    assert replayed == (site / "books/moby-dick.html").read_bytes()


def fetch_once_it_listens(url):
    for _ in range(300):
        try:
            return urllib.request.urlopen(url).read()
        except urllib.error.URLError as error:
            assert isinstance(error.reason, ConnectionRefusedError), error
            time.sleep(0.1)
    pytest.fail("pywb did not start")


def test_parquet_has_typed_columns(command, shop, project):
    flags = ["--columns", "url,status,fetched_at,price,links", "--with", "links", "-o", "books.parquet"]
    command("crawl", shop, "--project", project / "examples/shop.toml", *flags)
    books = {book.pop("url"): book for book in pyarrow.parquet.read_table("books.parquet").to_pylist()}
    book = books[f"{shop}/books/moby-dick.html"]
    assert abs(book.pop("fetched_at").timestamp() - datetime.now().timestamp()) < 600
    assert book == {"status": 200, "price": 9.5, "links": [f"{shop}/", f"{shop}/guide/"]}


def test_the_published_schema_is_current_and_fits_the_examples(command, project):
    schema = json.loads(command("schema"))
    assert schema == json.loads((project / "docs/project.schema.json").read_text()), "run `trawlnet schema` again"
    examples = list((project / "examples").glob("*.toml"))
    assert examples
    for example in examples:
        jsonschema.validate(tomllib.loads(example.read_text()), schema)
    for wrong in [{"max_dept": 1}, {"scope": "near"}, {"rule": [{"fields": {"a": {"ccs": "b"}}}]}]:
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(wrong, schema)
