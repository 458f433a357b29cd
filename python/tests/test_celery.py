import collections
import contextlib
import socket
import subprocess
import sys
import threading
import time

import celery
import manual
import pytest
from conftest import free_port

# After the task of docs/python.md. The worker imports this before it forks.
AROUND_THE_TASK = """
import os

app.conf.update(broker_url={redis!r}, result_backend={redis!r}, worker_prefetch_multiplier=1)
in_parent = titles([{first!r}])


@app.task(name="report")
def report(urls):
    return os.getppid(), os.getpid(), in_parent + titles(urls)
"""


@contextlib.contextmanager
def running(*command, folder):
    with subprocess.Popen(command, cwd=folder) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.fixture
def redis(tmp_path):
    port = free_port()
    with running("redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "", folder=tmp_path) as server:
        while True:
            with contextlib.suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
                break
            assert server.poll() is None
            time.sleep(0.05)
        yield f"redis://127.0.0.1:{port}"


def test_tasks_crawl_in_the_children_of_a_worker_that_has_crawled(site, redis, tmp_path):
    def answer(path):
        # Each child must be in a task at once, and so they share them evenly.
        if path.endswith("/a"):
            both.wait()
        return f"<title>{path}</title>"

    both, url = threading.Barrier(2, timeout=30), site(answer).url
    ((_, task),) = manual.read("python.md")["test_celery"]
    (tmp_path / "tasks.py").write_text(task + AROUND_THE_TASK.format(redis=redis, first=f"{url}/first"))
    command = ["-m", "celery", "--app=tasks", "worker", "--pool=prefork", "--concurrency=2", "--without-mingle"]
    with (
        running(sys.executable, *command, folder=tmp_path) as worker,
        celery.Celery(broker=redis, backend=redis) as app,
    ):
        sent = [app.send_task("report", [[f"{url}/{n}/a", f"{url}/{n}/b"]]) for n in range(6)]
        parents, children, results = zip(*[task.get(timeout=60) for task in sent], strict=True)
        # They would reach for Redis when they are collected.
        sent.clear()
    assert list(results) == [[{"title": path} for path in ("/first", f"/{n}/a", f"/{n}/b")] for n in range(6)]
    assert set(parents) == {worker.pid}
    assert list(collections.Counter(children).values()) == [3, 3]
