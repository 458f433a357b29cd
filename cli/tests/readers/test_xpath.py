import json
from pathlib import Path
from urllib.parse import urljoin

import lxml.html


def as_text(result):
    if isinstance(result, bool):
        return str(result).lower()
    if isinstance(result, float):
        return f"{result:.15g}".replace("nan", "NaN")
    return result if isinstance(result, str) else result.text_content()


def squeezed(texts):
    return [text for text in ("".join(text.split()) for text in texts) if text]


def test_xpath_gives_what_lxml_does(trawlnet, serve, project):
    folder = project / "extract/tests/xpath"
    expressions = [line for line in (folder / "expressions.txt").read_text().splitlines() if line.strip()]
    assert len(expressions) >= 30 and "//title/text()" in expressions
    url = f"{serve(folder)}/page.html"
    fields = {expression: {"xpath": expression, "all": True} for expression in expressions}
    Path("project.json").write_text(json.dumps({"seeds": [url], "follow": "none", "fields": fields}))
    ours = json.loads(trawlnet("crawl", "--project", "project.json"))["fields"]

    page = lxml.html.document_fromstring((folder / "page.html").read_text())
    for expression in expressions:
        results = page.xpath(expression)
        results = results if isinstance(results, list) else [results]
        is_url = [getattr(result, "attrname", None) in ("href", "src", "data-src", "action") for result in results]
        theirs = [urljoin(url, result) if absolute else as_text(result) for result, absolute in zip(results, is_url, strict=True)]
        assert squeezed(ours[expression] or []) == squeezed(theirs), expression
