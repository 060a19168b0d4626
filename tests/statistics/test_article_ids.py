"""Article identification and score column resolution in `compare()` and the report."""

import pandas as pd
import pytest
from fixtures import generate_articles
from reporting import create_report_runner

from spacy_affect import InputError, compare, score

report = pytest.fixture(create_report_runner, name="report")

TEXTS = [
    f"Orrin spoke {index} times{' and was cheered' * (index % 3)}. {article}"
    for index, article in enumerate(generate_articles(8))
]


def compare_valence(table, **options):
    return compare(table, **options).query("measure == 'valence'")


@pytest.mark.parametrize("level", ["sentence", "word", "mention"])
def test_rejects_concatenated_results_until_doc_is_unique(level):
    first, second = (score(texts, level, about=["Orrin"]) for texts in (TEXTS[:4], TEXTS[4:]))
    with pytest.raises(InputError, match="make doc unique"):
        compare(pd.concat([first, second]))
    second["doc"] += first["doc"].max() + 1
    assert (
        compare_valence(pd.concat([first, second]).sample(frac=1, random_state=0))["n"].item() == 8
    )


def test_outlet_distinguishes_concatenated_results():
    texts_by_outlet = {"Echo": TEXTS[:4], "Post": TEXTS[4:]}
    table = pd.concat(
        score(texts, "sentence").assign(outlet=name) for name, texts in texts_by_outlet.items()
    )
    documents = score(TEXTS).assign(outlet=["Echo"] * 4 + ["Post"] * 4)
    for by in (None, "outlet"):
        actual = compare_valence(table, by=by).reset_index(drop=True)
        expected = compare_valence(documents, by=by).reset_index(drop=True)
        pd.testing.assert_frame_equal(actual, expected, atol=1e-4)


def test_exploded_rows_and_voices_count_as_one_article():
    table = score(TEXTS, "sentence")
    exploded = table.assign(outlet=[["Echo", "Post"]] * len(table)).explode("outlet")
    assert compare_valence(exploded)["n"].item() == 8
    texts = [f'"We are thrilled," said a sad crew. {text}' for text in TEXTS]
    voices = ("narration", "quoted")
    tables = (score(texts, "sentence", voice=voice).assign(voice=voice) for voice in voices)
    assert list(compare_valence(pd.concat(tables), by="voice")["n"]) == [8, 8]


def test_doc_may_restart_for_each_outlet():
    table = score(TEXTS).assign(doc=[1, 2, 3, 4] * 2, outlet=["Echo"] * 4 + ["Post"] * 4)
    assert compare_valence(table)["n"].item() == 8


@pytest.mark.parametrize("level", ["document", "sentence", "word"])
def test_prefixed_score_columns_override_input_columns(run_cli, tmp_path, level):
    input_columns = {"valence": 5, "words": 1}
    if level != "document":
        input_columns |= {"doc": "news", "sentence": 0}
    pd.DataFrame({"text": TEXTS, **input_columns}).to_csv(tmp_path / "in.csv", index=False)
    run_cli("score", tmp_path / "in.csv", "--level", level, "-o", tmp_path / "out.csv")
    row = compare_valence(pd.read_csv(tmp_path / "out.csv")).iloc[0]
    assert (row["n"], row["mean"]) == (8, pytest.approx(score(TEXTS)["valence"].mean(), abs=1e-4))


def test_rejects_input_valence_column_after_join():
    table = pd.DataFrame({"valence": [5] * 8}).join(score(TEXTS), rsuffix="_model")
    with pytest.raises(InputError, match="valence_model"):
        compare(table)


def test_report_distinguishes_articles_with_same_doc(report):
    rows = {"doc": 1, "title": [f"Story {index}" for index in range(8)], "text": TEXTS}
    assert report(rows).read_table("overall", "valence")["n"].item() == 8
    sentences = pd.concat(score(texts, "sentence") for texts in (TEXTS[:4], TEXTS[4:]))
    report(
        sentences[["doc", "sentence", "start", "end", "text"]], expected_error="two different texts"
    )
