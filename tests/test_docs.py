"""The examples in the README and docs/ run, and their links resolve."""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pandas as pd
import pytest
from fixtures import (
    NEGATIVE_TEXT,
    NEUTRAL_TEXT,
    POSITIVE_TEXT,
    generate_articles,
    generate_labelled_sentences,
)
from markdown_it import MarkdownIt

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# What an example names, and the package that it cannot run without.
OPTIONAL_PACKAGES = {"accurate": "torch", "en_affect_ner": "en_affect_ner"}
SERVER_COMMAND_PATTERN = re.compile(r"://|^affect serve\b|--scheduler")
SHELL_SYNTAX_PATTERN = re.compile(r"[|<>&;*$]")
OUTLETS = ("Ellery Gazette", "Harbour Post", "Valley Courier")


def parse_markdown(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def iter_examples(page):
    """Yield the language, line number and code of each Python block and `affect` command."""
    for block in parse_markdown(page):
        if block.type == "fence" and block.info in ("python", "pycon"):
            yield block.info, block.map[0] + 2, block.content
        elif block.type == "fence" and block.info == "sh":
            for match in re.finditer(r"^affect\b(?:\\\n|.)*", block.content, re.MULTILINE):
                line = block.map[0] + 2 + block.content.count("\n", 0, match.start())
                if not SERVER_COMMAND_PATTERN.search(match[0]):
                    yield "sh", line, match[0].replace("\\\n", "")


@pytest.fixture
def _example_files(tmp_path, monkeypatch, mock_server):
    """Change to a directory that holds only the files that examples may read."""
    monkeypatch.chdir(tmp_path)
    mock_server.handle_query = lambda query: (404, b"")
    openings = (
        f'The council was praised. "{POSITIVE_TEXT}"',
        f'Okafor blamed the council. "{NEGATIVE_TEXT}"',
        NEUTRAL_TEXT,
    )
    table = pd.DataFrame(
        {
            "title": f"Harbour story {number}",
            "text": f"{openings[number % 3]} {text}",
            "outlet": OUTLETS[number % 3],
            "date": f"2026-{number // 9 + 1:02}-{number % 9 * 3 + 1:02}",
            "url": f"{mock_server.url}/{number}",
        }
        for number, text in enumerate(generate_articles(36))
    )
    table.to_csv("articles.csv", index=False)
    as_fetched = table.rename(columns={"text": "content", "outlet": "source"})
    as_fetched.to_json("articles.jsonl", orient="records", lines=True)
    labelled = pd.DataFrame(generate_labelled_sentences(90), columns=["text", "label"])
    labelled.to_csv("labelled.csv", index=False)
    shutil.copy(ROOT / "docs/port-ellery.csv", tmp_path)


def run_doctest(code, namespace, page, line):
    """Run the interactive session `code`, and check that it prints what the page shows."""
    test = doctest.DocTestParser().get_doctest(code, {}, page.name, str(page), line - 1)
    test.globs = namespace
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
    results = runner.run(test, clear_globs=False)
    assert results.attempted > 0 and results.failed == 0


def run_command(command, run_cli):
    """Run `command` in this process, or in a shell if it has unquoted shell syntax."""
    if SHELL_SYNTAX_PATTERN.search(re.sub(r"""".*?"|'.*?'| #.*""", "", command)):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        shell = ["bash", "-o", "pipefail", "-c", command]
        subprocess.run(shell, env=os.environ | {"PATH": path}, check=True)
    else:
        run_cli(*shlex.split(command, comments=True)[1:])


@pytest.mark.usefixtures("_example_files")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(iter_examples(page))], ids=lambda page: page.name
)
def test_examples_run(page, run_cli, subtests):
    namespace = {"__name__": "__main__"}
    for language, line, code in iter_examples(page):
        with subtests.test(f"{page.name}:{line}"):
            for name, package in OPTIONAL_PACKAGES.items():
                if re.search(rf"""(["'=]|--model ){name}\b""", code) and not find_spec(package):
                    pytest.skip(f"{package} is not installed")
            if language == "python":
                exec(compile("\n" * (line - 1) + code, page, "exec"), namespace)
            elif language == "pycon":
                run_doctest(code, namespace, page, line)
            else:
                run_command(code, run_cli)


def list_anchors(page):
    """Return the URL fragments that GitHub generates for the headings of `page`."""
    tokens = parse_markdown(page)
    headings = [
        tokens[index + 1] for index, token in enumerate(tokens) if token.type == "heading_open"
    ]
    texts = ("".join(part.content for part in heading.children) for heading in headings)
    return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in texts}


def is_valid_link(link, page):
    url = urlsplit(unquote(link))
    if url.scheme:
        return True
    target = page.parent / url.path if url.path else page
    return target.exists() and (not url.fragment or url.fragment in list_anchors(target))


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_relative_links_resolve(page):
    parts = (part for token in parse_markdown(page) for part in token.children or ())
    links = filter(None, (part.attrs.get("href") or part.attrs.get("src") for part in parts))
    assert [link for link in links if not is_valid_link(link, page)] == []
