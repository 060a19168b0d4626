"""Test compressed files, captions, RTF, and edge cases of Word and Excel files."""

import io
import json
import random
import zipfile
from compression import bz2, gzip, lzma, zstd

import openpyxl
import pytest
import xlsxwriter
from document_samples import WORDPROCESSINGML_NAMESPACE, build_docx
from fixtures import NEGATIVE_TEXT, POSITIVE_TEXT
from saved_files import read_input_file

from spacy_affect import InputError, score

JSON_LINES = "".join(
    json.dumps({"text": text}) + "\n" for text in (POSITIVE_TEXT, NEGATIVE_TEXT) * 50
).encode()
CODECS = {"gz": gzip, "bz2": bz2, "xz": lzma, "zst": zstd}


@pytest.mark.parametrize("suffix", CODECS)
def test_detects_compression_by_suffix_and_signature(write_input_file, tmp_path, suffix):
    data = CODECS[suffix].compress(JSON_LINES)
    for name in (f"a.jsonl.{suffix}", f"RC_2026-05.{suffix}", "unnamed"):
        _, texts, _ = read_input_file(write_input_file(data, name))
        assert texts == [POSITIVE_TEXT, NEGATIVE_TEXT] * 50
    assert len(read_input_file(tmp_path)[1]) == 200
    for corrupt_data in (data[:-12], data[:12] + bytes(40) + data[52:]):
        with pytest.raises(InputError, match="damaged or truncated"):
            read_input_file(write_input_file(corrupt_data, f"b.{suffix}"))


def test_reads_zstd_with_maximum_window(write_input_file):
    compressor = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    path = write_input_file(compressor.compress(JSON_LINES) + compressor.flush(), "a.zst")
    assert len(read_input_file(path)[1]) == 100


@pytest.mark.parametrize("name", ["a.7z", "a.txt", "a.csv"])
def test_rejects_unknown_binary_data(write_input_file, name):
    with pytest.raises(InputError, match="not in a format"):
        read_input_file(write_input_file(random.Random(0).randbytes(3000), name))


ROLLING_VTT = """WEBVTT

00:00.000 --> 00:02.000 align:start
the crews<00:00.500><c> are</c><00:00.900><c> not</c>

00:02.000 --> 00:02.010
the crews are not

00:02.010 --> 00:04.000
the crews are not
happy &amp; say so

00:09.000 --> 00:10.000
happy &amp; say so
"""
SUBRIP = """1
00:00:00,000 --> 00:00:01,900
the crews are not

2
00:00:02,000 --> 00:00:03,900
<i>happy & say so</i>
happy & say so
"""


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.vtt", ROLLING_VTT),
        ("a.srt", SUBRIP.replace("\n", "\r\n")),
        ("a.txt", SUBRIP),
        ("a", ROLLING_VTT),
    ],
    ids=range(4),
)
def test_captions_omit_timestamps_and_rolling_duplicates(write_input_file, name, content):
    _, texts, _ = read_input_file(write_input_file(content, name))
    assert texts == ["the crews are not happy & say so happy & say so"]


def test_rejects_invalid_captions(write_input_file):
    with pytest.raises(InputError, match="not a valid"):
        read_input_file(write_input_file(POSITIVE_TEXT, "a.srt"))


def test_rtf_omits_hidden_text_and_link_targets(write_input_file):
    link = r'{\field{\*\fldinst{HYPERLINK "https://a.example"}}{\fldrslt caf\'e9}}'
    content = r"{\rtf1\ansi The " + link + r" is {\v not }good\v , sadly\v0 .\par\par Fine \{ok\}.}"
    _, texts, _ = read_input_file(write_input_file(content, "a.rtf"))
    assert texts == ["The café is good.\n\nFine {ok}."]


def rewrite_zip(data, rename=None, **parts):
    stream = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(data)) as original,
        zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as rewritten,
    ):
        contents = {
            (rename or {}).get(name, name): original.read(name) for name in original.namelist()
        }
        for name, content in (contents | parts).items():
            rewritten.writestr(name, content)
    return stream.getvalue()


def test_docx_main_part_is_resolved_from_relationships(write_input_file):
    relationships = (
        '<Relationships><Relationship Type="http://x.example/relationships/officeDocument" '
        'Target="/word/document2.xml"/></Relationships>'
    )
    rename = {"word/document.xml": "word/document2.xml"}
    data = rewrite_zip(build_docx(POSITIVE_TEXT), rename, **{"_rels/.rels": relationships})
    assert read_input_file(write_input_file(data, "a.docx"))[1] == [POSITIVE_TEXT]


def test_docx_omits_hidden_text(write_input_file):
    def build_run(text, properties=""):
        return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"

    style = '<w:style w:styleId="Note"><w:rPr><w:vanish/></w:rPr></w:style>'
    runs = [
        build_run("We are "),
        build_run("not ", "<w:vanish/>"),
        build_run("never ", '<w:rStyle w:val="Note"/>'),
        build_run("happy", '<w:vanish w:val="0"/>'),
    ]
    xml = (
        f"<w:p><w:pPr><w:rPr><w:vanish/></w:rPr></w:pPr>{''.join(runs)}</w:p>"
        f'<w:p><w:pPr><w:pStyle w:val="Note"/></w:pPr>{build_run(NEGATIVE_TEXT)}</w:p>'
    )
    styles = f'<w:styles xmlns:w="{WORDPROCESSINGML_NAMESPACE}">{style}</w:styles>'
    data = rewrite_zip(build_docx(xml=xml), **{"word/styles.xml": styles})
    assert read_input_file(write_input_file(data, "a.docx"))[1] == ["We are happy"]


def build_with_openpyxl(rows):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    workbook.save(stream := io.BytesIO())
    return stream.getvalue()


def build_with_xlsxwriter(rows, formula_result=0):
    with xlsxwriter.Workbook(stream := io.BytesIO()) as workbook:
        sheet = workbook.add_worksheet()
        for index, row in enumerate(rows):
            for column, value in enumerate(row):
                sheet.write(index, column, value, *[None, formula_result] * value.startswith("="))
    return stream.getvalue()


@pytest.mark.parametrize("build_xlsx", [build_with_openpyxl, build_with_xlsxwriter])
def test_unsaved_formula_is_rejected_in_text_column_and_blank_elsewhere(
    write_input_file, build_xlsx
):
    path = write_input_file(build_xlsx([["text"], [POSITIVE_TEXT], ["=UPPER(A2)"]]), "a.xlsx")
    with pytest.raises(InputError, match="row 3: column 'text' has formulas without saved values"):
        read_input_file(path)
    path = write_input_file(build_xlsx([["text", "size"], [POSITIVE_TEXT, "=LEN(A2)"]]), "a.xlsx")
    records, _, notes = read_input_file(path)
    assert records == [{"text": POSITIVE_TEXT, "size": None}] and "'size' has formulas" in notes


def test_reads_saved_formula_values(write_input_file):
    data = build_with_xlsxwriter([["text"], ["=A9"]], formula_result=POSITIVE_TEXT)
    assert read_input_file(write_input_file(data, "a.xlsx"))[1:] == ([POSITIVE_TEXT], "")


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"<c/>" * 10**6, "times its size"), (b"a" * 1_500_000, "has a cell")],
    ids=range(2),
)
def test_rejects_oversized_workbook_before_parsing(write_input_file, content, message):
    # The part is not XML, so this error shows that the check ran before parsing.
    data = rewrite_zip(
        build_with_openpyxl([["text"]]), **{"xl/worksheets/sheet1.xml": content * 30}
    )
    with pytest.raises(InputError, match=message):
        read_input_file(write_input_file(data, "a.xlsx"))


def test_reads_column_named_texts(write_input_file):
    path = write_input_file(f'id,Texts\n1,"{POSITIVE_TEXT}"\n')
    assert read_input_file(path)[1] == [POSITIVE_TEXT]


def test_removed_text_placeholder_is_not_scored():
    texts = ["[deleted]", f"{POSITIVE_TEXT}\n\n[removed]", POSITIVE_TEXT, "They [removed] it"]
    table = score(texts)
    assert list(table["status"]) == ["blank", "ok", "ok", "ok"]
    assert (table["valence"][1], table["words"][3]) == (table["valence"][2], 3)
