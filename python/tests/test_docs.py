"""Runs every block and inline command of the docs, and each example in `--help`. Checks the docs' flags and links."""

import glob
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import commands
import manual
import pytest
from conftest import Site, free_port
from manual import PROJECT

PAGES = [PROJECT / "README.md", PROJECT / "CONTRIBUTING.md", *sorted(PROJECT.glob("docs/*.md"))]

# Their blocks have a test each, in test_manual.py and test_migrating.py.
TESTED_APART = {"python.md", "rust.md", "migrating.md"}

# By how a line starts. A `trawlnet` command within one is still parsed.
NOT_RUN = {
    r"deploy/droplets|export (DIGITALOCEAN|TF_VAR)|git pull|(rm -r|mkdir|cp) ansible/": "needs a cloud, or hosts",
    r"docker |cd deploy|for secret ": "needs a container engine",
    r"kubectl |helm ": "needs Kubernetes",
    r"scripts/(test|check-|release)|cargo (fmt|clippy|package)": "is this suite, or a check beside it",
    r"scripts/(bench|timings)|trawlnet-bench |python3 benchmarks/|trawlnet crawl https://d0\.test": "is a long measurement",
}

# Other programs' flags.
FOREIGN_FLAGS = {
    "deploy.md": {"--set", "--set-file", "--build-arg"},
    "benchmarks.md": {"--web"},
    "migrating.md": {"--config", "--overwrite", "--discover", "--export", "--loglevel", "--logdestination"},
}

PLACEHOLDERS = {"--step FILE": "--step tidy.js", "NAME": "docs", "--keep N": "--keep 1"}

WEB = {
    "/": "<title>Home</title><a href=/guide>1</a><a href=/pricing>2</a><a href=/item/7>3</a><a href=/list/1>4</a>",
    "/robots.txt": ("text/plain", "User-agent: *\nDisallow: /basket\nDisallow: /admin\n"),
    "/guide": "<a href=/guide/install>1</a><a href=/admin/users>2</a><a href=/manual.pdf>3</a><a href=/shop/1>4</a>",
    "/guide/install": "<h1>Installing</h1>",
    "/manual.pdf": ("application/pdf", "%PDF-1.4"),
    "/pricing": "<h1>Prices</h1>",
    "/feed": "<h1>News</h1>",
    "/item/1": "<p class=price>2",
    "/item/7": "<p class=price>9.50",
    "/shop/1": "<div class=item><h2>Net</h2></div>",
    "/list/1": "<h3><a href=/book/1>Moby-Dick</a></h3>",
    "/book/1": "<h1>Moby-Dick</h1><img class=cover src=/cover.svg>"
    "<table class=editions><tr class=edition><td class=price>9.50<td><a class=buy href=/basket>Buy</a></table>",
    "/cover.svg": ("image/svg+xml", "<svg xmlns='http://www.w3.org/2000/svg'/>"),
}


def sections():
    for page in PAGES:
        if page.name not in TESTED_APART:
            for name, blocks in manual.read(page).items():
                yield pytest.param(blocks, id=f"{page.stem}-{name.removeprefix('test_')}")


def block(page, section, language):
    return next(code for kind, code in manual.read(page)[f"test_{section}"] if kind == language)


@pytest.fixture(scope="module")
def web():
    """It stands for every `*.example`."""
    site = Site(WEB.get)
    yield site
    site.server.shutdown()


@pytest.fixture(scope="module")
def postgres():
    """Its port. It trusts the user `trawlnet`."""
    programs = Path(shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"))).resolve().parent
    user, port = "nobody" if os.geteuid() == 0 else None, str(free_port())
    with tempfile.TemporaryDirectory() as folder:
        shutil.chown(folder, user or os.geteuid())

        def run(program, *arguments):
            subprocess.run([programs / program, "-D", "data", *arguments], cwd=folder, user=user, check=True)

        run("initdb", "--username=trawlnet", "--auth=trust", "--no-sync", "--encoding=UTF8", "--no-locale")
        run("pg_ctl", "start", "-l", "log", "-o", f"-p {port} -k '' -h 127.0.0.1 -c fsync=off")
        yield programs, port
        run("pg_ctl", "stop", "--mode=immediate")


@pytest.fixture(scope="module")
def prepared(web, tmp_path_factory):
    """A folder with the files and the crawls that the docs take for granted."""
    folder = tmp_path_factory.mktemp("prepared")
    files = {
        **dict.fromkeys(["apis.txt", "seeds.txt", "urls.txt"], f"{web.url}/\n"),
        **dict.fromkeys(["unwrap.js", "tidy.js"], "export function page() {}"),
        "top-1m.csv": f"1,{web.url}/\n",
        "cookies.txt": "127.0.0.1\tFALSE\t/\tFALSE\t0\tsession\t1\n",
        "docs.toml": f"name = 'docs'\nseeds = ['{web.url}/']\n",
        "books.toml": manual.on_loopback(block("scraping.md", "the_project_file", "toml"), {"books": web.url}),
        "items.js": block("steps.md", "steps_of_your_own", "js"),
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    (folder / "docs").mkdir()
    for name in ("examples", "scripts"):
        (folder / name).symlink_to(PROJECT / name)
    for name in ("docs", "shop", "books"):
        crawl = [os.environ["TRAWLNET"], "crawl", web.url, "--name", name, "--download=pdfs"]
        subprocess.run(crawl, cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture
def reader(request, web, prepared, tmp_path, monkeypatch, capfd):
    """Runs code as a reader would, in a copy of that folder, and returns what it printed."""
    monkeypatch.chdir(shutil.copytree(prepared, tmp_path / "folder", symlinks=True))
    leader = f"127.0.0.1:{free_port()}"
    secrets = dict.fromkeys(["WIKI_PASSWORD", "API_TOKEN", "API_KEY"], "secret")
    for name, value in {"LEADER": leader, "HOME": str(tmp_path), **secrets}.items():
        monkeypatch.setenv(name, value)

    def use_postgres():
        programs, port = request.getfixturevalue("postgres")
        monkeypatch.setenv("PATH", str(programs), prepend=os.pathsep)
        # A database of its own, so that no coordinator waits out the term of an earlier test's.
        name = f"docs{leader.split(':')[1]}"
        for variable, value in {"HOST": "127.0.0.1", "PORT": port, "USER": "trawlnet", "DATABASE": name}.items():
            monkeypatch.setenv(f"PG{variable}", value)
        subprocess.run(["createdb", name], check=True)
        return f"postgres://trawlnet@127.0.0.1:{port}/{name}"

    def run(code, language="sh"):
        if "psql " in code:
            commands.run("crawl", web.url, "--name=shop", "--field=price=.price", "--db", use_postgres())
        elif "postgres://" in code:
            code = re.sub(r"postgres://\S+", use_postgres(), code)
        if "examples/" in code:
            shop = request.getfixturevalue("shop").removeprefix("http://")
            code = code.replace("127.0.0.1:8000", shop).replace("crawl --project", f"crawl {shop} --project")
        for written, here in {
            "cargo run --release --": "trawlnet",
            "/srv/crawls": ".",
            "/etc/trawlnet/": "",
            "127.0.0.1:7700": leader,
            "10.0.0.2:7700": leader,
            "10.0.0.3:7700": f"127.0.0.1:{free_port()}",
            "--dashboard": f"--dashboard={leader}",
            "api.example=": "127.0.0.1=",
        }.items():
            code = code.replace(written, here)
        capfd.readouterr()
        example = manual.Example([(language, commands.PRELUDE + code if language == "sh" else code)])
        example(**dict.fromkeys(re.findall(r"([\w-]+)\.example", code), web.url))
        return capfd.readouterr().out

    return run


def runnable(lines):
    """Parses the commands in those that are not."""
    names = "|".join(filter(None, commands.helps()))
    for line in lines:
        if not any(re.match(start, line) for start in NOT_RUN):
            yield line
        elif command := re.search(rf"(?:^| )trawlnet ((?:{names}) [^>]*)", line):
            subprocess.run(["bash", "-c", f'"$TRAWLNET" {command[1]} --help'], check=True, capture_output=True)


def words(text):
    """Whatever the origin and the spacing."""
    return " ".join(re.sub(r"https?://[^/\s]+", "", text).split())


@pytest.mark.parametrize("blocks", list(sections()))
def test_blocks(blocks, reader, web):
    for language, code in blocks:
        if language == "python":
            assert f"{web.url}/pricing 200 Prices" in reader(code, language)
        elif language == "json":
            record = reader("trawlnet crawl https://docs.example/ --max-pages 1").splitlines()[0]
            assert list(json.loads(code)) == list(json.loads(record))
        elif language in ("toml", "js"):
            file, flag = ("block.toml", "--project") if language == "toml" else ("block.js", "--step")
            Path(file).write_text(code)
            seeds = "https://a.example/shop/1 https://a.example/book/1"
            records = reader(f"trawlnet crawl {seeds} {flag} {file} --follow none --delay 0").splitlines()
            assert {(record["status"], record["error"]) for record in map(json.loads, records)} == {(200, None)}
        elif language == "text":
            assert not re.search(r"^(\$ )?trawlnet ", code, re.MULTILINE), "a command belongs in a block of sh"
        elif script := "\n".join(runnable(commands.lines(language, code))):
            printed = words(reader(script))
            if language == "console":
                shown = [words(line) for line in code.splitlines() if not line.startswith("$") and "…" not in line]
                assert [line for line in shown if line not in printed] == [], printed
            if "psql " in script:
                assert "9.50" in printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_inline_commands(page, reader):
    for span in commands.spans(page):
        match span.split():
            case ["trawlnet", name] | ["trawlnet", name, "--help"]:
                assert name in commands.helps()
            case ["trawlnet", _, _, *_]:
                for placeholder, value in PLACEHOLDERS.items():
                    span = span.replace(placeholder, value)
                reader(span)


@pytest.mark.parametrize("name", commands.helps())
def test_examples_in_help(name, reader):
    examples = re.findall(r"^  (trawlnet .*)", commands.helps()[name].partition("\nExample")[2], re.MULTILINE)
    assert examples, "every --help has an example"
    script = "\n".join(examples)
    if name in ("completions", "man"):
        # They install into the system's or the user's folders.
        script = re.sub(r" [|>].*", "", re.sub(r"--folder \S+", "--folder man", script))
    runs = max(map(int, re.findall(r"--run (\d+)", script)), default=1)
    setup = ["trawlnet crawl https://docs.example/ --name docs --download pdfs >/dev/null"] * (runs - 1)
    if "--coordinator" in script or name in ("pause", "resume", "cancel", "add"):
        setup.append("trawlnet coordinator --db cluster.db; export TRAWLNET_COORDINATOR=http://$LEADER")
        # With no worker, the run stays open.
        is_crawl = name == "crawl"
        setup.append("trawlnet worker" if is_crawl else "trawlnet crawl https://docs.example/ --name docs --detach")
    reader("\n".join([*setup, script]))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_flags_exist(page):
    helps = commands.helps()
    known = {name: commands.flags("\n".join(re.findall(r"^ {2,6}-\S.*", helps[name], re.MULTILINE))) for name in helps}
    for span in commands.spans(page):
        first = span.removeprefix("trawlnet ").split()[0]
        if first in known or first.startswith("-"):
            allowed = known.get(first) or set().union(*known.values(), FOREIGN_FLAGS.get(page.name, ()))
            assert commands.flags(span) <= allowed, span


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", commands.prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", commands.prose(target), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}, path


@pytest.mark.parametrize("line", ["trawlnet status --jsno", "trawlnet why nothing https://docs.example/", "nonesuch"])
def test_a_wrong_command_fails(line, reader):
    with pytest.raises(subprocess.CalledProcessError):
        reader("\n".join(runnable([line, "true"])))


def test_a_wrong_flag_fails_where_it_cannot_run():
    with pytest.raises(subprocess.CalledProcessError):
        list(runnable(["kubectl exec pod -- trawlnet crawl https://docs.example/ --detatch"]))
