"""Inference of label columns, label names and task type in `affect classify`."""

import json

import pandas as pd
import pytest
from fixtures import generate_labelled_sentences
from hypothesis import given
from hypothesis import strategies as st

from spacy_affect.classify.classifier import Classifier
from spacy_affect.classify.label_parsing import parse_label_cells

TEXTS = [text for text, _ in generate_labelled_sentences(36)]
LABEL_NAMES = st.text("ab ,;|", min_size=1, max_size=5).map(lambda text: f"x{'x'.join(text)}x")


def fill_column(*values):
    """Return a column that repeats `values` to the length of `TEXTS`."""
    return [values[row % len(values)] for row in range(len(TEXTS))]


@pytest.fixture
def train(run_cli, tmp_path):
    """A function that trains on `TEXTS` and `columns`, and returns (labels, task type, stderr)."""

    def run_training(columns, *options, expected_error=None, file_name="rows.csv"):
        table = pd.DataFrame({"text": TEXTS, **columns}, dtype=object)
        path = tmp_path / file_name
        if file_name.endswith(".csv"):
            table.to_csv(path, index=False)
        else:
            table.to_json(path, orient="records", lines=True)
        command = ["classify", "train", path, "-o", tmp_path, "--method=naive-bayes", *options]
        stderr = run_cli(*command, expected_error=expected_error).stderr
        if expected_error:
            return None
        classifier = Classifier.from_disk(tmp_path)
        return classifier.labels, "multi" if classifier.multilabel else "single", stderr

    return run_training


def test_reports_columns_and_task_type(train):
    stderr = train({"id": range(36), "Emotion": fill_column("joy", "fear", "joy")})[2]
    assert "text from 'text'; labels from 'Emotion'" in stderr
    assert "Task: one label a row, out of 'joy' (24), 'fear' (12)." in stderr
    stderr = train({"joy": fill_column(1, 0, 1, 0), "fear": fill_column(1, 1, 0, 0)})[2]
    assert "labels from 'joy', 'fear'" in stderr
    assert "several labels a row (9 of 36 rows have more than one, and 9 none)" in stderr


@pytest.mark.parametrize(
    ("cells", "labels", "task_type"),
    [
        (["Food, Drink", "Sport"], ["Food, Drink", "Sport"], "single"),
        (["Home | Garden", "Law; Order"], ["Home | Garden", "Law; Order"], "single"),
        (["Food, Drink; Sport", "Food, Drink", "Sport"], ["Food, Drink", "Sport"], "multi"),
        (["['Food, Drink', 'Sport']", "['Sport']", "[]"], ["Food, Drink", "Sport"], "multi"),
        (["joy, fear", "fear|joy", "joy", "Fear", "fear"], ["fear", "joy"], "multi"),
        (["['joy' 'fear']", "[joy]", '["fear"]'], ["fear", "joy"], "multi"),
        (["[2 3]", "[2]", "[3.0]"], ["2", "3"], "multi"),
        (["1", "1.0", "-1", "−1.00", "+1", "1E+00"], ["-1", "1"], "single"),
        (["1.1", "1.10", "01", "1e1"], ["01", "1.1", "1.10", "1e1"], "single"),
        (["café", "cafe\u0301", " CAFÉ.", "tea  room", "tea room"], ["café", "tea room"], "single"),
        (["joy", "NA", "None", "#N/A", "nan", "-"], ["joy", "None"], "single"),
        (["+", "-"], ["+", "-"], "single"),
    ],
)
def test_parses_labels_in_cells(train, cells, labels, task_type):
    assert train({"label": fill_column(*cells)})[:2] == (labels, task_type)


@pytest.mark.parametrize(
    "cells", [["Food, Drink", "Food"], ["Law, civil", "Law, criminal"], ["1,0", "1", "0"]]
)
def test_ambiguous_separator_requires_option(train, cells):
    train({"label": fill_column(*cells)}, expected_error="--label-separator none")
    result = train({"label": fill_column(*cells)}, "--label-separator=none")
    assert result[:2] == (sorted(cells), "single")


def test_explicit_separator_disables_inference(train):
    result = train({"label": fill_column("a, b/c", "d")}, "--label-separator=/")
    assert result[:2] == (["a, b", "c", "d"], "multi")


@pytest.mark.parametrize("cells", [[[0, 1, 0], [1, 0, 0]], [{"joy": 1}, {"joy": 0}]])
def test_rejects_label_vectors(train, cells):
    train({"labels": fill_column(*cells)}, file_name="rows.jsonl", expected_error="0/1 column")


@pytest.mark.parametrize(
    "columns",
    [
        {"label": fill_column("joy", "fear", "joy,fear", None)},
        {"label": fill_column("joy", "fear", "joy,fear", "N/A")},
        {"joy": fill_column(1, 0, 1, None), "fear": fill_column(0, 1, 1, None)},
        {"joy": fill_column(1, 0, 1, 1), "fear": fill_column(0, 1, 1, "NA")},
        {"joy": fill_column("x", None, "x", None), "fear": fill_column(None, "x", "x", None)},
    ],
)
def test_drops_unlabelled_rows_in_multilabel_task(train, columns):
    stderr = train(columns)[2]
    assert "9 of 27 rows have more than one, and 0 none" in stderr
    assert "Left out 9 of its 36 rows" in stderr


@pytest.mark.parametrize(
    ("first_name", "second_name"),
    [("category", "sentiment"), ("label", "label_2"), ("target", "stance"), ("class", "my_label")],
)
def test_rejects_ambiguous_label_columns(train, first_name, second_name):
    columns = {first_name: fill_column("a", "b", "c"), second_name: fill_column("glad", "sorry")}
    train(columns, expected_error="--label-column")
    assert train(columns, "--label-column", second_name)[0] == ["glad", "sorry"]


def test_ignores_equivalent_constant_and_unrelated_columns(train):
    columns = {
        "label": fill_column(0, 1),
        "sentiment": fill_column("sorry", "glad"),
        "category": fill_column("news"),
        "verified": fill_column(0, 0, 1),
        "pinned": fill_column(1, 0, 0),
    }
    assert train(columns)[0] == ["0", "1"]


@pytest.mark.parametrize("name", ["is_reply", "verified", "category"])
def test_unrelated_indicator_column_requires_option(train, name):
    columns = {name: fill_column(1, 1, 0), "joy": fill_column(0, 1), "fear": fill_column(1, 0)}
    train(columns, expected_error="--label-column")
    assert train(columns, "--label-column=joy,fear")[:2] == (["fear", "joy"], "single")


def test_one_hot_columns_are_labels_under_any_name(train):
    columns = {"ferries": fill_column(True, False), "trams": fill_column(False, True)}
    assert train(columns)[:2] == (["ferries", "trams"], "single")


def test_invalid_indicator_cell_raises_instead_of_dropping_column(train):
    columns = {
        "joy": fill_column(1, 0),
        "fear": fill_column(0, 1),
        "anger": [*fill_column(0, 0, 1)[1:], "l"],
    }
    train(columns, expected_error="'anger' must be 0 or 1")


def test_evaluation_splits_cells_by_known_labels(run_cli, train, tmp_path):
    train({"label": fill_column("Food, Drink", "Sport", "Food, Drink; Sport")})
    rows = {"text": TEXTS[:2], "label": ["Food, Drink; sport", "Food, Drink; sport"]}
    pd.DataFrame(rows).to_csv(tmp_path / "two.csv", index=False)
    stderr = run_cli("classify", "evaluate", tmp_path, tmp_path / "two.csv").stderr
    assert "out of 'Food, Drink' (2), 'Sport' (2)" in stderr


def test_labelled_lines_accept_numeric_labels_and_combining_accents(run_cli, tmp_path):
    lines = ["A cafe\u0301; at last;1.0", "A canteen;-1"] * 5
    (tmp_path / "a.txt").write_text("\n".join(lines), encoding="utf-8")
    run_cli("classify", "train", tmp_path / "a.txt", "-o", tmp_path, "--method=naive-bayes")
    classifier = Classifier.from_disk(tmp_path)
    predictions = classifier.predict(["café"], explain=True)
    assert classifier.labels == ["-1", "1"] and predictions.evidence[0][0][0] == "café"


def test_headerless_table_is_not_parsed_as_labelled_lines(run_cli, tmp_path):
    lines = map(
        ";".join, zip(TEXTS, fill_column("joy", "fear"), fill_column("am", "am", "pm"), strict=True)
    )
    (tmp_path / "a.txt").write_text("\n".join(lines), encoding="utf-8")
    command = ["classify", "train", tmp_path / "a.txt", "-o", tmp_path, "--method=naive-bayes"]
    run_cli(*command, expected_error="--delimiter")
    run_cli(*command, "--delimiter=;", "--no-header", "--text-column=1", "--label-column=2")
    assert Classifier.from_disk(tmp_path).labels == ["fear", "joy"]


def test_rejects_column_used_as_text_and_label(train):
    columns = {"summary": fill_column("good", "poor")}
    train(columns, "--label-column=summary", expected_error="both text and label")
    assert train(columns, "--label-column=summary", "--text-column=text")[0] == ["good", "poor"]


@given(st.lists(st.lists(LABEL_NAMES, max_size=3), min_size=1, max_size=6))
def test_list_items_are_never_split(rows):
    for cells in (rows, list(map(str, rows)), list(map(json.dumps, rows))):
        assert parse_label_cells(cells, "rows") == rows
