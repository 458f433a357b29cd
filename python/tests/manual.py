"""The code blocks of a page in docs/, to be run as they stand."""

import re
import subprocess
from pathlib import Path

PROJECT = Path(__file__).parents[2]
HEADING_OR_BLOCK = re.compile(r"^#+ ([^\n]+)$|^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def read(page):
    """Each heading's blocks as (language, code), by the name that its test must have."""
    text, sections = (PROJECT / "docs" / page).read_text("utf-8"), {}
    for heading, language, code in HEADING_OR_BLOCK.findall(text):
        if heading:
            name = "_".join(["test", *re.findall(r"\w+", heading.lower().replace("'", ""))])
        else:
            sections.setdefault(name, []).append((language, code))
    assert 2 * sum(map(len, sections.values())) == text.count("```"), "a block is indented, or not closed"
    return sections


def untested(sections, tests):
    """Those with no test of their name that takes the fixture `example`."""
    return [name for name in sections if name not in tests or "example" not in tests[name].__code__.co_varnames]


def on_loopback(code, origins):
    """With `origins["shop"]` for https://shop.example, and so on. A host that has none is an error."""
    code = re.sub(r"https?://([\w-]+)\.example(:\d+)?", lambda found: origins[found[1]], code)
    code = re.sub(r"([\w-]+)\.example\b", lambda found: origins[found[1]].removeprefix("http://"), code)
    return code


class Example:
    def __init__(self, blocks):
        self.blocks, self.has_run = blocks, False

    def __call__(self, **origins):
        """Returns the Python blocks' variables. A block of TOML is saved under the name on its first line."""
        variables = {"__name__": "example"}
        for language, code in self.blocks:
            code = on_loopback(code, origins)
            if language == "python":
                exec(code, variables)  # noqa: S102
            elif language == "sh":
                subprocess.run(["bash", "-euc", code], check=True, timeout=60)
            else:
                assert language == "toml"
                Path(code.split()[1]).write_text(code)
        self.has_run = True
        return variables
