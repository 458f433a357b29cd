"""Each test runs the code under its heading in docs/migrating.md."""

import csv
import json
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import manual
import pytest

PAGE = manual.read("migrating.md")
STORY = "The boats came in before the storm, and the harbour was full of herring by noon. " * 8


def article(title, body=STORY, head=""):
    return f"<title>{title}</title>{head}<nav><a href=/>Menu</a></nav><article><p>{body}</article><footer>Legal"


@pytest.fixture
def blog(site):
    """It has a page for each way of being found. `blog.pages` may be changed."""
    item = "<item><title>In the feed</title><link>/fed</link></item>"
    pages = {
        "/": "<title>Home</title><link rel=alternate type=application/rss+xml href=/feed.xml><a href=/about>About</a>",
        "/feed.xml": ("application/rss+xml", f"<rss version='2.0'><channel>{item}</channel></rss>"),
        "/sitemap.xml": ("text/xml", "<urlset><url><loc>/mapped</loc></url></urlset>"),
        **{f"/{name}": article(name.title()) for name in ("about", "fed", "mapped")},
    }
    blog = site(pages)
    blog.pages = pages
    return blog


def table(path, *columns):
    with open(path, newline="", encoding="utf-8") as file:
        return sorted(tuple(line[column] for column in columns) for line in csv.DictReader(file))


def titles(pages):
    return sorted(page.title for page in pages if page.kind == "page")


def test_every_block_has_a_test():
    assert PAGE and manual.untested(PAGE, globals()) == []


def test_books_and_their_covers(example, shop):
    example(books=shop)
    books = table("books.csv", "title", "author")
    assert len(books) == 3 and books[0] == ("Moby-Dick", "Herman Melville")
    assert set(zipfile.ZipFile("covers.zip").namelist()) == {"index.csv", *(f"{title}.svg" for title, _ in books)}


def test_a_table(example, site):
    rows = "<tr><th>Port<th>Tonnes<tr><td>Vigo<td>88,000 t<tr><td>Bergen<td>512"
    example(stats=site({"/landings": f"<table><tr><td>Menu</table><table class=landings>{rows}</table>"}).url)
    assert table("landings.csv", "port", "tonnes") == [("Bergen", "512"), ("Vigo", "88000")]


def test_article_excerpts(example, site):
    pages = {
        "/": "<a href=/articles/a>a</a><a href=/articles/b>b</a>",
        "/articles/a": article("A", head="<meta name=description content='In short'>"),
        "/articles/b": article("B"),
    }
    excerpts = {item["title"]: item["excerpt"] for item in example(news=site(pages).url)["excerpts"]}
    assert excerpts.keys() == {"A", "B"} and excerpts["A"] == "In short"
    assert excerpts["B"].startswith(STORY[:150]) and len(excerpts["B"]) <= 200


def test_pdfs(example, site):
    pages = {"/": "<a class=report href=/May>1</a><a class=report href=/June>2</a><a href=/terms.pdf>Terms</a>"}
    for month in ("May", "June"):
        pages[f"/{month}"] = f"<h1>Catch in {month}</h1><a class=pdf href=/get?{month}>Download</a>"
        pages[f"/get?{month}"] = ("application/pdf", f"%PDF-1.4 {month}")
    example(agency=site(pages).url)
    reports = zipfile.ZipFile("reports.zip")
    files = {name: reports.read(name) for name in reports.namelist() if name != "index.csv"}
    assert files == {"Catch in May.pdf": b"%PDF-1.4 May", "Catch in June.pdf": b"%PDF-1.4 June"}


def test_infinite_scroll(example, app):
    example(app=app)
    stories = table("stories.csv", "title", "year")
    assert len(stories) == 6 and ("The Sea-Wolf", "1904") in stories


def test_writing_a_sitemap(example, site):
    home = "<a href='/?a=1&amp;b=2'>a</a><a href=/gone>b</a><a href=/notes>c</a>"
    url = site({"/": home, "/?a=1&b=2": ("text/html; charset=utf-8", ""), "/notes": ("text/plain", "Notes")}).url
    example(site=url)
    listed = ElementTree.parse("sitemap.xml").iter("{http://www.sitemaps.org/schemas/sitemap/0.9}loc")
    assert sorted(loc.text for loc in listed) == [f"{url}/", f"{url}/?a=1&b=2"]


def test_the_scripts_of_a_million_sites(example, site, shop, app):
    other = site({"/": "<script src=/js/jquery-3.7.1.min.js></script>"}).url
    Path("top-1m.csv").write_text(f"1,{shop}\n2,{app}\n3,{other}\n")
    example()
    found = table("libraries.csv", "library", "version", "url")
    assert found == [("jquery", "3.7.1", f"{other}/"), ("scroller", "1.4.2", f"{app}/")]


def test_only_the_pages_in_a_sitemap(example, blog):
    assert titles(example(blog=blog.url)["pages"]) == ["Home", "Mapped"]
    assert blog.fetched() == ["/", "/mapped"]


def test_only_a_feeds_articles(example, blog):
    (page,) = example(blog=blog.url)["articles"]
    assert (page.listed_title, page.text, blog.fetched()) == ("In the feed", STORY.strip(), ["/fed", "/feed.xml"])


def test_a_whole_site(example, blog):
    for _ in range(2):
        assert titles(example(blog=blog.url)["pages"]) == ["About", "Fed", "Home", "Mapped"]
        assert blog.fetched() == ["/", "/about", "/fed", "/feed.xml", "/mapped"]
        assert [file.read_text() for file in Path("blog").rglob("about.html")] == [blog.pages["/about"]]


def test_printing_titles_and_feed_items(example, blog, capsys):
    example(blog=blog.url)
    pages = [f"page: {title}" for title in ("About", "Fed", "Home", "Mapped")]
    assert sorted(capsys.readouterr().out.splitlines()) == ["item: In the feed", *pages]


def test_titles_from_two_sites(example, shop, blog):
    found = example(books=shop, blog=blog.url)
    assert found["titles"] == [{"site": "books", "title": "The Trawl Bookshop"}, {"site": "blog", "title": "Home"}]
    assert [item.job for item in found["titles"]] == found["jobs"]


def test_a_cache_in_a_database(example, blog):
    example(blog=blog.url)
    blog.hits.clear()
    assert titles(example(blog=blog.url)["pages"]) == ["About", "Fed", "Home", "Mapped"]
    assert blog.fetched() == ["/about"]


def test_only_new_pages(example, blog):
    assert titles(example(blog=blog.url)["new"]) == ["About", "Fed", "Home", "Mapped"]
    blog.pages |= {"/": blog.pages["/"] + "<a href=/late>Late</a>", "/late": article("Late")}
    blog.hits.clear()
    assert titles(example(blog=blog.url)["new"]) == ["Late"]
    assert blog.fetched() == ["/", "/feed.xml", "/late"]


def test_text_fingerprints_and_diffs(example, blog, command):
    def about():
        example(blog=blog.url)
        records = map(json.loads, Path("pages.jsonl").read_text().splitlines())
        return next(record for record in records if record["title"] == "About")

    command("crawl", blog.url, "--name=blog")
    before = about()
    blog.pages["/about"] = article("About", STORY + "<p>Prices fell.")
    after = about()
    assert (before["text"], after["change"]) == (STORY.strip(), "changed")
    assert (int(before["simhash"], 16) ^ int(after["simhash"], 16)).bit_count() < 16
    assert "+Prices fell." in Path("about.diff").read_text().splitlines()
