import json
from pathlib import Path

import parsel


def as_text(result):
    if isinstance(result, bool):
        return str(result).lower()
    if isinstance(result, float):
        return repr(result).removesuffix(".0").replace("nan", "NaN")
    if isinstance(result, str):
        return result
    if not isinstance(result.tag, str) or result.tag in ("script", "style"):
        return result.text or ""
    return "".join(result.xpath(".//text()[not(parent::script or parent::style or ancestor::template)]"))


def squeezed(texts):
    return [text for text in ("".join(text.split()) for text in texts) if text]


def test_xpath_gives_what_lxml_does(command, serve, project):
    folder = project / "extract/tests/xpath"
    expressions = [line for line in (folder / "expressions.txt").read_text().splitlines() if line.strip()]
    assert len(expressions) >= 30 and "//title/text()" in expressions
    url = f"{serve(folder)}/page.html"
    fields = {expression: {"xpath": expression, "all": True} for expression in expressions}
    Path("project.json").write_text(json.dumps({"seeds": [url], "follow": "none", "fields": fields}))
    ours = json.loads(command("crawl", "--project", "project.json"))["fields"]

    # Scrapy's selectors give lxml their own functions.
    page = parsel.Selector((folder / "page.html").read_text()).root
    for expression in expressions:
        results = page.xpath(expression, namespaces={"re": "http://exslt.org/regular-expressions"})
        theirs = map(as_text, results if isinstance(results, list) else [results])
        assert squeezed(ours[expression] or []) == squeezed(theirs), expression


def test_css_gives_what_scrapy_s_selectors_do(command, serve, project):
    folder = project / "extract/tests/xpath"
    subjects = [
        "h3",
        "h3 > a",
        ".product .price",
        "article:has(del) p",
        "li:nth-child(2n+1)",
        "h2 + p",
        "[data-sku^=B]",
    ]
    endings = ["::text", "::attr(class)", "::attr(href)"]
    joints = ["", " ", " *", " > ", " ~ "]
    selectors = [subject + joint + ending for subject in subjects for joint in joints for ending in endings]
    selectors.append("img::attr(src), img::attr(alt)")
    fields = {selector: {"css": selector, "all": True} for selector in selectors}
    project = {"seeds": [f"{serve(folder)}/page.html"], "follow": "none", "fields": fields}
    Path("project.json").write_text(json.dumps(project))
    ours = json.loads(command("crawl", "--project", "project.json"))["fields"]

    page = parsel.Selector((folder / "page.html").read_text())
    for selector in selectors:
        assert squeezed(ours[selector] or []) == squeezed(page.css(selector).getall()), selector
