"""What the benchmarks in this folder share."""

import asyncio
import contextlib
import os
import resource
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http {
    access_log off; log_not_found off; keepalive_requests 1000000; default_type "text/html; charset=utf-8";
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server { listen 127.0.0.1:%d; %s }
}
"""


def response(body: str, media: str = "text/html") -> bytes:
    content = body.encode()
    head = f"HTTP/1.1 200 OK\r\nContent-Type: {media}; charset=utf-8\r\nCache-Control: max-age=600\r\n"
    return f"{head}Content-Length: {len(content)}\r\n\r\n".encode() + content


class Files(asyncio.Protocol):
    """A slower server would have the crawler wake and commit for each page."""

    def __init__(self, files: dict[str, bytes]) -> None:
        self.files = files

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.Transport)
        self.transport = transport

    def data_received(self, data: bytes) -> None:
        self.transport.write(
            self.files.get(data.split(b" ")[1].decode(), b"HTTP/1.1 404 \r\nContent-Length: 0\r\n\r\n")
        )


def serve(files: dict[str, bytes]) -> str:
    """Serves these responses by path, on loopback, and returns the origin."""
    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(loop.create_server(lambda: Files(files), "127.0.0.1", 0))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"


def children_seconds() -> float:
    """The CPU time of the processes that have been waited for."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return int(spare.getsockname()[1])


def wait_until(is_so: Callable[[], object], what: str, patience: float = 30, pause: float = 0.02) -> None:
    deadline = time.monotonic() + patience
    while True:
        # A server that is starting refuses connections.
        with contextlib.suppress(OSError):
            if is_so():
                return
        if time.monotonic() > deadline:
            raise SystemExit(f"waited {patience:.0f} s for {what}")
        time.sleep(pause)


@contextlib.contextmanager
def running(*command: str | Path) -> Iterator[int]:
    """Gives the id of a process that lasts as long as the block."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            yield process.pid
        finally:
            process.terminate()


@contextlib.contextmanager
def nginx(directives: str) -> Iterator[tuple[int, int]]:
    """Gives the port and the process id of a server on loopback."""
    port, program = free_port(), shutil.which("nginx") or "/usr/sbin/nginx"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "nginx.conf").write_text(NGINX % (port, directives))
        with running(program, "-p", folder, "-c", "nginx.conf", "-e", "stderr") as pid:
            wait_until(Path(folder, "nginx.pid").exists, "nginx")
            yield port, pid


def tree(root: int) -> Iterator[int]:
    """A process and all below it."""
    yield root
    with contextlib.suppress(OSError):
        children = " ".join(task.read_text() for task in Path(f"/proc/{root}/task").glob("*/children"))
        for child in children.split():
            yield from tree(int(child))


def tree_sum(root: int, file: str, read: Callable[[str], float]) -> float:
    """Adds up a figure from /proc."""
    total = 0.0
    for pid in tree(root):
        with contextlib.suppress(OSError, IndexError):
            total += read(Path(f"/proc/{pid}/{file}").read_text())
    return total


def tree_mib(root: int) -> float:
    """The proportional set size of a process and all below it."""
    return tree_sum(root, "smaps_rollup", lambda rollup: float(rollup.split("Pss:")[1].split()[0]) / 1024)


def tree_cpu_seconds(root: int) -> float:
    ticks = tree_sum(root, "stat", lambda stat: sum(map(int, stat.rpartition(")")[2].split()[11:15])))
    return ticks / os.sysconf("SC_CLK_TCK")
