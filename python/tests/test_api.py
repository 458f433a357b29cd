import asyncio
import contextvars
import dataclasses
import datetime
import json
import multiprocessing
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas
import polars
import pytest
import trawlnet
from conftest import eventually
from trawlnet import Job


def links(*paths):
    return "".join(f'<a href="{path}">{path}</a>' for path in paths)


def endless(path):
    return links(f"/{int(path[1:] or 0) + 1}") if path[1:].isdigit() or path == "/" else None


def paths(pages):
    return sorted("/" + page.url.split("/", 3)[3] for page in pages)


@pytest.fixture(params=["in this process", "on a cluster"])
def place(request):
    return {"coordinator": request.getfixturevalue("cluster")} if "cluster" in request.param else {}


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    """Lists the temporary stores."""
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    return lambda: list(tmp_path.glob("trawlnet-*"))


def test_pages_are_the_commands_records(shop, command, place, temporary):
    crawl = trawlnet.crawl(shop, max_depth=2, fields={"h1": "h1"}, with_=["links", "text"], **place)
    pages = {page.url: page for page in crawl}
    book = pages[f"{shop}/books/moby-dick.html"]
    assert (book.status, book.fields["h1"], book.change, book.first("h1").text) == (
        200,
        "Moby-Dick",
        "new",
        "Moby-Dick",
    )
    assert (crawl.summary.records, crawl.summary.warning, temporary()) == (len(pages), None, [])
    lines = command("crawl", shop, "--max-depth=2", "--field=h1=h1", "--with=links,text").splitlines()
    timeless = lambda records: {record["url"]: {**record, "fetched_at": 0} for record in records}
    assert timeless(map(json.loads, lines)) == timeless(pages.values())


def test_results_go_into_data_frames_json_and_pickles(shop):
    pages = trawlnet.run([Job(shop, fields={"price": {"css": ".price", "type": "number"}})])
    flat = [page.to_dict() for page in pages]
    assert pandas.DataFrame(flat)["price"].min() == polars.DataFrame(flat)["price"].min() > 0
    assert len(pandas.DataFrame(pages)) == len(polars.DataFrame(pages)) == len(pages)
    assert json.loads(json.dumps(pages)) == pickle.loads(pickle.dumps(pages)) == pages


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"max_dept": 1}, "did you mean `max_depth`"),
        ({"max_depth": "deep"}, "`max_depth`"),
        ({"max_depth": -1}, "`max_depth`"),
        ({"delay": object()}, "`delay`"),
        ({"fields": {"a": "p["}}, "`fields`"),
        ({"fields": ["h1"]}, "`fields`"),
        ({"scope": "world"}, "`scope`"),
        ({"depth": 1}, "`max_depth`"),
        ({"dashboard": True}, "`dashboard` is for the `trawlnet` command"),
        ({"rule": [{"folow": []}]}, "`rule`"),
        ({"on_page": 3}, "`on_page`"),
        ({"args": "text"}, "`args`"),
        ({"auto_follow": "no"}, "`auto_follow`"),
        ({"project": {"max_depth": 1}}, "`project` is"),
        ({"max_pages": 0}, "`max_pages`"),
        ({"header": "no colon"}, "`header`"),
        ({"proxy": "ftp://x"}, "`proxy`"),
        ({"timeout": 0}, "`timeout`"),
        ({"output": "pages.xls"}, "`output`"),
        ({"db": "a.db", "coordinator": "127.0.0.1:9"}, "`db`.*`coordinator`"),
        ({"project": "missing.toml"}, "`project` missing.toml"),
    ],
)
def test_a_wrong_argument_is_named_at_once(options, words):
    with pytest.raises(trawlnet.UsageError, match=words):
        trawlnet.crawl("http://127.0.0.1:9/", **options)


def test_options_take_pythons_own_types_and_overrule_a_project(shop, project, tmp_path):
    options = {"timeout": datetime.timedelta(seconds=5), "output": tmp_path / "books.csv", "exclude": {"*/vingt*"}}
    books = list(trawlnet.crawl(shop, project=project / "examples/shop.toml", columns=("title", "stock"), **options))
    assert min(books, key=str) == {"title": "Moby-Dick", "stock": 12}
    assert len(books) == len((tmp_path / "books.csv").read_text().splitlines()) - 1 == 2


def test_leaving_the_loop_stops_the_crawl(site, place, temporary):
    chain = site(endless)
    for page in trawlnet.crawl(chain.url, **place):
        if page.depth == 5:
            break
    time.sleep(0.3)
    requests = len(chain.hits)
    time.sleep(0.5)
    assert (len(chain.hits), temporary()) == (requests, [])


@pytest.mark.parametrize("how", ["break", "cancel", "with"])
def test_leaving_an_async_loop_stops_the_crawl(site, temporary, how):
    chain = site(endless)

    async def read():
        crawl = trawlnet.crawl(chain.url)
        if how == "with":
            async with crawl:
                assert [(await anext(crawl)).depth for _ in range(3)] == [0, 1, 2]
            return
        async for page in crawl:
            if page.depth == 5 and how == "break":
                break
            if page.depth == 5:
                asyncio.current_task().cancel()

    async def main():
        (outcome,) = await asyncio.gather(read(), return_exceptions=True)
        assert isinstance(outcome, asyncio.CancelledError) if how == "cancel" else outcome is None
        await asyncio.sleep(0.3)
        requests = len(chain.hits)
        await asyncio.sleep(0.3)
        assert (len(chain.hits), temporary()) == (requests, [])

    asyncio.run(main())


def test_closing_ends_the_loop_although_pages_are_in_hand(site):
    chain, depths = site(endless), []
    crawl = trawlnet.crawl(chain.url, on_page=lambda page: [page, page.follow("/1")])
    for page in crawl:
        depths.append(page.depth)
        time.sleep(0.2)
        if page.depth == 2:
            crawl.close()
    assert depths == [0, 1, 2]


def test_with_a_store_the_same_call_resumes_and_then_recrawls(site, tmp_path):
    chain, options = site(endless), {"db": tmp_path / "a.db", "max_pages": 30, "delay": "20ms"}
    assert next(iter(trawlnet.crawl(chain.url, **options))).depth == 0
    assert len(chain.fetched()) < 30
    assert [page.depth for page in trawlnet.crawl(chain.url, **options)] == list(range(30))
    assert {page.change for page in trawlnet.crawl(chain.url, **options)} == {"unchanged"}


def test_the_crawl_goes_on_while_python_is_busy_and_python_while_it_waits(site):
    chain = site(lambda path: time.sleep(1) if path == "/200" else endless(path))
    ticks, done = [], threading.Event()
    crawl = iter(trawlnet.crawl(chain.url))
    next(crawl)
    eventually(lambda: len(chain.fetched()) >= 200)

    def tick():
        while not done.wait(0.01):
            ticks.append(1)

    threading.Thread(target=tick).start()
    assert len(list(crawl)) == 200
    done.set()
    assert len(ticks) > 10


def test_ctrl_c_raises_although_no_page_comes(site, temporary):
    hung = site(lambda _: time.sleep(60))
    script = f"import trawlnet\ntry: list(trawlnet.crawl({hung.url!r}))\nexcept KeyboardInterrupt: print('raised')"
    process = subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True)
    eventually(lambda: hung.hits)
    process.send_signal(signal.SIGINT)
    assert (process.communicate(timeout=20)[0], temporary()) == ("raised\n", [])


def test_a_run_in_a_daemon_thread_is_stopped_at_exit(site, temporary):
    script = f"""
import threading, trawlnet
has_begun = threading.Event()
job = trawlnet.Job({site(endless).url!r}, on_page=lambda _: has_begun.set())
threading.Thread(target=lambda: print(trawlnet.run(job), flush=True), daemon=True).start()
has_begun.wait()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60, check=True)
    assert (done.stdout, done.stderr, temporary()) == ("", "", [])


def test_a_plain_run_does_not_load_asyncio(site):
    script = f"import sys, trawlnet; trawlnet.run(trawlnet.Job({site({'/': ''}).url!r})); print(*sys.modules)"
    assert "asyncio" not in subprocess.check_output([sys.executable, "-c", script], text=True, timeout=60).split()


def test_a_callback_may_follow_more_than_one_request_holds(site, place):
    def on_page(page):
        return {"size": len(page.data)} if page.data else [page.follow(f"/{n}", "x" * 60_000) for n in range(80)]

    items = trawlnet.run(Job(site(lambda _: "").url, on_page=on_page), follow="none", **place)
    assert items == [{"size": 60_000}] * 80


def test_data_keeps_every_digit_of_a_float(site):
    def on_page(page):
        return page.data or page.follow("/a", {"x": 93823.95863487941})

    assert trawlnet.run(Job(site(lambda _: "").url, on_page=on_page), follow="none") == [{"x": 93823.95863487941}]


def test_a_url_added_for_the_last_page_is_still_fetched(site, place):
    pages = site({"/": "", "/a": "", "/b": ""})
    crawl, seen = trawlnet.crawl(pages.url, follow="none", **place), []
    for page in crawl:
        time.sleep(0.3)
        seen.append(page)
        if len(seen) < 3:
            crawl.add(pages.url + ["/a", "/b"][len(seen) - 1])
    assert paths(seen) == ["/", "/a", "/b"]
    with pytest.raises(trawlnet.CrawlError, match="ended"):
        crawl.add(pages.url)


def test_pause_resume_and_cancel(site, place):
    chain = site(endless)
    crawl = trawlnet.crawl(chain.url, delay="5ms", **place)
    for page in crawl:
        if page.depth == 1:
            crawl.pause()
            time.sleep(0.3)
            requests = len(chain.hits)
            time.sleep(0.3)
            assert len(chain.hits) == requests
            crawl.resume()
        if page.depth > 1 and page.depth == requests + 3:
            crawl.cancel()
    assert crawl.summary.cancelled


@dataclasses.dataclass
class Book:
    title: str
    shelf: str


def parse(page, suffix, *, seen):
    seen.append(page.url)
    if page.data:
        yield Book(page.xpath("string(//h1)")[0] + suffix, page.data["shelf"])
    for link in page.css("li a"):
        yield page.follow(link, data={"shelf": page.first("h1").text})
    yield page.follow(page.first("a.next@href"), next=True)


async def parse_slowly(page, *args, **kwargs):
    await asyncio.sleep(0.1)
    for value in parse(page, *args, **kwargs):
        yield value


async def parse_into_a_list(page, *args, **kwargs):
    return list(parse(page, *args, **kwargs))


@pytest.mark.parametrize("callback", [parse, parse_slowly, parse_into_a_list])
@pytest.mark.parametrize("is_async", [False, True])
def test_a_callback_replaces_link_following(site, callback, is_async, place):
    shop = site(
        {
            "/list/1": "<h1>One</h1><li><a href=/book/a>a</a></li><a class=next href=2>n</a><a href=ignored>i</a>",
            "/list/2": "<h1>Two</h1><li><a href=/book/b>b</a><li><a href=mailto:x>x</a>",
            "/book/a": "<h1>A</h1>",
            "/book/b": "<h1>B</h1>",
        }
    )
    seen = []
    options = {"args": ["!"], "kwargs": {"seen": seen}, "auto_follow": False, "max_depth": 1, **place}
    crawl = trawlnet.crawl(shop.url + "/list/1", on_page=callback, **options)

    async def gather():
        return [item async for item in crawl]

    items = asyncio.run(gather()) if is_async else list(crawl)
    assert sorted(items, key=str) == [{"title": "A!", "shelf": "One"}, {"title": "B!", "shelf": "Two"}]
    assert shop.fetched() == ["/book/a", "/book/b", "/list/1", "/list/2"] and len(seen) == 4


def test_feeds_sitemaps_and_errors_have_callbacks_of_their_own(site, place):
    feed = "<rss version='2.0'><channel><item><title>Post</title><link>/post</link></item></channel></rss>"
    blog = site(
        {
            "/": "<link rel=alternate type=application/rss+xml href=/feed>" + links("/unwanted"),
            "/feed": ("application/rss+xml", feed),
            "/sitemap.xml": ("text/xml", "<urlset><url><loc>/gone</loc></url><url><loc>/unwanted</loc></url></urlset>"),
            "/post": "<title>Post</title>",
        }
    )
    items = trawlnet.crawl(
        blog.url,
        auto_follow=False,
        on_page=lambda page: {"page": page.title},
        on_feed=lambda feed: [{"entry": feed.entries[0].title}, feed.follow(feed.entries[0].url)],
        on_sitemap=lambda sitemap: [{"listed": len(sitemap.entries)}, sitemap.follow(sitemap.entries[0].url)],
        on_error=lambda page: {"error": page.status},
        **place,
    )
    expected = [{"page": None}, {"page": "Post"}, {"entry": "Post"}, {"listed": 2}, {"error": 404}]
    assert sorted(items, key=str) == sorted(expected, key=str)


def test_a_callbacks_exception_reaches_the_caller_and_stops_every_job(site, temporary):
    chain = site(endless)

    async def fail(_):
        raise KeyError("mine")

    for callback in (lambda _: {}["mine"], fail):
        with pytest.raises(KeyError, match="mine"):
            trawlnet.run([Job(chain.url), Job(chain.url, on_page=callback)])
        assert temporary() == []
    with pytest.raises(trawlnet.UsageError, match="page.follow"):
        trawlnet.run(Job(chain.url, on_page=lambda page: page.links))


def test_an_async_generator_keeps_its_task_and_cleans_up_when_left(shop):
    name, cleaned = contextvars.ContextVar("name"), threading.Event()

    async def parse(page):
        token = name.set("kept")
        try:
            for _ in range(3):
                yield {"task": asyncio.current_task(), "name": name.get()}
        finally:
            await asyncio.sleep(0.01)
            name.reset(token)
            cleaned.set()

    first, *others = trawlnet.run(Job(shop, follow="none", on_page=parse))
    assert (first["name"], others) == ("kept", [first, first])
    cleaned.clear()
    for _ in trawlnet.crawl(shop, on_page=parse):
        break
    assert cleaned.wait(10)


def test_none_leaves_a_jobs_option_to_the_run(shop):
    assert len(trawlnet.run(Job(shop, max_pages=None, args=None), max_pages=1)) == 1


def test_any_iterable_is_a_list_for_every_job_and_run(shop):
    job = Job(seeds=(url for url in [shop]), follow=polars.Series(["none"]), exclude={"/x": 1}.keys())
    for _ in range(2):
        pages = trawlnet.run([job, job], with_=iter(["text"]))
        assert ["text" in page for page in pages] == [True, True]


def test_a_dataclass_may_hold_what_cannot_be_copied(shop):
    Box, lock = dataclasses.make_dataclass("Box", ["held"]), threading.Lock()
    items = trawlnet.run(Job(shop, follow="none", on_page=lambda page: Box([Box(lock)])))
    assert items == [{"held": [{"held": lock}]}]


def test_an_async_callback_may_exit(site):
    async def leave(_):
        sys.exit(3)

    with pytest.raises(SystemExit, match="3"):
        trawlnet.run(Job(site({"/": ""}).url, on_page=leave))


def test_a_url_is_relative_to_the_page_that_follows_it(site):
    pages, seen = site({"/a/": "", "/b/c/": "", "/a/late": ""}), []

    def on_page(page):
        seen.append(page)
        return seen[0].follow("/b/c/" if len(seen) == 1 else "late")

    trawlnet.run(Job(pages.url + "/a/", on_page=on_page, auto_follow=False))
    assert [(page.url, page.parent) for page in seen[2:]] == [(pages.url + "/a/late", pages.url + "/a/")]


def test_runs_callbacks_and_arguments_hold_for_the_jobs_without_their_own(site):
    url = site(endless).url
    jobs = [Job(url), Job(url, args=["own"], auto_follow=True, max_pages=2), Job(url, on_page=lambda *_: {"tag": None})]
    items = trawlnet.run(jobs, on_page=lambda _, tag: {"tag": tag}, args=["common"], auto_follow=False)
    assert [(jobs.index(item.job), item["tag"]) for item in items] == [(0, "common"), (1, "own"), (1, "own"), (2, None)]


def test_a_job_renders_and_runs_a_step_beside_one_that_does_neither(site, tmp_path):
    url = site({"/": "<script>document.write('<h1>Drawn</h1>')</script>"}).url
    step = tmp_path / "step.js"
    step.write_text("export function page(page, args) { page.fields.h1 = page.first('h1').text + args.mark }")
    plain, drawn = trawlnet.run([Job(url), Job(url, render=True, step={"script": step, "args": {"mark": "!"}})])
    assert (plain.first("h1"), drawn.first("h1").text, drawn.fields) == (None, "Drawn", {"h1": "Drawn!"})


def test_jobs_run_side_by_side_and_keep_one_delay_between_them(site):
    both = threading.Barrier(2, timeout=20)
    meeting = site(lambda path: f"<title>{both.wait()}</title>" if path == "/meet" else None)
    jobs = [Job(meeting.url + "/meet", on_page=lambda page, own: {"own": own}, args=[object()]) for _ in range(2)]
    results = trawlnet.run(jobs, follow="none", per_domain=2)
    assert [(result.job, result["own"]) for result in results] == [(job, job.args[0]) for job in jobs]

    polite = site(endless)
    assert len(trawlnet.run([Job(f"{polite.url}/{n}") for n in range(3)], follow="none", delay=0.2)) == 3
    assert polite.hits[-1][1] - polite.hits[0][1] > 0.19 * (len(polite.hits) - 1)
    assert len(trawlnet.run([Job(f"{polite.url}/{n}", follow="none") for n in range(150)])) == 150
    assert trawlnet.run([]) == []


def test_two_jobs_cannot_share_a_run(site, tmp_path, cluster):
    chain = site(endless)
    for place in ({"db": tmp_path / "a.db"}, {"coordinator": cluster}):
        with pytest.raises(trawlnet.UsageError, match="`name` of its own"):
            trawlnet.run([Job(chain.url), Job(chain.url)], max_pages=3, **place)
        assert len(trawlnet.run([Job(chain.url), Job(chain.url, name="b")], max_pages=3, **place)) == 6


def title_of(url):
    return trawlnet.run([Job(url, follow="none", on_page=parse_title)])[0]["title"]


async def parse_title(page):
    return {"title": page.title}


def test_run_works_again_from_threads_in_a_loop_and_after_a_fork(site, tmp_path):
    pages = site(lambda path: f"<title>{path}</title>")
    urls, titles = [f"{pages.url}/{n}" for n in range(8)], [f"/{n}" for n in range(8)]

    async def in_a_loop():
        return list(map(title_of, urls))

    assert asyncio.run(in_a_loop()) == titles
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(title_of, urls)) == titles
    with trawlnet.crawl(site(endless).url, max_pages=50) as parents:
        next(parents)
        with multiprocessing.get_context("fork").Pool(2) as forks:
            assert forks.map_async(title_of, urls).get(timeout=60) == titles
        assert len(list(parents)) == 49


def test_a_crawl_that_cannot_go_on_raises_by_its_cause(site, closed):
    with pytest.raises(trawlnet.UnavailableError, match=closed):
        list(trawlnet.crawl(closed, coordinator=closed))
    with pytest.raises(trawlnet.StoppedError, match="no proxy works"):
        list(trawlnet.crawl(site({}).url, proxy=closed))
    crawl = trawlnet.crawl(site({}).url)
    assert [page.status for page in crawl] == [404] and "answered 404" in crawl.summary.warning


def test_the_package_has_the_command_and_stubs_that_fit(shop):
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(
            [sys.executable, "-m", "trawlnet", "crawl", shop, "--max-pages=1"],
            cwd=folder,
            capture_output=True,
            check=True,
        )
    assert json.loads(done.stdout)["status"] == 200
    stubs = Path(trawlnet.__file__).with_name("_native.pyi").read_text()
    for native in (trawlnet.Element, trawlnet._native.Batch, trawlnet._native.Record):
        assert all(f"def {name}(" in stubs for name in vars(native) if not name.startswith("_"))


def test_log_variables_are_for_the_command_only(site, monkeypatch):
    monkeypatch.setenv("TRAWLNET_LOG_LEVEL", "loud")
    assert [page.status for page in trawlnet.crawl(site({"/": ""}).url)] == [200]
