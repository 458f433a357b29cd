"""Other people's readers, held against what the `trawlnet` binary writes."""

import functools
import http.server
import os
import subprocess
import threading
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[3]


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
def trawlnet(tmp_path, monkeypatch):
    """Runs it in an empty folder, which is also the test's."""
    monkeypatch.chdir(tmp_path)

    for_chromium = {name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ}

    def run(*arguments):
        done = subprocess.run(
            [os.environ["TRAWLNET"], *arguments], capture_output=True, text=True, env=for_chromium, timeout=60, check=False
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
