"""The dashboard in Chromium, and metrics, logs, traces and reflection as other people's tools read them."""

import collections
import csv
import http.server
import json
import os
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
import threading
import time
import urllib.error
import urllib.request
from pathlib import Path

import grpc
import pytest
from conftest import eventually, free_port
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from playwright.sync_api import expect, sync_playwright

MARKUP = "<img src=x onerror=\"document.title='owned'\"><b>bold</b>"
expect.set_options(timeout=30_000)


def shop_of(count):
    def answer(path):
        if path == "/":
            return "".join(f"<a href={to}></a>" for to in ["/missing", "/private", *(f"/{n}" for n in range(count))])
        if path == "/robots.txt":
            return "text/plain", "User-agent: *\nDisallow: /private"
        escaped = MARKUP.replace("<", "&lt;")
        return f"<title>{MARKUP}</title><h1>{escaped}</h1>" if path[1:].isdigit() else None

    return answer


@pytest.fixture
def tab():
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        faults = []
        page.on("pageerror", faults.append)
        yield page
        assert faults == []


def ask(url, method="GET", **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    try:
        with urllib.request.urlopen(urllib.request.Request(url, method=method, headers=headers)) as answer:
            return answer.status, answer.read().decode()
    except urllib.error.HTTPError as refusal:
        return refusal.code, refusal.read().decode()


def test_an_operator_follows_and_steers_a_crawl(site, coordinator, worker, command, tab):
    shop, (_, url) = site(shop_of(5000)), coordinator("--token=op", "--worker-token=w")
    tab.goto(url)
    for token, outcome in [("w", "not the operators' token"), ("op", "No crawls yet")]:
        tab.get_by_label("Token").fill(token)
        tab.get_by_role("button", name="Open").click()
        expect(tab.get_by_text(outcome)).to_be_visible()

    cluster = ["--coordinator", url, "--token=op"]
    command("crawl", shop.url, "--name=shop", "--field=heading=h1", "--delay=50ms", "--detach", *cluster)
    expect(tab.locator("#limit")).to_contain_text("too few workers")
    worker(url, "--token=w")
    expect(tab.locator("#limit")).to_contain_text("politeness on 127.0.0.1 (one request each 50ms)")
    for part, words in [
        ("statuses", "404"),
        ("skips", "robots"),
        ("busiest", "127.0.0.1"),
        ("workers", socket.gethostname()),
    ]:
        expect(tab.locator(f"#{part}")).to_contain_text(words)
    expect(tab.locator("#figures")).to_contain_text("at least, at this rate")
    expect(tab.locator("#chart polyline").first).to_be_visible()
    expect(tab.locator("#pages span.name").first).to_have_text(MARKUP)
    expect(tab.locator("#pages .chip").first).to_have_text(f"heading {MARKUP}")
    assert (tab.locator("#pages img, #pages b").count(), tab.title()) == (0, "shop: running · trawlnet")

    for path, words in [
        ("/0", "HTTP 200"),
        ("/private", "Disallow: /private"),
        ("/4999", "waits behind"),
        ("/x", "never linked"),
    ]:
        tab.get_by_label("URL", exact=True).fill(shop.url + path)
        tab.get_by_role("button", name="Why").click()
        expect(tab.locator("#answer")).to_contain_text(words)

    for buttons, state in [
        (["Pause"], "paused"),
        (["Resume"], "running"),
        (["Cancel", "Keep it", "Pause"], "paused"),
        (["Cancel", "Cancel the run"], "cancelled"),
    ]:
        for button in buttons:
            tab.get_by_role("button", name=button, exact=True).click()
        expect(tab.locator("#heading .pill")).to_have_text(state)
        assert json.loads(command("status", "shop", "--json", *cluster))["state"] == state

    tab.get_by_label("Format").select_option("csv")
    with tab.expect_download() as download:
        tab.get_by_role("button", name="Download").click()
    command("export", "shop", "-o", "shop.csv", *cluster)
    with open("shop.csv", newline="") as exported, open(download.value.path(), newline="") as downloaded:
        assert list(csv.reader(downloaded)) == list(csv.reader(exported))
    assert (download.value.suggested_filename, ask(download.value.url)[0]) == ("shop.csv", 400)

    tab.goto(f"{url}/#other")
    expect(tab.get_by_text("There is no such crawl")).to_be_visible()
    tab.get_by_role("link", name="shop").click()
    expect(tab.locator("#heading")).to_be_visible()
    tab.set_viewport_size({"width": 360, "height": 700})
    assert tab.evaluate("document.documentElement.scrollWidth") == 360


def test_a_local_crawl_serves_it_on_request(site, start, tab):
    def slow(path):
        return ("text/plain", "User-agent: *\nCrawl-delay: 1") if path == "/robots.txt" else shop_of(100)(path)

    crawl, url = start("crawl", site(slow).url, "--dashboard=127.0.0.1:0", until=r"http://[\d.:]+/")
    tab.goto(url)
    expect(tab.locator("#throttled")).to_contain_text("Crawl-delay of 1s")
    assert "trawlnet_worker_connected 1" in ask(url + "metrics")[1]
    crawl.send_signal(signal.SIGSTOP)
    expect(tab.locator("#trouble")).to_contain_text("No answer")
    crawl.send_signal(signal.SIGCONT)
    expect(tab.locator("#trouble")).to_be_hidden()
    crawl.kill()
    expect(tab.locator("#trouble")).to_contain_text("the crawl has ended")


def test_other_sites_can_neither_read_nor_steer(coordinator, command, site):
    _, url = coordinator()
    command("crawl", site({}).url, "--name=a", "--detach", "--coordinator", url)
    pause = f"{url}/api/change?crawl=a&action=pause"
    for path in ("/", "/api/overview", "/metrics"):
        assert [ask(url + path, Host=host)[0] for host in ("localhost:1", "[::1]", "rebound.example:7700")] == [
            200,
            200,
            403,
        ]
    assert ask(f"{url}/api/overview", Sec_Fetch_Site="same-site")[0] == 403
    assert [
        ask(pause)[0],
        ask(pause, "POST")[0],
        ask(pause, "POST", X_Trawlnet="1", Sec_Fetch_Site="cross-site")[0],
    ] == [405, 403, 403]
    # A form can post these bytes: a frame with a ChangeRequest that pauses the crawl.
    call = urllib.request.Request(
        f"{url}/trawlnet.v1.Control/Change", b"\0\0\0\0\x05\x0a\x01a\x10\x01", {"Origin": "null"}
    )
    assert urllib.request.urlopen(call).headers["grpc-status"] == "7"
    assert json.loads(command("status", "a", "--json", "--coordinator", url))["state"] == "running"
    assert ask(pause, "POST", X_Trawlnet="1") == (200, '"paused"')


def test_the_metrics_pass_promtool_and_agree_with_the_records(site, coordinator, worker, command, closed):
    health = free_port()
    shop, (_, url) = site(shop_of(40)), coordinator("--token=op", "--worker-token=w")
    worker(url, "--token=w", f"--health={health}")
    cluster = ["--coordinator", url, "--token=op"]
    command("crawl", shop.url, closed, "--name=shop", "--retries=0", *cluster)
    records = list(map(json.loads, command("export", "shop", *cluster).splitlines()))
    assert [ask(f"{url}/metrics")[0], ask(f"{url}/api/overview", Authorization="Bearer w")[0]] == [401, 403]
    values = {}
    for _, text in [ask(f"{url}/metrics", Authorization="bearer w"), ask(f"http://127.0.0.1:{health}/metrics")]:
        subprocess.run(["promtool", "check", "metrics"], input=text, text=True, check=True)
        values |= {name: float(value) for name, value in re.findall(r"^trawlnet_(\S+) (\S+)$", text, re.MULTILINE)}
    assert collections.Counter(record["status"] for record in records) == {200: 41, 404: 1, None: 1}
    expected = {
        'records_total{crawl="shop"}': len(records),
        'failed_records_total{crawl="shop"}': 2,
        'responses_total{crawl="shop",status="200"}': 41,
        'responses_total{crawl="shop",status="404"}': 1,
        'record_bytes_total{crawl="shop"}': sum(record["size"] or 0 for record in records),
        'skips_total{crawl="shop",reason="robots"}': len(command("export", "shop", "--skipped", *cluster).splitlines()),
        'crawl_state{crawl="shop",state="finished"}': 1,
        'queued_urls{crawl="shop"}': 0,
    }
    assert {name: values.get(name) for name in expected} == expected
    assert sum(value for name, value in values.items() if name.startswith("errors_total")) == 1
    assert sum(values[f'worker_requests_total{{outcome="{kind}xx"}}'] for kind in "2345") == len(shop.hits)


def test_every_metric_that_grafana_and_the_alerts_use_exists(site, start, project, closed):
    _, url = start(
        "crawl",
        site(shop_of(999)).url,
        closed,
        "--retries=0",
        "--delay=50ms",
        "--dashboard=127.0.0.1:0",
        until=r"http://[\d.:]+/",
    )
    files = [project / "deploy/monitoring" / name for name in ("grafana.json", "alerts.yml")] + [
        project / "docs/watching.md"
    ]
    used = {name for file in files for name in re.findall(r"trawlnet_[a-z_]+", file.read_text())}
    assert len(used) > 10
    eventually(lambda: used <= set(re.findall(r"trawlnet_[a-z_]+", ask(url + "metrics")[1])))


@pytest.mark.parametrize(
    ("flags", "limit", "words"),
    [
        (["--delay=1s"], "politeness", "politeness on 127.0.0.1 (one request each 1s)"),
        (["--per-domain=2", "--delay=5ms"], "politeness", "politeness on 127.0.0.1 (2 requests at a time)"),
        (["--per-domain=50", "--concurrency=2"], "workers", "too few workers"),
        (["--per-domain=50", "--rate=3"], "rate", "the crawl's own --rate"),
        (["--seeds=-"], "client", "the rest of its seeds"),
    ],
)
def test_status_names_the_limit(site, command, flags, limit, words):
    pages = shop_of(0 if limit == "client" else 5000)
    slow = site(lambda path: time.sleep(0.1) or pages(path))
    arguments = [os.environ["TRAWLNET"], "crawl", slow.url, "--name=a", *flags]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as crawl:
        try:
            print(*[slow.url] * 5000, sep="\n", file=crawl.stdin, flush=True) if limit == "client" else None
            eventually(lambda: len(slow.fetched()) > 1)
            eventually(lambda: json.loads(command("status", "a", "--json"))["limit"] == limit)
            eventually(lambda: f"is limited by {words}" in command("status", "a") and words in command("status"))
        finally:
            crawl.kill()
    assert json.loads(command("status", "a", "--json"))["limit"] is None


@pytest.mark.parametrize(
    ("answer", "timeout", "words"),
    [
        (lambda: 1 / 0, "30s", "trouble with 127.0.0.1 (failing: "),
        (lambda: time.sleep(60), "1s", "trouble with 127.0.0.1 (failing: timeout)"),
        (lambda: time.sleep(60), "50s", "slow answers from 127.0.0.1 (no request has ended for "),
    ],
)
def test_a_site_in_trouble_is_not_taken_for_politeness(site, start, command, answer, timeout, words):
    pages = shop_of(50)
    broken = site(lambda path: answer() if path[1:].isdigit() else pages(path))
    start("crawl", broken.url, "--name=a", "--delay=200ms", f"--timeout={timeout}", "--log-level=info", until="loading")
    eventually(lambda: f"limited by {words}" in command("status", "a"))
    status = json.loads(command("status", "a", "--json"))
    assert (status["limit"], status["retried"] > 0) == (("retries", True) if "failing" in words else ("sites", False))


def test_the_time_left_is_that_of_the_slowest_domain(site, start, command):
    port = site(lambda path: "<p>").server.server_port
    hosts = ["large"] * 1000 + [f"small{n}" for n in range(30)] * 200
    Path("seeds").write_text("".join(f"http://{host}.test:{port}/{n}\n" for n, host in enumerate(hosts)))

    def is_right():
        status = json.loads(command("status", "a", "--json"))
        return 900 < (status["seconds_left"] or 0) < 1010 and "politeness on large.test" in status["limited_by"]

    # A resumed run must count its domains' URLs in the store.
    for _ in range(2):
        flags = ["--seeds=seeds", "--name=a", "--follow=none", "--resolve=*.test=127.0.0.1", "--log-level=info"]
        crawl, _ = start("crawl", *flags, until="loading")
        time.sleep(2)
        eventually(is_right)
        crawl.kill()
        crawl.wait()


def test_the_time_left_is_not_that_of_a_fast_start_under_a_page_limit(site, start, command):
    fast, slow = site(lambda path: "<p>"), site(lambda path: ("text/plain", "User-agent: *\nCrawl-delay: 5"))
    seeds = [f"{fast.url}/{n}" for n in range(300)] + [
        f"http://slow.test:{slow.server.server_port}/{n}" for n in range(20)
    ]
    flags = ["--follow=none", "--resolve=slow.test=127.0.0.1", "--delay=0", "--max-pages=315", "--log-level=info"]
    start("crawl", *seeds, "--name=a", *flags, until="loading")
    eventually(lambda: json.loads(command("status", "a", "--json"))["records"] > 300)
    status = json.loads(command("status", "a", "--json"))
    assert 0.8 < status["seconds_left"] / (5 * (315 - status["records"])) < 1.3


def test_slow_answers_are_not_taken_for_the_delay(site, start, command):
    chain = site(lambda path: time.sleep(0.3) or f"<a href=/{len(chain.hits)}></a>")
    start("crawl", chain.url, "--name=a", "--delay=10ms", "--max-time=5m", "--log-level=info", until="loading run")
    eventually(lambda: len(chain.hits) > 10)
    assert re.search("(?s)it needs at least .* limited by the sites' answers", command("status", "a"))


def test_status_names_a_database_that_takes_no_results(site, coordinator, worker, command):
    shop, (_, url) = site(shop_of(5000)), coordinator()
    worker(url)
    command("crawl", shop.url, "--name=a", "--delay=20ms", "--detach", "--coordinator", url)
    eventually(lambda: "politeness" in command("status", "a", "--coordinator", url))
    hog = sqlite3.connect("cluster.db", timeout=30)
    hog.execute("BEGIN IMMEDIATE")
    eventually(lambda: "limited by the database" in command("status", "a", "--coordinator", url))
    hog.close()
    eventually(lambda: "politeness" in command("status", "a", "--coordinator", url))


def test_a_lease_its_fetches_and_their_commit_are_one_trace(site, coordinator, worker, command):
    traces = collections.defaultdict(list)

    class Collector(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            sent = ExportTraceServiceRequest.FromString(self.rfile.read(int(self.headers["Content-Length"])))
            for resource in sent.resource_spans if self.path == "/v1/traces" else []:
                service = attributes(resource.resource)["service.name"]
                for span in (span for scope in resource.scope_spans for span in scope.spans):
                    traces[span.trace_id].append((service, span))
            self.send_response(200)
            self.end_headers()

    def attributes(holder):
        return {each.key: each.value.string_value or each.value.int_value for each in holder.attributes}

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Collector) as collector:
        threading.Thread(target=collector.serve_forever, daemon=True).start()
        otlp = f"--otlp=http://127.0.0.1:{collector.server_port}"
        shop, (process, url) = site(shop_of(10)), coordinator(otlp)
        processes = [worker(url, otlp), process]
        command("crawl", shop.url, "--coordinator", url)
        for process in processes:
            process.terminate()
            process.wait()
        eventually(
            lambda: sum(span.name == "fetch" for trace in list(traces.values()) for _, span in trace) == len(shop.hits)
        )
        collector.shutdown()
    fetched = {}
    for trace in traces.values():
        names = {(service, span.name) for service, span in trace}
        assert names == {
            ("trawlnet-coordinator", "lease"),
            ("trawlnet-worker", "fetch"),
            ("trawlnet-coordinator", "commit"),
        }
        (lease,) = [span for _, span in trace if span.name == "lease"]
        assert {span.parent_span_id for _, span in trace if span is not lease} == {lease.span_id}
        fetched |= {
            each["url.full"]: each["http.response.status_code"]
            for each in (attributes(span) for _, span in trace if span.name == "fetch")
        }
    assert (fetched[f"{shop.url}/3"], fetched[f"{shop.url}/missing"]) == (200, 404)


@pytest.mark.parametrize(
    ("variables", "paths"),
    [
        ({}, {"/all/v1/traces"}),
        ({"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": "{}/own"}, {"/own"}),
        ({"OTEL_SDK_DISABLED": "true"}, set()),
        ({"OTEL_TRACES_EXPORTER": "none"}, set()),
    ],
)
def test_opentelemetry_s_variables_are_obeyed(site, tmp_path, variables, paths):
    collector, slow = site({}), site(lambda path: time.sleep(0.5) or "<p>")
    variables = {"OTEL_EXPORTER_OTLP_ENDPOINT": "{}/all", **variables}
    environment = {name: value.format(collector.url) for name, value in variables.items()}
    subprocess.run([os.environ["TRAWLNET"], "crawl", slow.url], cwd=tmp_path, env=environment, check=True)
    assert set(collector.fetched()) == paths
    subprocess.run([os.environ["TRAWLNET"], "status"], cwd=tmp_path, env=dict.fromkeys(variables, "x://"), check=True)


def test_a_collector_that_never_answers_holds_up_nothing(site, command):
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        records = command("crawl", site(shop_of(300)).url, f"--otlp=127.0.0.1:{deaf.getsockname()[1]}")
    assert len(records.splitlines()) == 302


def test_logs_have_a_format_a_level_and_a_destination(site, start, tmp_path):
    shop = site(shop_of(2))
    crawl, _ = start(
        "crawl", shop.url, "--header=X-Key: hunter", "--log-format=json", "--log-level=debug", until="Finished"
    )
    crawl.wait()
    lines = list(map(json.loads, crawl.log.read_text().splitlines()))
    assert {(line["url"], line["status"]) for line in lines if line["level"] == "DEBUG"} >= {
        (f"{shop.url}/missing", 404)
    }
    assert all(line["timestamp"] and line["message"] for line in lines) and "hunter" not in crawl.log.read_text()

    for _ in range(2):
        start("crawl", f"{shop.url}/missing", "--log-file=errors.log", "--log-level=error", until="no page succeeded")[
            0
        ].wait()
    assert [line.split()[1:5] for line in (tmp_path / "errors.log").read_text().splitlines()] == [
        ["ERROR", "no", "page", "succeeded:"]
    ] * 2


def test_reflection_describes_the_services(coordinator):
    with grpc.insecure_channel(coordinator()[1].removeprefix("http://")) as channel:
        described = ProtoReflectionDescriptorDatabase(channel)
        assert {"trawlnet.v1.Control", "trawlnet.v1.Work", "grpc.health.v1.Health"} <= set(described.get_services())
        assert "Status" in [
            call.name for call in described.FindFileContainingSymbol("trawlnet.v1.Control").service[0].method
        ]
