"""Tests of `ArticleStore`: concurrent writers, crash recovery, external edits and old formats."""

import json
import subprocess
import sys

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from loopback import read_stored_articles

from spacy_affect.errors import InputError
from spacy_affect.fetch.store import ArticleStore

# A NewsAPI article and a feed item, in the format of release 0.1.0.
VERSION_1_LINES = (
    '{"source": "Ellery Gazette", "author": null, "title": "Tolls rise", "description": null, '
    '"url": "http://127.0.0.1/tolls", "publishedAt": "2026-03-04T10:00:00Z", "content": '
    '"Crews are furious\\u2026 [+2795 chars]", "source_id": null, "snippet": true, '
    '"query": "tolls", "article_format": 1}\n'
    '{"source": "Ellery Gazette", "author": null, "title": "Storm wrecks pier", "description": '
    'null, "url": "/storm", "publishedAt": null, "content": null, "snippet": true, '
    '"article_format": 1}\n'
)
# Arguments: the store's path, a query, and page numbers. A negative number simulates a kill.
WRITER_SCRIPT = """
import os, pathlib, sys
from spacy_affect.fetch.store import ArticleStore
with ArticleStore(pathlib.Path(sys.argv[1])) as store:
    for page in map(int, sys.argv[3:]):
        if page < 0:
            os._exit(1)
        store.add_articles(
            {"title": f"Good news {n}", "url": f"http://127.0.0.1/{n}", "query": sys.argv[2]}
            for n in range(page * 20, page * 20 + 20)
        )
print(store.added_count)
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "articles.jsonl"


def build_article(number, query="a"):
    return {"title": f"Story {number}", "url": f"http://127.0.0.1/{number}", "query": query}


def add_articles(path, *articles):
    with ArticleStore(path) as store:
        store.add_articles(articles)
    return store.added_count


def start_writer(path, query, pages):
    command = [sys.executable, "-c", WRITER_SCRIPT, path, query, *map(str, pages)]
    return subprocess.Popen(command, stdout=subprocess.PIPE)


def test_concurrent_writers_store_each_article_once(path):
    writers = [start_writer(path, "a", range(30)), start_writer(path, "b", range(39, 9, -1))]
    assert sum(int(process.communicate()[0]) for process in writers) == 800
    table = pd.read_json(path, lines=True)
    assert table["url"].is_unique
    assert table["query"].map(str).value_counts().to_dict() == {
        "['a', 'b']": 400,
        "a": 200,
        "b": 200,
    }


@settings(max_examples=20)
@given(st.lists(st.lists(st.tuples(st.integers(0, 6), st.sampled_from("abc"))), max_size=4))
def test_article_records_every_matching_query(tmp_path_factory, runs):
    path, expected = tmp_path_factory.mktemp("store") / "articles.jsonl", {}
    for matches in [[], *runs]:
        add_articles(path, *(build_article(number, query) for number, query in matches))
        for number, query in matches:
            expected.setdefault(f"Story {number}", set()).add(query)
    actual = [(article["title"], list(article["query"])) for article in read_stored_articles(path)]
    assert actual == [(title, sorted(queries)) for title, queries in expected.items()]


def test_append_does_not_read_or_rewrite_stored_lines(path, monkeypatch):
    add_articles(path, *map(build_article, range(50)))
    original_bytes, inode = path.read_bytes(), path.stat().st_ino
    with monkeypatch.context() as patch:
        patch.setattr(json, "loads", lambda *_: pytest.fail("A stored line was read."))
        assert add_articles(path, build_article(50)) == 1
    assert path.stat().st_ino == inode and path.read_bytes().startswith(original_bytes)


def test_killed_writer_leaves_no_duplicate_and_loses_no_query(path, run_cli):
    start_writer(path, "a", range(5)).communicate()
    start_writer(path, "b", [0, 5, -1]).communicate()
    assert "120 rows" in run_cli("score", path).stderr
    assert add_articles(path) == 0
    queries = [article["query"] for article in read_stored_articles(path)]
    assert queries[19:21] == [["a", "b"], "a"]


def test_truncated_last_line_is_fetched_again(path, run_cli):
    add_articles(path, build_article(1), build_article(2))
    path.write_bytes(path.read_bytes()[:-20])
    notes = run_cli("score", path).stderr
    assert "line 2, which a fetch has not finished" in notes and "1 row:" in notes
    assert add_articles(path, build_article(1), build_article(2)) == 1
    assert len(read_stored_articles(path)) == 2


def test_rebuilds_index_after_file_is_edited_or_deleted(path):
    add_articles(path, *map(build_article, range(3)))
    path.write_text("\ufeff" + json.dumps(build_article(2) | {"note": "mine"}), encoding="utf-8")
    assert add_articles(path, build_article(1), build_article(2, "b")) == 1
    assert [(article.get("note"), article["query"]) for article in read_stored_articles(path)] == [
        ("mine", ["a", "b"]),
        (None, "a"),
    ]
    path.unlink()
    assert add_articles(path, build_article(2)) == 1


def test_reads_and_updates_version_1_file(path, run_cli):
    path.write_text(VERSION_1_LINES)
    tolls, storm = read_stored_articles(path)
    assert "2 rows" in run_cli("score", path).stderr
    assert add_articles(path, tolls, storm, build_article(1)) == 1
    assert path.read_text().startswith(VERSION_1_LINES)
    add_articles(path, tolls | {"query": "crews"})
    assert read_stored_articles(path)[:2] == [
        tolls | {"query": ["crews", "tolls"], "article_format": 2},
        storm,
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [('{"article_format": 3}\n', "newer release"), ('{"cut": ', "line 1"), ("[1]\n", "line 1")],
)
def test_rejects_invalid_file_without_modifying_it(path, text, message):
    path.write_text(text)
    with pytest.raises(InputError, match=message):
        add_articles(path, build_article(1))
    assert path.read_text() == text and list(path.parent.iterdir()) == [path]


def test_rebuilds_corrupt_index_after_deletion(path):
    add_articles(path, build_article(1))
    (index_path := path.with_name(".articles.jsonl.index")).write_text("not a database" * 100)
    with pytest.raises(InputError, match="Delete it"):
        add_articles(path)
    index_path.unlink()
    assert add_articles(path, build_article(1), build_article(2)) == 1
