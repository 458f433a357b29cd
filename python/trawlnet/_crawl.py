"""`crawl` and `run`."""

import collections
import contextlib
from collections.abc import AsyncIterator, Iterable, Iterator
from typing import Any, final

from ._errors import UsageError
from ._job import Job, as_urls
from ._results import Summary
from ._session import Result, Session


@final
class Crawl:
    """A crawl's results, for `for` or `async for`. It starts when it is first read, and stops when the loop is left.

    The methods may be called in the loop, from a callback or from another thread.
    """

    def __init__(self, job: Job) -> None:
        self._session = Session([job], Job())
        self._results: Iterator[Any] | None = None
        self._async_results: AsyncIterator[Any] | None = None

    @property
    def summary(self) -> Summary | None:
        """How it ended, once it has."""
        return self._session.summaries.get(0)

    def __iter__(self) -> Iterator[Any]:
        results, self._results = self._results, None
        return results or (result for _, result in self._session.results())

    def __next__(self) -> Any:
        self._results = iter(self)
        return next(self._results)

    def __aiter__(self) -> AsyncIterator[Any]:
        results, self._async_results = self._async_results, None
        return results or self._session.async_results()

    async def __anext__(self) -> Any:
        self._async_results = aiter(self)
        return await anext(self._async_results)

    def add(self, urls: str | Iterable[str]) -> None:
        """Adds seeds. The crawl does not finish while one of its results is in hand, so that is never too late."""
        self._session.batch.act("add", as_urls(urls))

    def pause(self) -> None:
        """Requests in flight finish, and no others start."""
        self._session.batch.act("pause", [])

    def resume(self) -> None:
        self._session.batch.act("resume", [])

    def cancel(self) -> None:
        """Ends the run for good. The loop then ends too."""
        self._session.batch.act("cancel", [])

    def close(self) -> None:
        """Stops it as leaving the loop does. With `db` or `coordinator`, the same call again resumes it."""
        self._session.close()

    def __enter__(self) -> "Crawl":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> "Crawl":
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()


def crawl(urls: str | Iterable[str] = (), **options: Any) -> Crawl:
    """Crawls from these seeds, and gives each page as it comes, or what the callbacks make of it.

    It takes the arguments of `Job`. Without `db` or `coordinator`, the store is temporary.
    """
    return Crawl(Job(urls, **options))


def run(jobs: Job | Iterable[Job], **options: Any) -> list[Any]:
    """Runs the jobs side by side, and returns all their results, job after job. Each has its `job`.

    `options` are those of `Job`, and hold for every job that does not set them itself.
    """
    listed = list(jobs) if isinstance(jobs, Iterable) and not isinstance(jobs, str) else [jobs]
    for job in listed:
        if not isinstance(job, Job):
            raise UsageError(f"`jobs` must be trawlnet.Job objects, not {type(job).__name__}")
    by_job: dict[int, list[Result]] = collections.defaultdict(list)
    session = Session(listed, Job((), **options))
    with contextlib.closing(session.results()) as results:
        for at, result in results:
            by_job[at].append(result)
    if session.is_cut_off:
        # Ends a daemon thread quietly, which would otherwise take some results for all.
        raise SystemExit
    return [result for at in sorted(by_job) for result in by_job[at]]
