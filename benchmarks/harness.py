"""What the benchmarks in this folder share."""

import asyncio
import resource
import threading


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
