"""Target matching, mentions and tone through the `about` setting."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from toy_model import ToyModel

from spacy_affect import InputError, score

STORY = 'Ada Quill was sweet. The tide came in. "Bram is sour," Ada said. Ada\'s very cross.'
ABOUT = {"Ada": ["Ada", "Ada Quill"], "Bram": "Bram", "Cleo": ["Cleo"]}


@pytest.mark.parametrize(
    ("term", "text", "expected"),
    [
        ("Mason", "Mason, a mason, MASON, anti-Mason, Masons", ["Mason", "MASON", "Mason"]),
        ("mason", "Mason, a mason and stonemasons", ["Mason", "mason"]),
        ("NATO", "NATO, Nato and nato", ["NATO", "Nato"]),
        ("WHO", "Who told the WHO?", ["WHO"]),
        ("McKay", "McKay, Mckay, mckay", ["McKay", "Mckay"]),
        ("migra*", "Migrants, migration and immigrants", ["Migrants", "migration"]),
        ("U.S.", "The U.S. told us of a U.S.-led plan", ["U.S.", "U.S."]),
        ("AT&T", "AT&T and AT&amp;T", ["AT&T", "AT&amp;T"]),
        ("sea wall", "A sea-wall, a sea\nwall, the sea. Wall", ["sea-wall", "sea\nwall"]),
        ("Zoë", "Zoe, Zoë and ZoÃ«", ["Zoe", "Zoë", "ZoÃ«"]),
        ("Ada", "Ada’s, Ada&#39;s, Adaâ€™s, Ada\\xe2\\x80\\x99s, Ada\\'s, Ada'll", ["Ada"] * 6),
        ("Orrin's", "Orrin's sells what Orrin makes", ["Orrin's"]),
        ("ada", "<a href='ada'>x</a> http://ada.example/ada", []),
    ],
)
def test_term_matches_expected_spans(term, text, expected):
    mentions = score([text], "mention", ToyModel(), about=[term], check_language=False)
    assert list(mentions["text"]) == expected
    assert [text[row.start : row.end] for row in mentions.itertuples()] == expected


PHRASES = st.lists(st.sampled_from(["elm", "elms", "oak", "ash"]), min_size=1, max_size=3)


@given(st.lists(PHRASES, min_size=1, max_size=4), st.lists(PHRASES, min_size=1, max_size=6))
def test_matches_equal_regex_matches(terms, clauses):
    terms, text = list(map(" ".join, terms)), ", ".join(map(" ".join, clauses))
    pattern = "|".join(sorted(terms, key=len, reverse=True))
    mentions = score([text], "mention", ToyModel(), about={"tree": terms}, check_language=False)
    assert list(zip(mentions["start"], mentions["end"], strict=True)) == [
        match.span() for match in re.finditer(rf"\b(?:{pattern})\b", text)
    ]


def test_mention_level_has_ordered_row_per_mention():
    table = score(pd.Series([None, STORY], index=["x", "y"]), "mention", ToyModel(), about=ABOUT)
    assert list(table) == "doc sentence start end text target tone valence quoted".split()
    assert (set(table.index), set(table["doc"])) == ({"y"}, {1})
    assert list(table["text"]) == ["Ada Quill", "Bram", "Ada", "Ada"]
    assert list(table["target"]) == ["Ada", "Bram", "Ada", "Ada"]
    assert list(table["sentence"]) == [0, 2, 2, 3]
    assert list(table["quoted"]) == [False, True, False, False]
    np.testing.assert_allclose(table["tone"], [0.3, -0.6, 0.5, 1], atol=1e-6)
    np.testing.assert_allclose(table["valence"], [0.2, -0.08, -0.08, 0], atol=1e-6)


def test_documents_and_sentences_count_mentions_and_average_their_tone():
    row = score([STORY], model=ToyModel(), about=ABOUT).iloc[0]
    assert [row[f"mentions_{name}"] for name in ABOUT] == [3, 1, 0]
    np.testing.assert_allclose([row[f"tone_{name}"] for name in ABOUT], [0.6, -0.6, np.nan])
    sentences = score([STORY], "sentence", ToyModel(), about=ABOUT)
    np.testing.assert_allclose(sentences["tone_Ada"], [0.3, np.nan, 0.5, 1])


def test_rates_only_sentences_with_mentions():
    score([STORY, "Nobody came."], "mention", model := ToyModel(), about="Quill")
    assert model.rated_words == ["ada", "quill", "was", "sweet", "."]


def test_bundled_model_mention_scores_match_sentences_and_spans(nlp):
    text = f"Is Ada safe? No. {STORY}"
    mentions = score([text], "mention", about=ABOUT)
    sentences = score([text], "sentence")["valence"]
    np.testing.assert_allclose(mentions["valence"], sentences[mentions["sentence"]], atol=1e-5)
    doc = nlp(text)
    rows = mentions.itertuples()
    spans = [doc.char_span(row.start, row.end, alignment_mode="expand") for row in rows]
    tones = np.array([span._.affect.tone for span in spans], dtype=float)
    np.testing.assert_allclose(mentions["tone"], tones, atol=1e-5)


def test_voice_filters_mentions():
    mentions = score([STORY], "mention", ToyModel(), about=ABOUT, voice="quoted")
    assert list(mentions["text"]) == ["Bram"]


def test_entities_have_tone_and_doc_has_none():
    host_nlp = spacy.blank("en")
    patterns = [{"label": "PERSON", "pattern": name} for name in ("Ada Quill", "Bram", "Ada")]
    host_nlp.add_pipe("entity_ruler").add_patterns(patterns)
    host_nlp.add_pipe("affect_scorer").use(model=ToyModel())
    doc = host_nlp(STORY)
    assert [entity._.affect.tone for entity in doc.ents] == pytest.approx([0.3, -0.6, 0.5, 1])
    assert doc._.affect.tone is None and doc[2:2]._.affect.tone is None


@pytest.mark.parametrize(
    ("about", "message"),
    [
        (None, "needs targets"),
        ([], "needs targets"),
        ("", "must have a word"),
        (["mi*nt"], "only at its end"),
        ({"Ada": []}, "one or more terms"),
        ([7], "as strings"),
    ],
)
def test_rejects_invalid_targets(about, message):
    with pytest.raises(InputError, match=message):
        score([STORY], "mention", about=about)


def test_cli_accepts_about_option(run_cli, tmp_path):
    input_path, output_path = tmp_path / "in.txt", tmp_path / "out.jsonl"
    input_path.write_text(STORY)
    about = ["--about", "Her=Ada, Ada Quill", "--about", "Bram"]
    run_cli("score", input_path, *about, "--level", "mention", "-o", output_path)
    rows = list(map(json.loads, output_path.read_text().splitlines()))
    assert [row["target"] for row in rows] == ["Her", "Bram", "Her", "Her"]
    run_cli("score", input_path, *about, "-o", output_path)
    assert json.loads(output_path.read_text())["mentions_Her"] == 3
    run_cli("score", input_path, "--about", "Ada,Bram", expected_error="Repeat --about")
    run_cli("score", input_path, "--about", "Ada=", expected_error="lacks a name or a term")
    run_cli("score", input_path, "--level", "mention", expected_error="--about")
