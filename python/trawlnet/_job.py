"""A crawl that has not started."""

import copy
import datetime
import io
import json
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any

from . import _native
from ._errors import UsageError

Callback = Callable[..., Any]


class Job:
    """One crawl for `run`.

    `urls` is one seed or several, and `options` are the flags of `trawlnet crawl`: `max_depth=2` for
    `--max-depth 2`, and `with_` for `--with`.

    Each callback is called as `callback(page, *args, **kwargs)`, and may be async. It returns or yields its
    results, as dicts or dataclasses, and further URLs, as `page.follow(url)`. With `auto_follow=False` those are
    the only URLs that are followed, although sitemaps and feeds are still read.
    """

    def __init__(
        self,
        urls: str | Iterable[str] = (),
        *,
        on_page: Callback | None = None,
        on_feed: Callback | None = None,
        on_sitemap: Callback | None = None,
        on_error: Callback | None = None,
        args: Iterable[Any] | None = None,
        kwargs: Mapping[str, Any] | None = None,
        auto_follow: bool | None = None,
        **options: Any,
    ) -> None:
        given = {"page": on_page, "feed": on_feed, "sitemap": on_sitemap, "error": on_error}
        self.callbacks = {kind: callback for kind, callback in given.items() if callback is not None}
        for kind, callback in self.callbacks.items():
            if not callable(callback):
                raise UsageError(f"`on_{kind}` must be a function, not {type(callback).__name__}")
        if isinstance(args, str | bytes | Mapping) or not isinstance(args, Iterable | None):
            raise UsageError("`args` is a tuple of the callbacks' arguments, like args=(value,)")
        if not isinstance(kwargs, Mapping | None):
            raise UsageError("`kwargs` is a dict of the callbacks' keyword arguments")
        if not isinstance(auto_follow, bool | None):
            raise UsageError(f"`auto_follow` must be True or False, not {type(auto_follow).__name__}")
        if not isinstance(options.get("project"), str | os.PathLike | None):
            raise UsageError("`project` is a project file's path; for a dict of its keys, write **options")
        self.urls, self.args, self.kwargs = as_urls(urls), () if args is None else tuple(args), dict(kwargs or {})
        self.options = {key: _reusable(value) for key, value in options.items() if value is not None}
        self.auto_follow = auto_follow

    def __repr__(self) -> str:
        return f"Job({', '.join(map(repr, self.urls[:3]))}{', ...' if len(self.urls) > 3 else ''})"

    def _under(self, common: "Job") -> "Job":
        """A copy, which has from `common` what it does not set itself."""
        job = copy.copy(self)
        job.callbacks, job.options = common.callbacks | self.callbacks, common.options | self.options
        job.args, job.kwargs = self.args or common.args, common.kwargs | self.kwargs
        job.auto_follow = common.auto_follow if self.auto_follow is None else self.auto_follow
        return job

    def _plan(self) -> _native.Plan:
        entries = (f"{json.dumps(key.rstrip('_'))}:{as_json(key, value)}" for key, value in self.options.items())
        return _native.Plan(
            self.urls, "{" + ",".join(entries) + "}", "sitemap" in self.callbacks, self.auto_follow is False
        )


def as_urls(urls: str | Iterable[str]) -> list[str]:
    listed = list(urls) if isinstance(urls, Iterable) and not isinstance(urls, str | bytes) else [urls]
    for url in listed:
        if not isinstance(url, str):
            hint = "; for a file of them, write seeds=" if isinstance(url, os.PathLike) else ""
            raise UsageError(f"`urls` must be text, not {type(url).__name__}{hint}")
    return listed


def as_json(name: str, value: Any) -> str:
    try:
        return json.dumps(value, default=_plain, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise UsageError(f"`{name}`: {error}") from None


def _reusable(value: Any) -> Any:
    """A generator gives its values once, but an option may serve many jobs and runs."""
    return list(value) if isinstance(value, Iterator) and not isinstance(value, io.IOBase) else value


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(value)
    # NumPy's numbers and arrays, and a pandas column.
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Collection) and not isinstance(value, bytes | bytearray):
        return list(value)
    raise TypeError(f"{type(value).__name__} cannot be written as JSON")
