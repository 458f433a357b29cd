"""The commands that the docs and `--help` show, as shell scripts for one machine."""

import functools
import os
import re
import subprocess

import manual

# Servers go to the background, and the script goes on once they listen.
PRELUDE = """
trap 'jobs -p | xargs -r kill -9' EXIT
trawlnet() {
    case $1 in
    coordinator)
        [[ $* == *--listen* ]] || set -- "$@" --listen "$LEADER"
        "$TRAWLNET" "$@" &
        until listens "${@: -1}"; do kill -0 $!; sleep 0.05; done ;;
    worker) "$TRAWLNET" "$@" --allow-private 127.0.0.1 & sleep 0.3; kill -0 $! ;;
    *) "$TRAWLNET" "$@" ;;
    esac
}
listens() { (: <"/dev/tcp/${1/://}") 2>/dev/null; }
"""


def run(*arguments):
    command, wide = [os.environ["TRAWLNET"], *arguments], os.environ | {"COLUMNS": "200"}
    return subprocess.run(command, env=wide, capture_output=True, text=True, check=True).stdout


@functools.cache
def helps():
    """Each command's `--help`, with the program's own under ""."""
    names = re.findall(r"^  ([a-z]+) ", run("--help"), re.MULTILINE)
    return {name: run(*name.split(), "--help") for name in ["", *names] if name not in ("help", "trawlnet")}


def flags(text):
    return set(re.findall(r"(?<![\w-])--[a-z][\w-]*", text))


def prose(path):
    return manual.HEADING_OR_BLOCK.sub(lambda found: found[0] if found[1] else "", path.read_text("utf-8"))


def spans(path):
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(path))]


def lines(language, code):
    """The commands in a block, a line each."""
    code = re.sub(r"\s*\\\n\s*", " ", code)
    pattern = {
        "sh": r"^(?:for (?s:.*?)^done.*|\S.*)",
        "console": r"^\$ (.*)",
        "crontab": r"^(?:\S+ +){5}(.*)",
        "ini": r"^ExecStart=/usr/local/bin/(.*)",
    }[language]
    return [re.sub(r"\s+# .*", "", line) for line in re.findall(pattern, code, re.MULTILINE)]
