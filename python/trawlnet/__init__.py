"""A fast, polite web crawler that loses nothing, on a laptop or a cluster.

    for page in trawlnet.crawl("https://docs.example/", max_depth=2, fields={"h1": "h1"}):
        print(page.url, page.status, page.fields["h1"])

Keyword arguments are the flags of `trawlnet crawl`, written as in a project file.
"""

from ._crawl import Crawl, crawl, run
from ._errors import CrawlError, StoppedError, UnavailableError, UsageError
from ._job import Job
from ._native import VERSION as __version__
from ._native import Element
from ._results import Entry, Follow, Item, Page, Summary

__all__ = [
    "Crawl",
    "CrawlError",
    "Element",
    "Entry",
    "Follow",
    "Item",
    "Job",
    "Page",
    "StoppedError",
    "Summary",
    "UnavailableError",
    "UsageError",
    "__version__",
    "crawl",
    "run",
]
