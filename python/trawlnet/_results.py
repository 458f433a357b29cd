"""What a crawl gives. Pages and items are dicts, so that JSON, pandas and Polars take them as they are."""

import json
from typing import TYPE_CHECKING, Any, NamedTuple

from ._errors import CrawlError, UsageError
from ._native import Element, Record

if TYPE_CHECKING:
    from ._job import Job


class Entry(NamedTuple):
    """What a feed or a sitemap lists."""

    url: str
    title: str | None
    date: str | None


class Follow(NamedTuple):
    """A URL for a callback to yield. `Page.follow` makes one."""

    page: "Page"
    url: str | None
    data: Any
    next: bool


class Summary(NamedTuple):
    """How a crawl ended. `warning` says why no page succeeded, if none did."""

    name: str
    run: int
    records: int
    succeeded: int
    failed: int
    skipped: int
    queued: int
    cancelled: bool
    outputs: list[str]
    warning: str | None


class Item(dict[str, Any]):
    """What a callback has yielded. `job` and `page_url` say where it came from, and are not among its keys."""

    __slots__ = ("job", "page_url")
    job: "Job"
    page_url: str

    def to_dict(self) -> dict[str, Any]:
        return dict(self)

    def __reduce__(self) -> tuple[Any, ...]:
        # Without its job, whose callbacks may not pickle.
        return Item, (dict(self),)


class Page(dict[str, Any]):
    """A URL's record. Each of its keys is an attribute too, and its body can be queried."""

    __slots__ = ("_native", "_root", "job", "kind")
    _native: Record
    _root: Element
    job: "Job"
    kind: str
    """`page`, `feed`, `sitemap`, `redirect` or `error`."""

    if TYPE_CHECKING:
        status: int | None
        error: str | None
        depth: int
        parent: str | None
        redirect: str | None
        content_type: str | None
        size: int | None
        fetched_at: str
        title: str | None
        fields: dict[str, Any]
        change: str | None

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            if name == "_native":
                raise CrawlError("a copy of a page has only its record, and no body") from None
            hint = f"; crawl with with_={name!r}" if name in ("text", "markdown", "meta", "simhash") else ""
            raise AttributeError(f"this page has no {name!r}{hint}") from None

    @property
    def url(self) -> str:
        return self.get("url") or self._native.url()

    @property
    def body(self) -> bytes:
        """Decompressed, and in its own charset. Empty for a file that was not downloaded."""
        return self._native.body()

    @property
    def html(self) -> str:
        """The body as text."""
        return self.get("html") or self._native.source()

    @property
    def links(self) -> list[str]:
        """All its links, absolute."""
        return list(self["links"]) if "links" in self else self._native.links()

    @property
    def entries(self) -> list[Entry]:
        """Those of a feed or a sitemap."""
        return [Entry(*entry) for entry in self._native.entries()]

    @property
    def data(self) -> Any:
        """What `follow` attached to this URL, or else the other columns of its seed's line."""
        return json.loads(self._native.data() or "null")

    def json(self) -> Any:
        """The body, parsed as JSON."""
        return json.loads(self._native.source())

    def css(self, selector: str) -> list[Any]:
        """Every match: elements, or strings for `CSS@attr`."""
        return self._document().css(selector)

    def first(self, selector: str) -> Any:
        """The first such match, or None."""
        return self._document().first(selector)

    def xpath(self, expression: str) -> list[Any]:
        """Every match of an XPath 1.0 expression: elements, strings, or one number or boolean."""
        return self._document().xpath(expression)

    def follow(self, url: str | Element | None, data: Any = None, next: bool = False) -> Follow:
        """A URL for the callback to yield: relative to this page, or an element's `href`. None is passed over.

        `data` is any JSON, and becomes that page's. With `next` it is a listing's next page, and uses up no depth.
        """
        if not isinstance(url, str | Element | None):
            raise UsageError(f"`url` must be text or an element, not {type(url).__name__}")
        if not isinstance(next, bool):
            raise UsageError(f"`next` must be True or False, not {type(next).__name__}")
        return Follow(self, url.attr("href") if isinstance(url, Element) else url, data, next)

    def to_dict(self) -> dict[str, Any]:
        """The record with each field as a key of its own, as in CSV."""
        return {key: value for key, value in self.items() if key != "fields"} | dict(self.get("fields") or {})

    def __reduce__(self) -> tuple[Any, ...]:
        return Page, (dict(self),)

    def _document(self) -> Element:
        if not hasattr(self, "_root"):
            self._root = self._native.root()
        return self._root
