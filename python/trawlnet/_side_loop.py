"""Async callbacks, for a caller that does not await."""

import asyncio
import threading
from collections.abc import AsyncIterator, Awaitable, Iterator
from concurrent.futures import Future
from typing import Any

_END = object()


class SideLoop:
    """An event loop on a thread of its own, since the caller's thread may be running one."""

    def __init__(self) -> None:
        self._closed: Future[None] = Future()
        self._loop = self._start()

    def wait_for(self, work: Awaitable[Any]) -> Any:
        async def finish() -> tuple[Any, BaseException | None]:
            try:
                return await work, None
            except (SystemExit, KeyboardInterrupt) as error:
                # These would end the loop, and leave the caller waiting.
                return None, error

        value, error = asyncio.run_coroutine_threadsafe(finish(), self._loop).result()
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
        return started.result()
