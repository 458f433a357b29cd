"""Sites on loopback, the `trawlnet` binary, and a cluster."""

import functools
import http.server
import os
import re
import socket
import subprocess
import threading
import time
from pathlib import Path

import pytest
from manual import PROJECT, Example


def eventually(find):
    for _ in range(1200):
        if found := find():
            return found
        time.sleep(0.05)
    pytest.fail("it did not happen within a minute")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return spare.getsockname()[1]


@pytest.fixture
def project():
    return PROJECT


@pytest.fixture
def serve():
    servers = []

    def start(folder):
        handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
        servers.append(http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=servers[-1].serve_forever, daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}"

    yield start
    for server in servers:
        server.shutdown()


@pytest.fixture
def shop(serve):
    return serve(PROJECT / "examples/site")


@pytest.fixture
def app(serve):
    return serve(PROJECT / "examples/app")


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs it in an empty folder, which is also the test's."""
    monkeypatch.chdir(tmp_path)

    for_chromium = {
        name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH", "FONTCONFIG_FILE") if name in os.environ
    }

    def run(*arguments):
        done = subprocess.run(
            [os.environ["TRAWLNET"], *arguments],
            capture_output=True,
            text=True,
            env=for_chromium,
            timeout=60,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def example(request, tmp_path, monkeypatch):
    """Runs the code under the heading that the test is named after, in its module's `PAGE`, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(os.environ["TRAWLNET"]).parent), prepend=os.pathsep)
    Path("examples").symlink_to(PROJECT / "examples")
    example = Example(request.module.PAGE[request.node.name])
    yield example
    assert example.has_run


class Site:
    """`answer(path)` gives HTML, `(content_type, body)`, or None for a 404."""

    def __init__(self, answer):
        self.hits = []
        site = self

        class Handler(http.server.BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_GET(self):
                site.hits.append((self.path, time.monotonic()))
                found = answer(self.path)
                media, body = found if isinstance(found, tuple) else ("text/html", found or "")
                self.send_response(404 if found is None else 200)
                self.send_header("Content-Type", media)
                self.send_header("Content-Length", str(len(body.encode())))
                self.end_headers()
                self.wfile.write(body.encode())

            def do_POST(self):
                self.rfile.read(int(self.headers["Content-Length"]))
                self.do_GET()

            def log_message(self, *_):
                pass

        self.server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.handle_error = lambda *_: None
        threading.Thread(target=self.server.serve_forever, args=(0.05,), daemon=True).start()
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def fetched(self):
        return sorted(path for path, _ in self.hits if path not in ("/robots.txt", "/sitemap.xml"))


@pytest.fixture
def site():
    """Makes a site from a function, or from a dict by path."""
    sites = []

    def start(pages):
        sites.append(Site(pages if callable(pages) else pages.get))
        return sites[-1]

    yield start
    for each in sites:
        each.server.shutdown()


@pytest.fixture
def start(tmp_path):
    """Starts a command, and waits for a pattern on its standard error. Gives the process and the match."""
    processes = []

    def run(*arguments, until):
        log = tmp_path / f"{len(processes)}.log"
        with log.open("w") as stderr:
            command = [os.environ["TRAWLNET"], *arguments]
            processes.append(subprocess.Popen(command, cwd=tmp_path, env={}, stdout=subprocess.DEVNULL, stderr=stderr))
        processes[-1].log = log
        return processes[-1], eventually(lambda: re.search(until, log.read_text()))[0]

    yield run
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture
def coordinator(start):
    def run(*flags):
        arguments = ["coordinator", "--db=cluster.db", "--listen=127.0.0.1:0", *flags]
        process, address = start(*arguments, until=r"(?<=listening on )[\d.:]+")
        return process, f"http://{address}"

    return run


@pytest.fixture
def worker(start):
    return lambda url, *flags: start(
        "worker", "--coordinator", url, "--allow-private=127.0.0.0/8", *flags, until="working for"
    )[0]


@pytest.fixture
def cluster(coordinator, worker):
    """The URL of a coordinator that has one worker."""
    _, url = coordinator()
    worker(url)
    return url


@pytest.fixture
def closed():
    """The URL of a port that refuses every connection."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.2", 0))
        yield f"http://127.0.0.2:{bound.getsockname()[1]}"
