"""PostgreSQL, a coordinator and workers on loopback, set up as trawlnet-bench sets up its own."""

import contextlib
import json
import os
import shutil
import subprocess
import tempfile
import urllib.parse
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from harness import free_port, running, wait_until

NOBODY = 65534


def isolate() -> None:
    """Keeps the caller's own cluster, database, collector and proxies out of a benchmark."""
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or name.startswith(("TRAWLNET_", "OTEL_")) and name != "TRAWLNET_CHROMIUM":
            del os.environ[name]


@contextlib.contextmanager
def postgres(urls: int) -> Iterator[tuple[str, int]]:
    """Gives the URL of a database, and the server's process id."""
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    # PostgreSQL refuses to run as root.
    port, user = free_port(), None if os.getuid() else NOBODY
    with tempfile.TemporaryDirectory() as folder:

        def run(program: str, *arguments: str) -> None:
            command = [str(Path(initdb).with_name(program)), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, stdout=subprocess.DEVNULL, check=True)

        os.chown(folder, user or -1, -1)
        run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        Path(folder, "data/postgresql.conf").write_text(
            f"port = {port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\n"
            f"shared_buffers = {max(urls // 10_000, 256)}MB\nmax_wal_size = 8GB\nwal_init_zero = off\n"
        )
        run("pg_ctl", "start", "-l", "log")
        try:
            pid = int(Path(folder, "data/postmaster.pid").read_text().split()[0])
            yield f"postgres://postgres@127.0.0.1:{port}/postgres", pid
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


class Cluster(NamedTuple):
    url: str
    database_pid: int
    pids: list[int]
    """The coordinator's and the workers'."""

    def open(self, path: str, method: str = "GET", **query: str) -> Any:
        url = f"{self.url}/{path}?{urllib.parse.urlencode(query)}"
        return urllib.request.urlopen(urllib.request.Request(url, headers={"x-trawlnet": "1"}, method=method))

    def ask(self, path: str, method: str = "GET", **query: str) -> Any:
        with self.open(f"api/{path}", method, **query) as answer:
            return json.load(answer)


@contextlib.contextmanager
def cluster(trawlnet: Path, urls: int, workers: int, *flags: str) -> Iterator[Cluster]:
    """The flags go to the coordinator and to each worker."""
    with postgres(urls) as (database, database_pid), contextlib.ExitStack() as processes:
        address = f"127.0.0.1:{free_port()}"
        started = Cluster(f"http://{address}", database_pid, [])

        def start(*arguments: str) -> None:
            started.pids.append(processes.enter_context(running(trawlnet, *arguments, "--log-level=error", *flags)))

        start("coordinator", f"--db={database}", f"--listen={address}")
        wait_until(lambda: started.ask("overview")["is_leading"], "the coordinator")
        for _ in range(workers):
            start("worker", f"--coordinator={started.url}", "--allow-private=127.0.0.0/8")
        wait_until(lambda: len(started.ask("overview")["workers"] or []) == workers, "the workers")
        yield started
