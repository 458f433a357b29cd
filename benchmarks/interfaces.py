"""Runs a job through one of the product's interfaces, and measures it."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from cluster import Cluster
from harness import tree_mib, wait_until
from varied_site import Site

CRAWL_IN_PYTHON = """
import json, sys, trawlnet
for page in trawlnet.crawl(project=sys.argv[1]):
    print(json.dumps(page))
"""


class Failure(Exception):
    """The job was not done, so its time means nothing."""


def expect(found: object, wanted: object) -> None:
    if found != wanted:
        raise Failure(f"expected {wanted}, found {found}")


class Cost(NamedTuple):
    seconds: float
    mib: float
    servers_mib: float
    """The coordinator and its workers, which keep some memory from earlier jobs."""
    servers_rise_mib: float


@dataclass
class Interface:
    """`cost` is that of the last job."""

    trawlnet: Path
    crawler: list[str]
    """Crawls as the project file after it says, and prints the records."""
    site: Site
    folder: Path
    cluster: Cluster | None
    cost: Cost = field(init=False)

    @property
    def output(self) -> Path:
        return self.folder / "output"

    def store(self, name: str) -> tuple[str, str]:
        return ("coordinator", self.cluster.url) if self.cluster else ("db", str(self.folder / f"{name}.db"))

    def command(self, verb: str, name: str, *arguments: str) -> str:
        self.run([str(self.trawlnet), verb, name, *arguments, "--{}={}".format(*self.store(name))])
        return self.output.read_text("utf-8")

    def status(self, name: str, *flags: str) -> Any:
        """For a check: it leaves `cost` alone."""
        command = [str(self.trawlnet), "status", name, "--json", *flags, "--{}={}".format(*self.store(name))]
        return json.loads(subprocess.run(command, capture_output=True, check=False).stdout or "null")

    def project(self, name: str, **options: object) -> list[str]:
        usual = {"seeds": [self.site.page(0)], "scope": "host", "follow": ["links"], "delay": "0s", "per_domain": 64}
        file = self.folder / "project.json"
        file.write_text(json.dumps({"name": name, **dict([self.store(name)]), **usual, **options}))
        return [*self.crawler, str(file)]

    def crawl(self, name: str, **options: object) -> None:
        self.run(self.project(name, **options), has_browser="render" in options)

    def kill_midway(self, name: str) -> None:
        """The rate keeps a small crawl from finishing first. On a cluster it is the command that dies."""
        command = self.project(name, rate=self.site.pages)
        with self.started(command) as process:

            def is_midway() -> bool:
                return process.poll() is not None or (self.status(name) or {}).get("records", 0) > self.site.pages / 4

            wait_until(is_midway, "a quarter of the crawl", patience=600, pause=0.05)
        expect(process.returncode, -signal.SIGKILL)
        if self.status(name)["state"] == "finished":
            raise Failure("the crawl finished before it was killed")

    @contextlib.contextmanager
    def started(self, command: list[str]) -> Iterator[subprocess.Popen[bytes]]:
        with (
            self.output.open("w") as output,
            (self.folder / "log").open("w") as log,
            subprocess.Popen(command, cwd=self.folder, stdout=output, stderr=log, process_group=0) as process,
        ):
            try:
                yield process
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)

    def run(self, command: list[str], has_browser: bool = False) -> None:
        # A direct child's peak would start at this process's own size.
        peak = self.folder / "peak"
        own_tree = servers_tree = 0.0
        with self.measuring(), self.started(["time", "-qf%M", f"-o{peak}", *command]) as process:
            while has_browser and process.poll() is None:
                own_tree = max(own_tree, tree_mib(process.pid))
                servers_tree = max(servers_tree, sum(map(tree_mib, self.servers)))
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(0.5)
            process.wait()
        if process.returncode:
            raise Failure(f"exit status {process.returncode}: {(self.folder / 'log').read_text()[-400:]}")
        mib, servers_mib = max(int(peak.read_text()) / 1024, own_tree), max(self.cost.servers_mib, servers_tree)
        self.cost = self.cost._replace(mib=mib, servers_mib=servers_mib)

    def ask(self, path: str, **query: str) -> Any:
        assert self.cluster
        with self.measuring():
            return self.cluster.ask(path, **query)

    def download(self, name: str, file: Path) -> None:
        assert self.cluster
        with self.measuring():
            ticket = self.cluster.ask("export", "POST", crawl=name, format=file.suffix[1:])
            with self.cluster.open("download", ticket=ticket) as answer, file.open("wb") as copy:
                shutil.copyfileobj(answer, copy)

    @property
    def servers(self) -> list[int]:
        return self.cluster.pids if self.cluster else []

    @contextlib.contextmanager
    def measuring(self) -> Iterator[None]:
        def peak_mib() -> float:
            statuses = (Path(f"/proc/{pid}/status").read_text() for pid in self.servers)
            return sum(int(status.split("VmHWM:")[1].split()[0]) for status in statuses) / 1024

        for pid in self.servers:
            # Resets the peak to the present size.
            Path(f"/proc/{pid}/clear_refs").write_text("5")
        before, began = peak_mib(), time.perf_counter()
        yield
        self.cost = Cost(time.perf_counter() - began, 0, peak_mib(), peak_mib() - before)
