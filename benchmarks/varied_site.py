"""A site of files, whose pages differ in size, markup, script and links. The same size gives the same site."""

import random
from pathlib import Path
from typing import NamedTuple

SECTIONS = ["news/2024", "docs/guide", "shop/items", "forum/threads", "wiki"]
ALPHABETS = ["etaoinshrdlucmfwyp", "etaoinshrdlu", "aeinrstäöüß", "оеаинтсрвл", "日本語文字列時間"]
BLOCKS = [
    "<p>{0}, <em>{1}</em> &amp; {2}. {3}.</p>",
    "<p>{0}. {1}. {2}. {3}.",
    "<h2>{0}</h2><ul><li>{1}<li>{2}<li><code>{3}</code></ul>",
    "<table><tr><th>{0}<th>{1}<tr><td>{2}<td>{3}</table>",
    '<div class="card wide"><div><span title="{0}">{1}</span><blockquote>{2}</blockquote></div></div><!-- {3} -->',
    '<script>const state = ["{0}", "<b>{1}"]</script><pre>{2}\n  {3}</pre>',
]
SITEMAP_URLS = 50_000
EDITED_ONE_IN = 50


class Site(NamedTuple):
    folder: Path
    url: str
    pages: int

    def page(self, number: int) -> str:
        return self.url + path_of(number)

    def write(self, are_shells: bool) -> None:
        """The first page leads to every other. A shell has its content and links only once a script has run."""
        dice = random.Random(self.pages)
        words = ["".join(dice.choices(dice.choice(ALPHABETS), k=dice.randint(2, 9))) for _ in range(5000)]
        phrases = [" ".join(dice.choices(words, k=dice.randint(2, 14))) for _ in range(20_000)]
        blocks = [dice.choice(BLOCKS).format(*dice.choices(phrases, k=4)) for _ in range(20_000)]
        for section in SECTIONS:
            (self.folder / section).mkdir(parents=True)
        for number in range(self.pages):
            below = range(7 * number + 1, min(7 * number + 8, self.pages))
            targets = [0, *below, *dice.choices(range(self.pages), k=dice.randint(0, 25))]
            links = "".join(f'<li><a href="/{self.folder.name}/{path_of(to)}">Page {to}</a>' for to in targets)
            text = "".join(dice.choices(blocks, k=min(1 + int(dice.lognormvariate(2.2, 0.9)), 500)))
            body = f"<nav><ul>{links}</ul></nav><main><h1>Page {number}</h1>{text}</main>"
            file = self.folder / path_of(number)
            if are_shells:
                file.with_suffix(".part").write_text(body, "utf-8")
                body = f"<div id=app></div><script>fetch('{file.stem}.part').then(r => r.text()).then(t => app.innerHTML = t)</script>"
            file.write_text(f"<!doctype html><title>Page {number}</title>{body}", "utf-8")
        self.write_sitemaps()

    def write_sitemaps(self) -> None:
        def write(name: str, root: str, entry: str, urls: list[str]) -> None:
            entries = "".join(f"<{entry}><loc>{url}</loc><lastmod>2024-05-06</lastmod></{entry}>\n" for url in urls)
            xml = f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'
            (self.folder / name).write_text(f'<?xml version="1.0"?>{xml}')

        firsts = range(0, self.pages, SITEMAP_URLS)
        for first in firsts:
            write(f"{first}.xml", "urlset", "url", [*map(self.page, range(self.pages)[first : first + SITEMAP_URLS])])
        write("index.xml", "sitemapindex", "sitemap", [f"{self.url}{first}.xml" for first in firsts])

    @property
    def edited(self) -> range:
        return range(0, self.pages, EDITED_ONE_IN)

    def edit(self) -> None:
        for number in self.edited:
            with (self.folder / path_of(number)).open("a") as file:
                file.write("<p>Corrected.")


def path_of(number: int) -> str:
    return f"{SECTIONS[number % len(SECTIONS)]}/{number * 2654435761 % 2**32:x}-{number}.html"
