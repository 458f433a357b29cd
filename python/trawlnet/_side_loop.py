"""Async callbacks, for a caller that does not await."""

import asyncio
import contextlib
import queue
import threading
from collections.abc import AsyncGenerator, Awaitable, Iterator
from concurrent.futures import Future
from typing import Any

Outcome = Future[tuple[Any, BaseException | None]]
_END = object()


class SideLoop:
    """An event loop on a thread of its own, since the caller's thread may be running one."""

    def __init__(self) -> None:
        self._closed: Future[None] = Future()
        self._loop = self._start()

    def wait_for(self, work: Awaitable[Any]) -> Any:
        return _outcome(self._submit(work))

    def iterate(self, values: AsyncGenerator[Any, Any]) -> Iterator[Any]:
        """In one task from start to end, because timeouts, task groups and context variables belong to a task."""
        given: queue.SimpleQueue[Any] = queue.SimpleQueue()
        taken = asyncio.Semaphore(0)

        async def give() -> None:
            async with contextlib.aclosing(values):
                async for value in values:
                    given.put(value)
                    await taken.acquire()

        giving = self._submit(give())
        giving.add_done_callback(lambda _: given.put(_END))
        while (value := given.get()) is not _END:
            yield value
            self._loop.call_soon_threadsafe(taken.release)
        _outcome(giving)

    def close(self) -> None:
        """Cancels what still runs on it."""
        self._closed.set_result(None)

    def _submit(self, work: Awaitable[Any]) -> Outcome:
        async def finish() -> tuple[Any, BaseException | None]:
            try:
                return await work, None
            except (SystemExit, KeyboardInterrupt) as error:
                # These would end the loop, and leave the caller waiting.
                return None, error

        return asyncio.run_coroutine_threadsafe(finish(), self._loop)

    def _start(self) -> asyncio.AbstractEventLoop:
        started: Future[asyncio.AbstractEventLoop] = Future()

        async def stay() -> None:
            started.set_result(asyncio.get_running_loop())
            await asyncio.wrap_future(self._closed)

        threading.Thread(target=asyncio.run, args=(stay(),), daemon=True).start()
        return started.result()


def _outcome(future: Outcome) -> Any:
    value, error = future.result()
    if error:
        raise error
    return value
