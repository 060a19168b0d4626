"""Quotation detection and the `voice` setting."""

import json
import re

import numpy as np
import pytest
import spacy
from fixtures import select_numeric_columns
from hypothesis import given
from hypothesis import strategies as st
from toy_model import ToyModel

import spacy_affect
from spacy_affect import InputError, score

NEWS_TEXT = 'The mayor praised the wonderful fair. "It was a dreadful mess," a grower said.'


def assert_quoted(annotated_text):
    """Assert that exactly the upper-case words of `annotated_text` are detected as quoted."""
    text = annotated_text.lower()
    words = score([text], "word", ToyModel(), check_language=False)
    expected = [annotated_text[row.start : row.end].isupper() for row in words.itertuples()]
    assert list(words["quoted"]) == expected


@pytest.mark.parametrize(
    "annotated_text",
    [
        '"GO HOME," she said, "AND STAY." he went.',
        "“GO HOME,” she said, «NOW» and &quot;FAST&quot; too.",
        "'I DON'T KNOW,' she said. ‘IT’S THE BOYS’ FAULT.’ the girls' too.",
        "the growers' union and james's aunt didn't come.",
        "‘tis the '90s flappers' rock 'n' roll, so get 'em goin' now.",
        "'CAUSE UNKNOWN,' she said.",
        "'WE LOVED ROCK 'N' ROLL IN THE '80S,' she said.",
        'he is 6\'2" with a 12" pie, "SO THERE" and more.',
        "\"HE SAID 'NO' TO ME,\" she said.",
        "“HE SAID “NO” AND “NEVER” TO ME,” she said.",
        'she said: "ONE THING.\n\n"ANOTHER THING.\n\n"THE LAST." he left.',
        "she said: ‘ONE THING.\n\n‘THE LAST.’ he left.",
        "she said: “ONE THING.\n\nTHE LAST.” he left.",
        'she said "THIS NEVER CLOSES.\n\nhe left. "BYE," he said.',
        'it was "<i>FINE</i>", he said.',
        '" SPACED OUT , " he said , " AS TOKENS . " fine',
        "``OLD STYLE,'' he said.",
    ],
)
def test_detects_quoted_words(annotated_text):
    assert_quoted(annotated_text)


PHRASES = st.lists(
    st.sampled_from(["pier", "isn't", "it’s", "o'clock", "boats,", "ran"]), min_size=1, max_size=4
).map(" ".join)
MARKS = st.sampled_from(['""', "“”", "''", "‘’", None])


@given(st.lists(st.tuples(PHRASES, MARKS, st.sampled_from([" ", ". ", ".\n\n"])), min_size=1))
def test_detects_quotations_in_generated_text(parts):
    assert_quoted(
        "".join(
            (words.upper().join(marks) if marks else words) + separator
            for words, marks, separator in parts
        )
    )


def test_unclosed_quotation_ends_with_its_text():
    words = score(['He said "never', 'again" to us'], "word")
    assert list(words.loc[words["quoted"], "text"]) == ["never"]


def test_voices_partition_words_and_preserve_offsets():
    all_words = score([NEWS_TEXT], "word")
    for voice, row_mask in (("quoted", all_words["quoted"]), ("narration", ~all_words["quoted"])):
        columns = ["sentence", "start", "end", "text"]
        actual = score([NEWS_TEXT], "word", voice=voice)[columns]
        assert actual.to_numpy().tolist() == all_words.loc[row_mask, columns].to_numpy().tolist()


def test_quoted_text_does_not_affect_narration_scores():
    texts = [NEWS_TEXT, NEWS_TEXT.replace("dreadful mess", "lovely treat")]
    np.testing.assert_allclose(
        *select_numeric_columns(score(texts, voice="narration")).to_numpy(), atol=1e-6
    )
    assert list(score(texts, voice="quoted")["valence_label"]) == ["negative", "positive"]


@pytest.mark.parametrize(("voice", "label"), [("narration", "positive"), ("quoted", "negative")])
def test_all_interfaces_accept_voice(voice, label, run_cli, tmp_path):
    row = score([NEWS_TEXT], voice=voice).iloc[0]
    assert row["valence_label"] == label
    host_nlp = spacy.blank("en")
    host_nlp.add_pipe("affect_scorer", config={"voice": voice})
    for pipeline in (host_nlp, spacy_affect.load(voice=voice)):
        affect = pipeline(NEWS_TEXT)._.affect
        assert affect.valence == pytest.approx(row["valence"], abs=1e-5)
        assert sum(word.contribution for word in affect.evidence) == pytest.approx(affect.valence)
        assert {word.quoted for word in affect.evidence} == {voice == "quoted"}
    (tmp_path / "in.txt").write_text(NEWS_TEXT)
    run_cli("score", tmp_path / "in.txt", "--voice", voice, "-o", tmp_path / "out.jsonl")
    output_row = json.loads((tmp_path / "out.jsonl").read_text())
    assert output_row["valence"] == pytest.approx(row["valence"], abs=1e-4)


@pytest.mark.parametrize("level", ["document", "sentence", "word"])
def test_text_without_selected_voice_has_row_of_missing_scores(level):
    table = score([re.sub('"', "", NEWS_TEXT)], level, voice="quoted")
    assert len(table) == 1 and table.filter(regex="^(valence|contribution)$").isna().all().all()


def test_rejects_unknown_voice():
    with pytest.raises(InputError, match="all, narration or quoted"):
        score([NEWS_TEXT], voice="sources")
