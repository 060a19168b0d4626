"""Test reading JSON and JSON Lines: layouts, limits, snippets and duplicate text."""

import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from saved_files import HAPPY_TEXT, SAD_TEXT, read_input_file

from spacy_affect.errors import InputError
from spacy_affect.files.rows import read_rows
from spacy_affect.files.source import MAX_LINE_LENGTH, Source

keys = st.sampled_from(["id", "text", "title", "items", "data", "articles", "urls", "status"])
values = st.recursive(
    st.none() | st.integers() | st.sampled_from(["", "error", "Glad", "a\u2028b"]),
    lambda children: st.lists(children, max_size=3) | st.dictionaries(keys, children, max_size=3),
    max_leaves=6,
)
objects = st.lists(st.dictionaries(keys, values, max_size=4), max_size=5)


def format_json_lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


@given(objects, objects)
def test_output_has_one_row_per_input_record(run_cli, tmp_path_factory, before, after):
    directory, records = tmp_path_factory.getbasetemp(), [*before, {"text": HAPPY_TEXT}, *after]
    (directory / "in.jsonl").write_bytes(format_json_lines(*records).encode())
    run_cli("score", directory / "in.jsonl", "-o", directory / "out.jsonl")
    rows = list(map(json.loads, (directory / "out.jsonl").read_bytes().splitlines()))
    assert len(rows) == len(records)
    assert all(record.items() <= row.items() for record, row in zip(records, rows, strict=True))


RECORDS = [{"text": HAPPY_TEXT}, {"text": SAD_TEXT}]
RECORDS_WITH_ITEMS = [record | {"items": [{"title": "A photo"}] * 2} for record in RECORDS]
FEED = {
    "version": "https://jsonfeed.org/version/1.1",
    "title": "Ellery Gazette",
    "items": [{"id": "1", "content_text": HAPPY_TEXT}, {"id": "2", "content_html": SAD_TEXT}],
}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", format_json_lines(*RECORDS_WITH_ITEMS)),
        ("a.jsonl", format_json_lines(*({"data": [record], "meta": {}} for record in RECORDS))),
        ("a.json", format_json_lines({"count": 2, "posts": RECORDS})),
        ("a.json", format_json_lines({"text": [HAPPY_TEXT, SAD_TEXT], "label": [1, 0]})),
        (
            "a.json",
            format_json_lines(
                {"text": {"0": HAPPY_TEXT, "1": SAD_TEXT}, "label": {"0": 1, "1": 0}}
            ),
        ),
        ("a.json", format_json_lines(FEED)),
    ],
    ids=["children", "pages", "wrapper", "arrays", "pandas", "feed"],
)
def test_reads_supported_layouts(write_input_file, name, content):
    assert read_input_file(write_input_file(content, name))[1] == [HAPPY_TEXT, SAD_TEXT]


def test_single_record_with_text_is_not_unwrapped(write_input_file):
    path = write_input_file(format_json_lines({"text": SAD_TEXT, "items": RECORDS}), "a.json")
    assert read_input_file(path)[1] == [SAD_TEXT]


def test_nested_prose_requires_text_column(write_input_file):
    path = write_input_file(
        format_json_lines({"title": "News", "page": {"body": SAD_TEXT}}), "a.jsonl"
    )
    with pytest.raises(InputError, match=r"--text-column 'page\.body'"):
        read_input_file(path)
    assert read_input_file(path, text_columns=("title", "page.body"))[1] == [f"News\n\n{SAD_TEXT}"]


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
@pytest.mark.parametrize("depth", [600, 100_000])
def test_rejects_excessive_nesting(run_cli, write_input_file, name, depth):
    content = '{"text": "Glad", "more": ' + "[" * depth + "]" * depth + "}"
    run_cli("score", write_input_file(content, name), expected_error="limit of 100 levels")


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("name", ["a.jsonl.gz", "a.csv.gz", "a.json.gz"])
def test_rejects_overlong_line(run_cli, write_input_file, name):
    content = gzip.compress('"é'.encode()) + gzip.compress(b"a" * (MAX_LINE_LENGTH // 40)) * 500
    run_cli("score", write_input_file(content, name), expected_error="40,000,000 characters")


def read_batch(write_input_file, *records):
    (batch,) = read_rows([Source(write_input_file(format_json_lines(*records), "a.jsonl"), "a")])
    return batch


PREFIX = (
    "The council’s plan for the seafront was published this morning, and after reading it I can"
)


def test_detects_truncated_texts(write_input_file):
    truncated = [f"{PREFIX}…", f"{PREFIX}… https://t.co/a1", f"{PREFIX} […]", "RT @town: I can..."]
    complete = ["Well…", f"{PREFIX}… breathe.", f"{PREFIX} [sic]"]
    batch = read_batch(write_input_file, *({"text": text} for text in truncated + complete))
    assert batch.detect_snippets() == [True] * len(truncated) + [False] * len(complete)


@pytest.mark.parametrize(
    ("description", "content", "expected_columns"),
    [
        (f"{PREFIX}…", f"{PREFIX} breathe. All is well.", ["content"]),
        (PREFIX, f"(CNN){PREFIX.replace('’', '')} br… [+90 chars]", ["content"]),
        (f"{PREFIX} breathe again.", f"(CNN){PREFIX} br… [+90 chars]", ["description"]),
        (f"A relief. {PREFIX}.", f"<p>{PREFIX[:70]}… [+90 chars]", ["description"]),
        ("The council’s plan is a relief to all.", f"{PREFIX}.", ["description", "content"]),
    ],
)
def test_deduplicates_overlapping_summary_and_body(
    write_input_file, description, content, expected_columns
):
    record = {"title": "Plan", "description": description, "content": content}
    batch = read_batch(write_input_file, record)
    assert batch.list_used_columns() == ["title", *expected_columns]
    assert batch.detect_snippets() == ["chars]" in content]
