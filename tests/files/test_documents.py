"""Tests of reading text files, Word files, Nexis exports and saved web pages."""

import io
import textwrap

import pandas as pd
import pytest
from document_samples import (
    NEXIS_ARTICLES,
    build_docx,
    build_legacy_nexis_export,
    build_nexis_uni_paragraphs,
)
from fixtures import NEGATIVE_TEXT, POSITIVE_TEXT, generate_articles
from hypothesis import given
from hypothesis import strategies as st
from saved_files import read_input_file

from spacy_affect.errors import InputError
from spacy_affect.files.documents import mark_sentence_breaks


def score_sentences(run_cli, path):
    output = run_cli("score", path, "--level", "sentence").stdout_bytes
    return pd.read_csv(io.BytesIO(output))


@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r"])
def test_short_lines_end_sentences(run_cli, write_input_file, line_ending):
    lines = ["I love it", "I hate it", "awful"]
    table = score_sentences(
        run_cli, write_input_file(line_ending.join(lines) + line_ending, "a.txt")
    )
    assert list(table["affect_text"]) == lines
    assert [row.text[row.start : row.end] for row in table.itertuples()] == lines


@pytest.mark.parametrize("width", [25, 40, 72, 120])
def test_wrapped_lines_do_not_end_sentences(run_cli, write_input_file, width):
    prose = generate_articles(1)[0].replace("the ", "Port Ellery ")
    path = write_input_file(f"A headline\n{textwrap.fill(prose, width)}\n", "a.txt")
    assert len(score_sentences(run_cli, path)) == 9


@given(st.text("aA .,\n\r\t\f", max_size=60))
def test_marking_sentence_breaks_preserves_offsets(text):
    marked = mark_sentence_breaks(text)
    assert len(marked) == len(text)
    assert all(old == new or old in "\r\n" for old, new in zip(text, marked, strict=True))


def test_reads_docx_with_tracked_changes_accepted(write_input_file):
    xml = (
        "<w:tbl><w:tr><w:tc><w:p><w:pPr><w:tabs><w:tab/></w:tabs></w:pPr>"
        "<w:r><w:t>We are </w:t></w:r><w:del><w:r><w:delText>not </w:delText></w:r></w:del>"
        "<w:ins><w:r><w:t>hap</w:t></w:r></w:ins><w:r><w:t>py</w:t></w:r></w:p></w:tc></w:tr></w:tbl>"
    )
    content = build_docx("A heading", "", POSITIVE_TEXT, xml=xml, footnotes=NEGATIVE_TEXT)
    path = write_input_file(content, "a.docx")
    _, texts, notes = read_input_file(path)
    assert texts == [f"A heading\n\n{POSITIVE_TEXT}\n\nWe are happy"]
    assert "left out the footnotes" in notes
    assert read_input_file(path, lines=True)[1] == ["A heading", POSITIVE_TEXT, "We are happy"]


EXPECTED_ARTICLES = [
    (title, source, date, f"{body}\n\nThe end.")
    for (title, source, _, body), date in zip(
        NEXIS_ARTICLES, ["2026-03-04", "2026-04-12", "2026-05-01"], strict=True
    )
]


NEXIS_BUILDERS = {
    "current.DOCX": lambda **options: build_docx(*build_nexis_uni_paragraphs(**options)),
    "current.txt": lambda **options: "\n".join(build_nexis_uni_paragraphs(**options)),
    "legacy.TXT": lambda **options: build_legacy_nexis_export(**options).encode("utf-8-sig"),
}


@pytest.mark.parametrize("has_cover", [True, False])
@pytest.mark.parametrize("name", NEXIS_BUILDERS)
def test_nexis_export_yields_one_record_per_article(write_input_file, name, has_cover):
    records = read_input_file(write_input_file(NEXIS_BUILDERS[name](has_cover=has_cover), name))[0]
    assert [tuple(record.values())[:4] for record in records] == EXPECTED_ARTICLES
    assert list(records[0])[:4] == ["title", "source", "date", "text"]
    fields = {(record["section"], record["graphic"], record["load_date"]) for record in records}
    assert fields == {("NEWS; Pg. 2", "A grim view", "May 2, 2026")}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *((name, build(articles=NEXIS_ARTICLES[:2])) for name, build in NEXIS_BUILDERS.items()),
        ("a.txt", build_legacy_nexis_export(NEXIS_ARTICLES[:2], has_cover=False)),
        ("a.txt", build_legacy_nexis_export()[:-300]),
        ("a.docx", build_docx(*build_nexis_uni_paragraphs(has_cover=False)[:-5])),
    ],
    ids=range(6),
)
def test_rejects_nexis_export_with_missing_article(write_input_file, name, content):
    with pytest.raises(InputError, match="export of 3 articles, but holds 2"):
        read_input_file(write_input_file(content, name))


HTML_PAGE = f"""<!DOCTYPE html><html><head><meta charset="windows-1252"><title>Café news</title>
<meta property="og:site_name" content="Ellery Gazette"></head><body>
<nav><a href="/">Home</a> <a href="/deals">Wonderful deals</a></nav>
<article><h1>Café news</h1><p>{NEGATIVE_TEXT} {generate_articles(1)[0]}</p></article>
<footer>Subscribe today</footer></body></html>""".encode("cp1252")


def test_reads_directory_of_html_docx_and_exports(run_cli, write_input_file, tmp_path):
    write_input_file(HTML_PAGE, "a.html")
    (tmp_path / "a_files").mkdir()
    write_input_file("<html><body><p>An advert</p></body></html>", "a_files/frame.html")
    write_input_file(build_docx(POSITIVE_TEXT), "b.docx")
    write_input_file(b"locked", "~$b.docx")
    write_input_file(build_legacy_nexis_export(), "c.txt")
    write_input_file(build_docx(*build_nexis_uni_paragraphs([])), "d_doclist.docx")
    records, texts, notes = read_input_file(tmp_path)
    assert texts[:2] == [f"Café news\n\n{NEGATIVE_TEXT} {generate_articles(1)[0]}", POSITIVE_TEXT]
    assert (len(records), records[0]["source"]) == (5, "Ellery Gazette")
    assert "only lists the articles" in notes


@pytest.mark.parametrize(
    ("content", "row_count"),
    [(HTML_PAGE, 1), (build_docx(POSITIVE_TEXT), 1), (build_legacy_nexis_export(), 3)],
    ids=range(3),
)
def test_detects_document_format_on_stdin(run_cli, content, row_count):
    result = run_cli("score", stdin=content)
    assert f"{row_count} ok" in result.stderr and "Subscribe" not in result.stdout
