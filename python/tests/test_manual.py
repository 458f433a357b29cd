"""Each test runs the code under its heading in docs/python.md."""

import manual

PAGE = manual.read("python.md")


def test_every_block_has_a_test():
    assert PAGE and manual.untested(PAGE, globals()) == []


def test_a_crawl(example, shop):
    assert example(shop=shop)["headings"][f"{shop}/books/moby-dick.html"] == "Moby-Dick"


def test_several_jobs(example, shop):
    found = example(shop=shop)
    assert [page.job for page in found["pages"]] == [found["shop"], found["guide"], found["guide"]]
    assert found["guide_titles"] == [page.title for page in found["pages"][1:]]


def test_callbacks(example, shop):
    books = example(shop=shop)["books"]
    assert len(books) == 3 and {"title": "Moby-Dick", "price": "9.50 EUR", "stock": "12 in stock"} in books


def test_async(example, shop):
    assert example(shop=shop)["url"] == f"{shop}/books/moby-dick.html"


def test_data_frames(example, site):
    pages = {f"/{n}": f"<a href=/{n + 1}>Next</a>" for n in range(110)}
    pages |= {"/": "<a href=/0>Go</a>", "/110": "<p class=price>2<a href=/111>Next</a>", "/111": "<p class=price>9.5"}
    found = example(shop=site(pages).url)
    assert (found["cheapest"], found["dearest"]) == (2, 9.5)


def test_on_a_cluster(example, shop, cluster, command):
    assert "Placing an order" in example(shop=shop, cluster=cluster)["headings"]
    assert "guide" in command("status", "--coordinator", cluster)


def test_errors(example, shop):
    assert f"# {example(shop=shop)['message']}\n" in example.blocks[0][1]


def test_celery(example, shop):
    """test_celery.py runs the same task in a worker."""
    assert example()["titles"]([shop]) == [{"title": "The Trawl Bookshop"}]


def test_the_rust_example_is_the_doctest(project):
    ((_, code),) = manual.read("rust.md")["test_rust"]
    doctest = {line.removeprefix("//!").strip() for line in (project / "cli/src/lib.rs").read_text().splitlines()}
    assert {line.strip() for line in code.splitlines()} <= doctest
