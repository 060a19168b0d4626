"""Test `affect score` on each input and output format."""

import csv
import datetime as dt
import gzip
import io
import json
import os
import subprocess
import sys
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from fixtures import (
    FRENCH_TEXT,
    INJECTION_TEXT,
    NEGATIVE_TEXT,
    NEUTRAL_TEXT,
    POSITIVE_TEXT,
    RSS_FEED,
    build_newsapi_article,
    build_newsapi_response,
    generate_articles,
)
from hypothesis import given
from hypothesis import strategies as st

from spacy_affect import explain, score

ROWS = [["id", "text"], ["007", POSITIVE_TEXT], ["008", NEGATIVE_TEXT], ["009", NEUTRAL_TEXT]]
RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]


def format_csv(rows=ROWS, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **dialect).writerows(rows)
    return stream.getvalue()


def build_xlsx(rows):
    workbook, stream = openpyxl.Workbook(), io.BytesIO()
    workbook.active.append(["Notes"])
    sheet = workbook.create_sheet("articles")
    for row in rows:
        sheet.append(row)
    workbook.save(stream)
    return stream.getvalue()


def encode_json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def parse_stdout(result):
    return pd.read_csv(io.BytesIO(result.stdout_bytes), dtype={"id": str, "ID": str})


INPUT_FILES = {
    "plain.csv": format_csv().encode(),
    "semicolons.csv": format_csv(delimiter=";").encode(),
    "tabs.tsv": format_csv(delimiter="\t").encode(),
    "bom.csv": format_csv().encode("utf-8-sig"),
    "utf16.txt": format_csv(delimiter="\t").encode("utf-16"),
    "windows.csv": format_csv().encode("cp1252"),
    "mac.csv": format_csv(lineterminator="\r").encode(),
    "titled.csv": format_csv(
        [["Text", ""], [], ROWS[0], ROWS[1], ["", ""], *ROWS[2:], []]
    ).encode(),
    "uppercase.CSV": format_csv([["id", " TEXT "], *ROWS[1:]]).encode(),
    "compressed.csv.gz": gzip.compress(format_csv().encode()),
    "lines.jsonl": encode_json_lines(RECORDS) + b"\n",
    "array.jsonl": json.dumps(RECORDS).encode(),
    "fenced.csv": f"```csv\n{format_csv()}```\n".encode(),
    "lines.json": encode_json_lines(RECORDS),
    "array.json": json.dumps(RECORDS, indent=1, ensure_ascii=False).encode("utf-16"),
    "wrapped.json": json.dumps({"title": "Export", "data": RECORDS}).encode(),
    "sheet.xlsx": build_xlsx([["Harbour survey"], [], *ROWS]),
    "table.parquet": pd.DataFrame(RECORDS).to_parquet(),
}


@pytest.mark.parametrize("is_piped", [False, True])
@pytest.mark.parametrize("name", INPUT_FILES)
def test_input_formats_give_identical_results(run_cli, tmp_path, name, is_piped):
    (tmp_path / name).write_bytes(INPUT_FILES[name])
    path, stdin = ("-", INPUT_FILES[name]) if is_piped else (tmp_path / name, None)
    table = parse_stdout(run_cli("score", path, stdin=stdin))
    assert table.iloc[:, :2].to_numpy().tolist() == ROWS[1:]
    expected = score([POSITIVE_TEXT, NEGATIVE_TEXT, NEUTRAL_TEXT]).select_dtypes("number")
    np.testing.assert_allclose(table[expected.columns], expected, atol=1e-5)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_detects_encoding_from_late_non_ascii_character(run_cli, tmp_path, encoding):
    rows = [ROWS[0], *[["1", NEUTRAL_TEXT]] * 4000, ROWS[2]]
    (tmp_path / "a.csv").write_bytes(format_csv(rows).encode(encoding))
    assert parse_stdout(run_cli("score", tmp_path / "a.csv"))["text"].iloc[-1] == NEGATIVE_TEXT


cell_texts = st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff"), max_size=12)


@given(
    rows=st.lists(st.tuples(cell_texts, cell_texts), min_size=1, max_size=4),
    delimiter=st.sampled_from(",;\t|"),
)
def test_csv_cells_round_trip(run_cli, tmp_path_factory, rows, delimiter):
    directory = tmp_path_factory.mktemp("cells")
    table = [["id", "note", "text"], *([str(number), *row] for number, row in enumerate(rows))]
    (directory / "a.csv").write_bytes(format_csv(table, delimiter=delimiter).encode())
    run_cli("score", directory / "a.csv", "-o", directory / "b.jsonl")
    records = map(json.loads, (directory / "b.jsonl").read_bytes().splitlines())
    assert [(record["note"], record["text"]) for record in records] == rows


@pytest.mark.parametrize(
    ("name", "read_table"),
    [
        ("out.csv", lambda path: pd.read_csv(path, dtype={"id": str})),
        ("out.jsonl.gz", lambda path: pd.read_json(path, lines=True, dtype={"id": str})),
        ("out.xlsx", lambda path: pd.read_excel(path, dtype={"id": str})),
        ("out.parquet", pd.read_parquet),
    ],
)
def test_output_preserves_late_and_colliding_columns(run_cli, tmp_path, name, read_table):
    records = [
        {"id": "007", "text": POSITIVE_TEXT, "Valence": "input"},
        {"id": "008", "text": None, "late": 5},
    ]
    (tmp_path / "in.jsonl").write_bytes(encode_json_lines(records))
    run_cli("score", tmp_path / "in.jsonl", "-o", tmp_path / name)
    table = read_table(tmp_path / name)
    assert list(table["id"]) == ["007", "008"]
    assert (table["Valence"][0], table["late"][1], table["status"][1]) == ("input", 5, "blank")
    expected = score([POSITIVE_TEXT, None])["valence"]
    np.testing.assert_allclose(table["affect_valence"], expected, atol=1e-5)


def test_parquet_output_preserves_types_and_mixed_values(run_cli, tmp_path):
    typed_table = pa.table(
        {
            "text": [POSITIVE_TEXT],
            "small": pa.array([1], pa.int8()),
            "day": [dt.date(2026, 3, 4)],
            "tags": [["a"]],
        }
    )
    pq.write_table(typed_table, tmp_path / "in.parquet")
    run_cli("score", tmp_path / "in.parquet", "-o", tmp_path / "out.parquet")
    assert (
        pq.read_table(tmp_path / "out.parquet").select(typed_table.column_names).equals(typed_table)
    )
    mixed = [{"text": "a \ud83d", "id": 2**70, "any": 1}, {"text": "b", "id": 1, "any": {"a": 2}}]
    run_cli("score", "-", "-o", tmp_path / "out.parquet", stdin=encode_json_lines(mixed))
    table = pq.read_table(tmp_path / "out.parquet").to_pydict()
    assert (table["id"], table["any"]) == ([str(2**70), "1"], ["1", '{"a": 2}'])


json_strategies = [
    st.booleans(),
    st.integers(-(2**63) + 1, 2**63 - 1),
    st.floats(-1e9, 1e9),
    cell_texts,
]


@given(st.one_of(st.lists(st.none() | item, min_size=1, max_size=20) for item in json_strategies))
def test_parquet_output_round_trips_json_values(run_cli, tmp_path_factory, values):
    output = tmp_path_factory.getbasetemp() / "values.parquet"
    run_cli(
        "score", "-o", output, stdin=encode_json_lines({"text": "", "v": value} for value in values)
    )
    assert pq.read_table(output)["v"].to_pylist() == values


def test_late_float_does_not_round_large_integers(run_cli, tmp_path):
    ids = [*range(2**60, 2**60 + 5000), 0.5]
    records = encode_json_lines({"id": value, "constant": 2**60, "text": ""} for value in ids)
    run_cli("score", "-o", tmp_path / "out.parquet", stdin=records)
    table = pq.read_table(tmp_path / "out.parquet").to_pydict()
    assert (table["id"], set(table["constant"])) == (list(map(str, ids)), {2**60})


def test_xlsx_and_json_outputs_preserve_edge_case_values(run_cli, tmp_path):
    names = ["file_x0041_y", "_x000D_", "_x0041_x0042_", "<r>_x0041_</r>"]
    timestamp, nested = dt.datetime(1850, 6, 1), {"ratio": [float("nan")]}
    table = pa.table({"text": names, "timestamp": [timestamp] * 4, "nested": [nested] * 4})
    pq.write_table(table, tmp_path / "in.parquet")
    for name in "out.xlsx", "out.jsonl":
        run_cli("score", tmp_path / "in.parquet", "-o", tmp_path / name)
    rows = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)[1:]
    assert [row[:2] for row in rows] == [(name, str(timestamp)) for name in names]
    line = (tmp_path / "out.jsonl").read_text().splitlines()[0]
    assert json.loads(line, parse_constant=pytest.fail)["nested"] == {"ratio": [None]}


def test_partition_directory_adds_column(run_cli, tmp_path):
    frame = pd.DataFrame(
        {"text": [POSITIVE_TEXT, NEGATIVE_TEXT, NEUTRAL_TEXT], "outlet": ["A/B = c", "007", None]}
    )
    frame.to_parquet(tmp_path / "day1.parquet", partition_cols=["outlet"])
    run_cli("score", tmp_path / "day1.parquet", "-o", tmp_path / "out.parquet")
    table = pq.read_table(tmp_path / "out.parquet").to_pydict()
    outlets = dict(zip(table["text"], table["outlet"], strict=True))
    assert outlets == {POSITIVE_TEXT: "A/B = c", NEGATIVE_TEXT: "007", NEUTRAL_TEXT: None}


@pytest.mark.parametrize("output", ["out.parquet", "out.jsonl"])
def test_mention_offsets_are_relative_to_source_column(run_cli, tmp_path, output):
    records = [
        {"id": "1", "title": "The ferry is late", "body": f"{POSITIVE_TEXT} We love the ferry."},
        {"id": "2", "title": "No match"},
        {"id": "3", "body": NEUTRAL_TEXT},
    ]
    arguments = ["score", "--about", "ferry", "-o", tmp_path / output]
    read_table = pd.read_parquet if "parquet" in output else partial(pd.read_json, lines=True)
    run_cli(*arguments, "--level", "mention", stdin=encode_json_lines(records))
    table = read_table(tmp_path / output)
    assert list(table["doc"]) == [0, 0, 2]
    slices = {records[row.doc][row.field][row.start : row.end] for row in table.itertuples()}
    assert slices == {"ferry"}
    run_cli(*arguments, stdin=encode_json_lines(records))
    assert list(read_table(tmp_path / output)["mentions_ferry"]) == [2, 0, 1]
    run_cli(*arguments, "--level", "mention", stdin=encode_json_lines(records[1:2]))
    assert read_table(tmp_path / output).empty


def test_title_and_body_are_separate_sentences(run_cli):
    record = {"id": "1", "Headline": "Not today", "Body": f"Happy crowds came. {NEGATIVE_TEXT}"}
    table = parse_stdout(run_cli("score", "--level", "sentence", stdin=encode_json_lines([record])))
    assert list(table["text"]) == ["Not today", "Happy crowds came.", NEGATIVE_TEXT]
    slices = [record[row.field][row.start : row.end] for row in table.itertuples()]
    assert slices == list(table["text"])


def test_blank_text_does_not_fall_back_to_comment_column(run_cli):
    rows = [["text", "comment"], ["", NEGATIVE_TEXT], [POSITIVE_TEXT, NEGATIVE_TEXT]]
    result = run_cli("score", stdin=format_csv(rows))
    assert list(parse_stdout(result)["status"]) == ["blank", "ok"]
    assert "Columns read: text." in result.stderr


def test_long_text_is_written_once_at_word_level(run_cli):
    text = " ".join(generate_articles(5))
    data = encode_json_lines([{"id": "1", "text": text}])
    table = parse_stdout(run_cli("score", "--level", "word", stdin=data))
    assert list(table["text"].dropna()) == [text]
    assert set(table["id"]) == {"1"}
    assert list(table["affect_text"]) == list(score([text], "word")["text"])


def test_reads_directory_of_mixed_formats(run_cli, tmp_path):
    removed = build_newsapi_article(2, title="[Removed]", content="[Removed]")
    response = build_newsapi_response([build_newsapi_article(1), removed])
    (tmp_path / "a.json").write_text(json.dumps(response))
    (tmp_path / "b.rss").write_bytes(RSS_FEED)
    (tmp_path / "c.txt").write_text(POSITIVE_TEXT, encoding="utf-8")
    (tmp_path / "d.png").write_bytes(b"\x89PNG")
    result = run_cli("score", tmp_path)
    table = parse_stdout(result)
    assert list(table["status"]) == ["ok", "blank", "ok", "ok", "ok"]
    assert list(table["is_snippet"]) == [True, True, True, True, False]
    assert table["title"][2] == "Café wins wonderful prize"
    assert table["source"][0] == "Ellery Gazette"
    assert "d.png" in result.stderr


def test_language_check_rejects_non_english_and_accepts_short_english(run_cli):
    non_english = [
        FRENCH_TEXT,
        "Die Regierung hat neue Maßnahmen für die Bauern angekündigt.",
        "Правительство объявило о новых мерах",
        "政府宣布了新的措施",
    ]
    english = [
        "Macron visits Niger",
        "Quake toll rises",
        "OK",
        "Zelenskyy, Erdoğan meet",
        "soooo tired lol",
        "😡😡",
        "Beleaguered oligarchs squabble",
    ]
    lines = "\n".join(non_english + english)
    result = run_cli("score", "--lines", stdin=lines)
    table = parse_stdout(result)
    assert list(table["status"]) == ["not_english"] * 4 + ["ok"] * 7
    assert table["valence"][:4].isna().all()
    assert "4 not_english" in result.stderr
    unchecked = parse_stdout(run_cli("score", "--lines", "--no-language-check", stdin=lines))
    assert set(unchecked["status"]) == {"ok"}


def test_output_escapes_formulas(run_cli, tmp_path):
    texts = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "-5", "+1.5e3", "<r><t>x</t></r>"]
    data = encode_json_lines({"text": text, "=name": 1} for text in texts)
    header, *rows = csv.reader(io.StringIO(run_cli("score", stdin=data).stdout))
    assert header[1] == "'=name"
    assert [row[0] for row in rows] == ["'" + text for text in texts[:4]] + texts[4:]
    run_cli("score", "-o", tmp_path / "a.xlsx", stdin=data)
    column = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"][1:]
    assert [(cell.value, cell.data_type) for cell in column] == [(text, "s") for text in texts]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.csv", b"id,words\n1,fine\n", "--text-column"),
        ("a.csv", b"id,words\n", "--text-column"),
        ("a.csv", b'id,text\n1,fine\n2,"never closed\n3,lost\n', "line 3"),
        ("a.csv", b"id,text\n1,one, two\n", "line 2: 3 cells"),
        ("a.jsonl", b'{"text": "fine"}\n{"text": \n', "line 2"),
        ("a.jsonl", b"[1, 2]\n", "line 1"),
        ("a.json", b'[{"text": "fine"}, {"te', "record 2"),
        ("a.json", b'{"status": "error", "code": "rateLimited", "message": ""}', "rateLimited"),
        ("a.csv.gz", gzip.compress(format_csv().encode())[:-20], "damaged"),
        ("a.xlsx", b"not a workbook", "damaged"),
        ("a.parquet", b"PAR1 and no more", "damaged"),
        ("a.rss", RSS_FEED[:-60], "stops before the end"),
        ("a.rss", b"<html></html>", "not an RSS"),
        ("a.pdf", b"%PDF-1.4", "not in a format"),
        ("a.txt", b"a" * 5_000_001, "limit"),
    ],
    ids=range(15),
)
def test_invalid_input_reports_one_error_and_preserves_output(
    run_cli, tmp_path, name, data, message
):
    (tmp_path / name).write_bytes(data)
    (tmp_path / "out.csv").write_text("earlier results")
    run_cli("score", tmp_path / name, "-o", tmp_path / "out.csv", expected_error=message)
    assert (tmp_path / "out.csv").read_text() == "earlier results"
    assert len(list(tmp_path.iterdir())) == 2


def test_rejects_invalid_arguments(run_cli, tmp_path):
    file = tmp_path / "a.csv"
    file.write_bytes(INPUT_FILES["plain.csv"])
    (tmp_path / "link.csv").symlink_to(file)
    run_cli("score", tmp_path / "b.csv", expected_error="b.csv does not exist")
    run_cli("score", file, "-o", tmp_path / "link.csv", expected_error="also an input")
    run_cli("score", file, "-o", tmp_path / "a.doc", expected_error=".parquet")
    run_cli("score", file, "-o", tmp_path / "none/b.csv", expected_error="No such file")
    run_cli("score", file, "--text-column", "body", expected_error="no column 'body'")
    run_cli(
        "score", "-o", tmp_path / "b.xlsx", stdin="word " * 9000, expected_error="xlsx cell holds"
    )
    assert file.read_bytes() == INPUT_FILES["plain.csv"]


def test_header_only_input_preserves_columns(run_cli, tmp_path):
    (tmp_path / "a.csv").write_text("id,text\n")
    assert run_cli("score", tmp_path / "a.csv").stdout.startswith("id,text,status")


def test_parallel_jobs_match_single_job(run_cli, tmp_path):
    records = [{"text": text} for text in generate_articles(1500)]
    (tmp_path / "a.jsonl").write_bytes(encode_json_lines(records))
    serial, parallel = (
        parse_stdout(
            run_cli("score", tmp_path / "a.jsonl", "--level=sentence", "--jobs", job_count)
        )
        for job_count in (1, 2)
    )
    pd.testing.assert_frame_equal(serial, parallel, atol=1e-5)
    assert serial["doc"].iloc[-1] == 1499


def test_terminal_table_escapes_control_characters(tmp_path):
    (tmp_path / "a.jsonl").write_bytes(
        encode_json_lines([{"text": "\x1b[2J[bold]" + POSITIVE_TEXT}])
    )
    master_fd, terminal_fd = os.openpty()
    command = [sys.executable, "-m", "spacy_affect", "score", tmp_path / "a.jsonl"]
    subprocess.run(command, stdout=terminal_fd, check=True)
    output = os.read(master_fd, 10_000).decode()
    assert "valence" in output and "[bold]" in output and "\x1b[2J" not in output


def test_explain_escapes_terminal_and_notebook_output(run_cli):
    output = run_cli("explain", f"{NEGATIVE_TEXT} {INJECTION_TEXT}").stdout
    assert "(negative)" in output and "terrified" in output and "\x1b" not in output
    run_cli("explain", FRENCH_TEXT, expected_error="not English")
    explanation = explain(f"{NEGATIVE_TEXT} {INJECTION_TEXT}")
    assert "terrified</mark>" in explanation._repr_html_()
    assert "<script>" not in explanation._repr_html_()
    total = sum(word.contribution for word in explanation.evidence)
    assert total == pytest.approx(explanation.valence, abs=1e-5)
