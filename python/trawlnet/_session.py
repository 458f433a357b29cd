"""From the news of some running jobs to their results, by way of their callbacks."""

import asyncio
import dataclasses
import inspect
import json
import logging
import threading
from collections.abc import AsyncIterator, Awaitable, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from . import _native
from ._errors import UsageError
from ._job import Job, as_json
from ._results import Follow, Item, Page, Summary

Result = Page | Item
_log = logging.getLogger("trawlnet")
_END = object()


class Session:
    def __init__(self, jobs: Sequence[Job], common: Job) -> None:
        self._given, self._jobs = jobs, [job._under(common) for job in jobs]
        self._is_closed = False
        self.summaries: dict[int, Summary] = {}
        self.batch = _native.Batch([job._plan() for job in self._jobs])

    def close(self) -> None:
        self._is_closed = True
        self.batch.close()

    def results(self) -> Generator[tuple[int, Result], None, None]:
        """Each with its job's place. Async callbacks are run on a loop of their own."""
        loop = _SideLoop()
        try:
            while (news := self._read()) is not None:
                for at, page, answer in self._answers(*news):
                    if inspect.isawaitable(answer):
                        answer = loop.wait_for(answer)
                    for value in loop.iterate(answer) if inspect.isasyncgen(answer) else _values(answer):
                        if (result := self._take(at, page, value)) is not None:
                            yield at, result
        finally:
            loop.close()
            self.close()

    async def async_results(self) -> AsyncIterator[Result]:
        # Not the loop's own few threads, which many crawls at once would keep from all other work.
        loop, reader = asyncio.get_running_loop(), ThreadPoolExecutor(1)
        try:
            while (news := await loop.run_in_executor(reader, self._read)) is not None:
                for at, page, answer in self._answers(*news):
                    if inspect.isawaitable(answer):
                        answer = await answer
                    async for value in answer if inspect.isasyncgen(answer) else _asynchronously(_values(answer)):
                        if (result := self._take(at, page, value)) is not None:
                            yield result
        finally:
            reader.shutdown(wait=False)
            self.close()

    def _read(self) -> tuple[int, list[Page]] | None:
        """Waits a moment for pages. None once every job has ended."""
        try:
            news = self.batch.read()
        except EOFError:
            return None
        if news is None:
            return 0, []
        at, records, natives, summary = news
        pages, job = list(map(Page, json.loads(records))), self._given[at]
        for page, (kind, native) in zip(pages, natives, strict=True):
            page.job, page.kind, page._native = job, kind, native
        if summary:
            self.summaries[at] = Summary(**json.loads(summary))
            if warning := self.summaries[at].warning:
                _log.warning("%s", warning)
        return at, pages

    def _answers(self, at: int, pages: list[Page]) -> Iterator[tuple[int, Page, Any]]:
        """What each page's callback returns. Without one a page stands for itself, unless `on_page` makes the results."""
        job = self._jobs[at]
        pages.reverse()
        while pages and not self._is_closed:
            # Taken out of the list, so that its tree goes as soon as it has been dealt with.
            page = pages.pop()
            if callback := job.callbacks.get(page.kind):
                yield at, page, callback(page, *job.args, **job.kwargs)
            elif "page" not in job.callbacks:
                yield at, page, page
            elif page.kind == "error":
                _log.warning("%s failed: %s", page.url, page.get("error") or f"HTTP {page.get('status')}")

    def _take(self, at: int, page: Page, value: Any) -> Result | None:
        if value is None or isinstance(value, Page):
            return value
        if isinstance(value, Follow):
            if value.url is not None and not self._is_closed:
                data = None if value.data is None else as_json("data", value.data)
                self.batch.follow(at, value.page._native, value.url, data, value.next)
            return None
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            value = dataclasses.asdict(value)
        elif hasattr(value, "_asdict"):
            value = value._asdict()
        if not isinstance(value, Mapping):
            raise UsageError(
                f"a callback gave a {type(value).__name__}; give a dict for a result, or page.follow(url) for a URL"
            )
        item = Item(value)
        item.job, item.page_url = page.job, page.url
        return item


def _values(answer: Any) -> Iterable[Any]:
    is_one = isinstance(answer, Mapping | str | bytes) or hasattr(answer, "_asdict") or not isinstance(answer, Iterable)
    values: Iterable[Any] = (answer,) if is_one else answer
    return values


async def _asynchronously(values: Iterable[Any]) -> AsyncIterator[Any]:
    for value in values:
        yield value


class _SideLoop:
    """An event loop on a thread of its own, since the caller's thread may be running one. It starts when first used."""

    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None
        self._closed: Future[None] = Future()

    def wait_for(self, work: Awaitable[Any]) -> Any:
        async def finish() -> tuple[Any, BaseException | None]:
            try:
                return await work, None
            except (SystemExit, KeyboardInterrupt) as error:
                # These would end the loop, and leave the caller waiting.
                return None, error

        value, error = asyncio.run_coroutine_threadsafe(finish(), self._loop or self._start()).result()
        if error:
            raise error
        return value

    def iterate(self, values: AsyncIterator[Any]) -> Iterator[Any]:
        while (value := self.wait_for(anext(values, _END))) is not _END:
            yield value

    def close(self) -> None:
        """Cancels what still runs on it."""
        self._closed.set_result(None)

    def _start(self) -> asyncio.AbstractEventLoop:
        started: Future[asyncio.AbstractEventLoop] = Future()

        async def stay() -> None:
            started.set_result(asyncio.get_running_loop())
            await asyncio.wrap_future(self._closed)

        threading.Thread(target=asyncio.run, args=(stay(),), daemon=True).start()
        self._loop = started.result()
        return self._loop
