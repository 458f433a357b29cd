"""From the news of some running jobs to their results, by way of their callbacks."""

import asyncio
import dataclasses
import inspect
import json
import logging
import threading
from collections.abc import AsyncIterator, Awaitable, Generator, Iterable, Iterator, Mapping, Sequence
from typing import Any

from . import _native
from ._errors import UsageError
from ._job import Job, as_json
from ._results import Follow, Item, Page, Summary

Result = Page | Item
_log = logging.getLogger("trawlnet")
_END = object()


class Session:
    def __init__(self, jobs: Sequence[Job], defaults: Mapping[str, Any]) -> None:
        self.jobs = jobs
        self.summaries: dict[int, Summary] = {}
        self.batch = _native.Batch([job._plan(defaults) for job in jobs])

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
            self.batch.close()
            loop.close()

    async def async_results(self) -> AsyncIterator[Result]:
        try:
            while (news := await asyncio.to_thread(self._read)) is not None:
                for at, page, answer in self._answers(*news):
                    if inspect.isawaitable(answer):
                        answer = await answer
                    async for value in answer if inspect.isasyncgen(answer) else _asynchronously(_values(answer)):
                        if (result := self._take(at, page, value)) is not None:
                            yield result
        finally:
            self.batch.close()

    def _read(self) -> tuple[int, list[Page]] | None:
        """Waits a moment for pages. None once every job has ended."""
        try:
            news = self.batch.read()
        except EOFError:
            return None
        if news is None:
            return 0, []
        at, records, natives, summary = news
        pages, job = list(map(Page, json.loads(records))), self.jobs[at]
        for page, (kind, native) in zip(pages, natives, strict=True):
            page.job, page.kind, page._native = job, kind, native
        if summary:
            self.summaries[at] = Summary(**json.loads(summary))
            if warning := self.summaries[at].warning:
                _log.warning("%s", warning)
        return at, pages

    def _answers(self, at: int, pages: list[Page]) -> Iterator[tuple[int, Page, Any]]:
        """What each page's callback returns. Without one a page stands for itself, unless `on_page` makes the results."""
        job = self.jobs[at]
        pages.reverse()
        while pages:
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
            if value.url is not None:
                data = None if value.data is None else as_json("data", value.data)
                self.batch.follow(at, page._native, value.url, data, value.next)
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

    def wait_for(self, work: Awaitable[Any]) -> Any:
        async def finish() -> Any:
            return await work

        if self._loop is None:
            self._loop = asyncio.new_event_loop()
            threading.Thread(target=self._run, args=(self._loop,), daemon=True).start()
        future = asyncio.run_coroutine_threadsafe(finish(), self._loop)
        try:
            return future.result()
        finally:
            future.cancel()

    def iterate(self, values: AsyncIterator[Any]) -> Iterator[Any]:
        while (value := self.wait_for(anext(values, _END))) is not _END:
            yield value

    def close(self) -> None:
        if self._loop is not None:
            self._loop.call_soon_threadsafe(self._loop.stop)

    @staticmethod
    def _run(loop: asyncio.AbstractEventLoop) -> None:
        loop.run_forever()
        loop.run_until_complete(loop.shutdown_asyncgens())
        loop.close()
