"""The callback of library.py in Scrapy, on aiohttp and uvloop with its optional middleware off.

Takes the requests in flight and the seeds. Ends by writing the seconds since its imports to standard error.
"""

import json
import sys
import time
from collections.abc import Iterator
from typing import Any

import scrapy
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.http import Response


class Shop(scrapy.Spider):
    name = "shop"

    def parse(self, response: Response, **_: Any) -> Iterator[scrapy.Request]:
        name, price = response.css("h1::text").get(), response.css(".price::text").get()
        print(json.dumps({"name": name, "price": price, "tags": response.css(".tags li::text").getall()}))
        for link in response.css("a.item::attr(href)").getall():
            yield response.follow(link)


began, in_flight = time.perf_counter(), int(sys.argv[1])
optional = ["COOKIES", "HTTPPROXY", "METAREFRESH", "REFERER", "TELNETCONSOLE", "REMOTE_CONTROL", "TWISTED_REACTOR"]
process = AsyncCrawlerProcess(
    {
        **{f"{part}_ENABLED": False for part in optional},
        "ASYNCIO_EVENT_LOOP": "uvloop.Loop",
        "CONCURRENT_REQUESTS": in_flight,
        "CONCURRENT_REQUESTS_PER_DOMAIN": in_flight,
        "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.ScrapyPriorityQueue",
        "DOWNLOAD_DELAY": 0,
        "ROBOTSTXT_OBEY": True,
        "LOG_LEVEL": "ERROR",
    }
)
process.crawl(Shop, start_urls=sys.argv[2:])
process.start()
print(time.perf_counter() - began, file=sys.stderr)
