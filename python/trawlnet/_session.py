"""From the news of some running jobs to their results, by way of their callbacks."""

import atexit
import dataclasses
import inspect
import json
import logging
import weakref
from collections.abc import AsyncIterator, Generator, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from . import _native
from ._errors import UsageError
from ._job import Job, as_json
from ._results import Follow, Item, Page, Summary

# asyncio is imported where it is needed, because it takes longer to load than a small crawl to run.
if TYPE_CHECKING:
    from ._side_loop import SideLoop

Result = Page | Item
_log = logging.getLogger("trawlnet")
_open: "weakref.WeakSet[Session]" = weakref.WeakSet()


@atexit.register
def _close_all() -> None:
    """Or their temporary stores would stay, and their runs go on in a cluster."""
    for session in list(_open):
        session.is_cut_off = True
        session.close()


class Session:
    def __init__(self, jobs: Sequence[Job], common: Job) -> None:
        self._given, self._jobs = jobs, [job._under(common) for job in jobs]
        self._is_closed = self.is_cut_off = False
        self._loop: SideLoop | None = None
        self.summaries: dict[int, Summary] = {}
        self.batch = _native.Batch([job._plan() for job in self._jobs])
        _open.add(self)

    def close(self) -> None:
        self._is_closed = True
        self.batch.close()

    def results(self) -> Generator[tuple[int, Result], None, None]:
        """Each with its job's place. Async callbacks are run on a loop of their own."""
        try:
            while (news := self._read()) is not None:
                for at, page, answer in self._answers(*news):
                    if inspect.isawaitable(answer):
                        answer = self._side_loop().wait_for(answer)
                    for value in self._side_loop().iterate(answer) if inspect.isasyncgen(answer) else _values(answer):
                        if (result := self._take(at, page, value)) is not None:
                            yield at, result
        finally:
            loop, self._loop = self._loop, None
            if loop:
                loop.close()
            self.close()

    async def async_results(self) -> AsyncIterator[Result]:
        import asyncio
        from concurrent.futures import ThreadPoolExecutor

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

    def _side_loop(self) -> "SideLoop":
        from ._side_loop import SideLoop

        self._loop = self._loop or SideLoop()
        return self._loop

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
        if dataclasses.is_dataclass(value):
            value = _without_dataclasses(value)
        elif hasattr(value, "_asdict"):
            value = value._asdict()
        if not isinstance(value, Mapping):
            raise UsageError(
                f"a callback gave a {type(value).__name__}; give a dict for a result, or page.follow(url) for a URL"
            )
        item = Item(value)
        item.job, item.page_url = page.job, page.url
        return item


def _without_dataclasses(value: Any) -> Any:
    """Unlike `dataclasses.asdict` it copies nothing else, since an element or a job's argument may not allow that."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, dict):
        return {key: _without_dataclasses(inner) for key, inner in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_without_dataclasses, value))
    return value


def _values(answer: Any) -> Iterable[Any]:
    is_one = isinstance(answer, Mapping | str | bytes) or hasattr(answer, "_asdict") or not isinstance(answer, Iterable)
    values: Iterable[Any] = (answer,) if is_one else answer
    return values


async def _asynchronously(values: Iterable[Any]) -> AsyncIterator[Any]:
    for value in values:
        yield value
