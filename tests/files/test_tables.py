"""Test delimiter, header, encoding and sheet detection in CSV, TSV and xlsx files."""

import csv
import io
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from saved_files import HAPPY_TEXT, SAD_TEXT, read_input_file

from spacy_affect.errors import InputError
from spacy_affect.files.rows import read_rows
from spacy_affect.files.source import Source


def build_xlsx(hidden=(), **sheets):
    workbook, stream = openpyxl.Workbook(), io.BytesIO()
    workbook.remove(workbook.active)
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        sheet.sheet_state = "hidden" if title in hidden else "visible"
        for row in rows:
            sheet.append(row)
    workbook.save(stream)
    return stream.getvalue()


fragments = st.sampled_from(
    [*',;|\t"\n 1é#', "\n\n", " | ", "text", "comment", "title", "NA", "007"]
)
cells = st.lists(fragments, max_size=6).map("".join)
headers = st.sampled_from(
    [["text"], ["id", "text"], ["text", "kind"], ["kind", "text", "note"], ["a", "b", "text"]]
)


@st.composite
def generate_table(draw):
    header = draw(headers)
    row = st.lists(cells, min_size=len(header), max_size=len(header))
    return header, draw(st.lists(row.filter(lambda row: "".join(row).strip()), max_size=6))


def assert_round_trip(path: Path, header, rows):
    try:
        records = read_input_file(path)[0]
    except InputError as error:
        # A quoted TSV cell is ambiguous if each of its lines would be a complete row.
        assert "--quotes" in str(error)
        records = read_input_file(path, quotes=True)[0]
    assert [[record[name] or "" for name in header] for record in records] == rows


@given(
    generate_table(), st.sampled_from(",;\t|"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
)
def test_csv_module_output_round_trips(tmp_path_factory, table, delimiter, quoting):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter, quoting=quoting).writerows([table[0], *table[1]])
    assert_round_trip(path, *table)


@given(
    generate_table(), st.sampled_from([("csv", ","), ("csv", ";"), ("tsv", "\t")]), st.booleans()
)
def test_pandas_output_round_trips(tmp_path_factory, table, dialect, index):
    path = tmp_path_factory.getbasetemp() / f"written.{dialect[0]}"
    pd.DataFrame(table[1], columns=table[0]).to_csv(path, sep=dialect[1], index=index)
    assert_round_trip(path, *table)


@given(generate_table())
def test_openpyxl_output_round_trips(tmp_path_factory, table):
    path = tmp_path_factory.getbasetemp() / "written.xlsx"
    path.write_bytes(build_xlsx(Data=[table[0], *table[1]]))
    assert_round_trip(path, *table)


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ('id,text\n1,"Sad.\nShare | Tweet\nMore."\n', ["Sad.\nShare | Tweet\nMore."]),
        ("id,title\n1,Fine\n2,Dune | Review | Post\n", ["Fine", "Dune | Review | Post"]),
        ("title\nA | Review\nB | Review\n", ["A | Review", "B | Review"]),
        ("id,type,post\n1,news,Glad\n2,comment,Fine\n3,news,Sad\n", ["Glad", "Fine", "Sad"]),
        ("text\nGlad\nGreat, review, thanks\nSad\n", ["Glad", "Great, review, thanks", "Sad"]),
        ("id,text\r\r\na,Glad\r\r\nb,comment\r\r\nc,Sad\r\r\n", ["Glad", "comment", "Sad"]),
        ("Cost, EUR;text\n1,5;Glad\n2,5;Sad\n", ["Glad", "Sad"]),
        ('id, text\n1, "Glad, very"\n', ["Glad, very"]),
        ("id,text,\n1,Glad,\n,,\n2,Sad\n", ["Glad", "Sad"]),
    ],
)  # fmt: skip
def test_reads_valid_csv_without_notifications(write_input_file, content, texts):
    assert read_input_file(write_input_file(content))[1:] == (texts, "")


@pytest.mark.parametrize(
    "preamble",
    [
        "Harbour survey\n",
        "Harbour survey, March,\n\n",
        "Exported by,Ann\nRows,2\n",
        "Title,Harbour survey\nDate,2026-03-03\n\n",
        "Article,,Coding,\n",
        "sep=;\n",
        "# Exported on Monday\n",
    ],
)
@pytest.mark.parametrize("delimiter", ",;")
def test_skips_and_reports_rows_above_header(write_input_file, preamble, delimiter):
    table = f"id,text,coder,score\n1,{HAPPY_TEXT},A,1\n2,{SAD_TEXT},B,2\n"
    path = write_input_file((preamble + table).replace(",", delimiter))
    row_number = preamble.count("\n") + 1
    if preamble.startswith("Article"):
        with pytest.raises(InputError, match="--header 1 or --header 2"):
            read_input_file(path)
    else:
        _, texts, notes = read_input_file(path)
        assert texts == [HAPPY_TEXT, SAD_TEXT] and f"line {row_number} is the header" in notes
    assert read_input_file(path, header=row_number)[1] == [HAPPY_TEXT, SAD_TEXT]


@pytest.mark.parametrize(
    ("name", "content", "option", "extra_arguments"),
    [
        ("a.csv", f"Title,Survey\nDate,Monday\n\nid,text\n1,{HAPPY_TEXT}\n2,{SAD_TEXT}\n",
         "--header 4", ""),
        ("a.csv", f"id,type,said\n1,comment,{HAPPY_TEXT}\n2,news,{SAD_TEXT}\n",
         "--text-column", "said"),
        ("a.csv", f"4,3,{HAPPY_TEXT}\n0,4,{SAD_TEXT}\n", "--no-header", "--text-column 3"),
        ("a.csv", f"{HAPPY_TEXT}\n{SAD_TEXT}\n", "--no-header", ""),
        ("a.csv", f"id:text\n1:{HAPPY_TEXT}\n2:{SAD_TEXT}\n",
         "--delimiter", ": --text-column text"),
        ("a.tsv", f"title\tsaid\nQuestions\t{HAPPY_TEXT}\nQuestions\t{SAD_TEXT}\n",
         "--text-column", "said"),
        ("a.csv", f"comment,said\nok,{HAPPY_TEXT}\nok,{SAD_TEXT}\n", "--text-column", "said"),
        ("a.tsv", f'id\ttext\n1\t"{HAPPY_TEXT}\n2\t{SAD_TEXT}"\n', "--no-quotes", ""),
        ("a.csv", f'id,text\n1,"{HAPPY_TEXT}\n2,{SAD_TEXT}\n', "--no-quotes", ""),
        ("a.csv", f"text\n{HAPPY_TEXT} it’s\n{SAD_TEXT}\n".encode("mac-roman"),
         "--encoding", "mac-roman"),
        ("a.csv", f"text\n{HAPPY_TEXT}’\n{SAD_TEXT}".encode() + b"\xe9", "--encoding", "cp1252"),
        ("a.csv", f"text\n{HAPPY_TEXT}\n{SAD_TEXT}".encode("utf-16-le"), "--encoding", "utf-16-le"),
    ],
    ids=range(12),
)  # fmt: skip
def test_ambiguous_input_is_rejected_until_option_is_passed(
    run_cli, write_input_file, name, content, option, extra_arguments
):
    path = write_input_file(content, name)
    run_cli("score", path, expected_error=option)
    output = run_cli("score", path, *option.split(), *extra_arguments.split()).stdout
    table = pd.read_csv(io.StringIO(output))
    assert list(table["valence"] > 0) == [True, False]


def test_numeric_text_column_requires_no_header_option(run_cli, write_input_file):
    path = write_input_file(f"4,3,{HAPPY_TEXT}\n0,4,{SAD_TEXT}\n")
    run_cli("score", path, "--text-column", "3", expected_error="--no-header")
    path = write_input_file(f"0,1\n7,{SAD_TEXT}\n")
    assert read_input_file(path, text_columns=("1",))[1] == [SAD_TEXT]


@pytest.mark.parametrize(
    "preamble", ["Harbour survey\n", "Harbour survey\n\n", "Survey, March\n\n"]
)
def test_reads_single_column_below_title(write_input_file, preamble):
    path = write_input_file(f"{preamble}text\n{HAPPY_TEXT}, all\n{SAD_TEXT}\n")
    assert read_input_file(path)[1] == [f"{HAPPY_TEXT}, all", SAD_TEXT]


def test_rejects_out_of_range_header(run_cli, write_input_file):
    path = write_input_file(f"text\n{SAD_TEXT}\n")
    run_cli("score", path, "--header", "9", expected_error="line 9 does not exist")


def test_batch_size_accounts_for_non_text_cells(write_input_file):
    path = write_input_file("text,page\n" + f"Glad,{'x' * 1_000_000}\n" * 20)
    assert max(len(batch.texts) for batch in read_rows([Source(path, "a")])) < 20


def test_rejects_late_invalid_byte(write_input_file):
    path = write_input_file(b"text\n" + "We don’t love it\n".encode() * 20_000 + b"caf\xe9\n")
    with pytest.raises(InputError, match=r"caf\\xe9.*--encoding"):
        read_input_file(path)


def test_unquoted_tsv_keeps_literal_quotation_marks(write_input_file):
    texts = ['"Never" she said', 'A 5" nail']
    path = write_input_file("text\tid\n{}\t1\n{}\t2\n".format(*texts), "a.tsv")
    assert read_input_file(path)[1] == texts


def test_reads_title_and_body_and_reports_other_prose(write_input_file):
    content = f"title,selftext,reply,outlet\nMy week,{SAD_TEXT},{HAPPY_TEXT},{HAPPY_TEXT}\n"
    _, texts, notes = read_input_file(write_input_file(content))
    assert texts == [f"My week\n\n{SAD_TEXT}"]
    assert "reply" in notes and "outlet" not in notes


def test_selects_visible_sheets_with_text(run_cli, write_input_file):
    content = build_xlsx(
        hidden=["Old"],
        Codebook=[["Variable", "Description", "Comment"], ["id", "The row's number", "none"]],
        Jan=[["id", "text"], [1, HAPPY_TEXT]],
        Old=[["id", "text"], [9, "A draft"]],
        Feb=[["February"], [], ["id", "body"], [1, SAD_TEXT]],
        Mar=[["id", "said"], [1, "Angry"]],
        Empty=[],
    )
    path = write_input_file(content, "a.xlsx")
    records, texts, notes = read_input_file(path)
    assert texts == [HAPPY_TEXT, SAD_TEXT]
    assert [record["sheet"] for record in records] == ["Jan", "Feb"]
    assert "sheets Codebook, Old (hidden), Mar." in notes
    assert read_input_file(path, sheets=("mar",), text_columns=("said",))[1] == ["Angry"]
    run_cli("score", path, "--sheet", "Apr", expected_error="Its sheets: Codebook, Jan")


def test_preserves_label_strings(write_input_file):
    labels = ["NA", "1.0", "007", "null", "file_x0041_y"]
    rows = [["text", "label"], *([SAD_TEXT, label] for label in labels)]
    for path in (
        write_input_file("\n".join(map(",".join, rows))),
        write_input_file(build_xlsx(Data=rows), "a.xlsx"),
    ):
        assert [record["label"] for record in read_input_file(path)[0]] == labels


def test_renames_duplicate_columns_up_to_limit(write_input_file):
    path = write_input_file("text" + ",a" * 3000 + "\nGlad" + ",1" * 3000)
    (record,), _, _ = read_input_file(path)
    assert len(record) == 3001
    with pytest.raises(InputError, match="limit of 16,384 columns"):
        read_input_file(write_input_file("text" + ",a" * 20_000))
