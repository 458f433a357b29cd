"""Why a crawl ended early. A page that fails raises nothing: it is a result."""


class CrawlError(Exception):
    """The base of all of these."""

    __module__ = "trawlnet"


class UsageError(CrawlError, ValueError, TypeError):
    """An argument must be changed. The message names it."""

    __module__ = "trawlnet"


class UnavailableError(CrawlError):
    """The database or the coordinator cannot be used."""

    __module__ = "trawlnet"


class StoppedError(CrawlError):
    """The run has paused by itself, as at `max_errors`, or someone else has cancelled it."""

    __module__ = "trawlnet"
