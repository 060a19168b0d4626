"""Tests of `explain()` and `affect explain`, with their terminal and notebook output."""

import io
import os
import re
import subprocess
import sys
from dataclasses import replace

import browser
import numpy as np
import pandas as pd
import pytest
from browser import INJECTION_MARKUP
from fixtures import FRENCH_TEXT, INJECTION_TEXT, NEGATIVE_TEXT, NEUTRAL_TEXT, POSITIVE_TEXT
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from spacy_affect import InputError, explain, score
from spacy_affect.pages.formatting import format_signed

STORY_TEXT = " ".join([POSITIVE_TEXT] * 4 + [NEUTRAL_TEXT] + [NEGATIVE_TEXT] * 4)
TEXT_WITH_QUOTATION = (
    'Okafor opened a wonderful park. "It is a horrible disaster," a rival of Okafor said.'
)


def test_explain_matches_score():
    result = explain(TEXT_WITH_QUOTATION, about=["Okafor", "Bell"])
    expected = score(TEXT_WITH_QUOTATION, about=["Okafor", "Bell"]).iloc[0]
    for name in ("status", "valence", "valence_label", "top_emotion"):
        assert getattr(result, name) == expected[name]
    contribution_sum = sum(word.contribution for word in result.evidence)
    assert contribution_sum == pytest.approx(result.valence, abs=1e-5)
    sentences = score(TEXT_WITH_QUOTATION, level="sentence")
    assert [sentence.text for sentence in result.sentences] == list(sentences["text"])
    valences = [sentence.valence for sentence in result.sentences]
    np.testing.assert_allclose(valences, sentences["valence"])
    okafor, bell = result.targets
    assert (okafor.mentions, bell.mentions, bell.tone) == (2, 0, None)
    np.testing.assert_allclose(np.array(okafor.tone, float), expected["tone_Okafor"])


@pytest.mark.parametrize("missing", [None, float("nan"), pd.NA, "", " … "])
def test_missing_text_has_blank_status(missing):
    result = explain(missing)
    assert (result.status, result.valence, result.sentences) == ("blank", None, [])
    assert "no words to score" in result._repr_html_()


@pytest.mark.parametrize("value", [3, b"bytes", [POSITIVE_TEXT]])
def test_rejects_non_string_text(value):
    with pytest.raises(InputError, match="one string"):
        explain(value)


def test_non_english_text_is_unscored_unless_check_is_disabled(run_cli):
    result = explain(FRENCH_TEXT)
    assert (result.status, result.valence, result.evidence) == ("not_english", None, [])
    assert explain(FRENCH_TEXT, check_language=False).valence is not None
    run_cli("explain", FRENCH_TEXT, expected_error="--no-language-check")
    assert "valence" in run_cli("explain", "--no-language-check", FRENCH_TEXT).output


def test_voice_and_lexicon_options_affect_scores():
    quoted, narration = (
        explain(TEXT_WITH_QUOTATION, voice=voice) for voice in ("quoted", "narration")
    )
    assert quoted.valence < 0 < narration.valence
    assert [word.text for word in quoted.evidence] == "It is a horrible disaster".split()
    assert "The text has none" in explain(POSITIVE_TEXT, voice="quoted").why_unscored
    assert explain("The plan is zorbish.", lexicon={"zorbish": -0.9}).valence_label == "negative"


@given(st.lists(st.sampled_from([*"\"“”'. ", "\n\n", "happy", " fear ", "<p>", "é", "He said"])))
def test_passages_reconstruct_sentences_and_match_evidence(fragments):
    result = explain("".join(fragments), check_language=False)
    highlighted = []
    for sentence in result.sentences:
        passages = result.split_passages(sentence)
        texts = [segment.text for passage in passages for segment in passage.segments]
        assert "".join(texts) == sentence.text
        highlighted += [
            (segment.evidence, passage.is_quoted)
            for passage in passages
            for segment in passage.segments
            if segment.evidence
        ]
    assert highlighted == [(word, word.quoted) for word in result.evidence if word.affects]


def test_command_prints_valence_first_and_works_without_colour(run_cli):
    output = run_cli(
        "explain", "--about", "Mayor=Okafor", stdin=f"{TEXT_WITH_QUOTATION} {STORY_TEXT}"
    ).output
    assert output.startswith("valence ") and "top emotion" in output.splitlines()[0]
    for expected in ("Mayor", "arc", "wonderful [", "quoted"):
        assert expected in output
    lines = [line.split() for line in output.splitlines()]
    for sentence in explain(f"{TEXT_WITH_QUOTATION} {STORY_TEXT}").sentences:
        prefix = [str(sentence.sentence + 1), format_signed(sentence.valence).replace("−", "-")]
        # The number and valence appear in the arc table and in the sentence table.
        assert [line[:2] for line in lines].count(prefix) == 2


def test_mention_tone_follows_its_sentence():
    result = explain(TEXT_WITH_QUOTATION, about="Okafor")
    pairs = zip(result.mentions, (0.5, -0.25), strict=True)
    mentions = [replace(mention, tone=tone) for mention, tone in pairs]
    with_tones = replace(result, mentions=mentions)
    console = Console(file=io.StringIO(), width=200)
    console.print(with_tones)
    assert re.search(
        r"(?s)park.*toward Okafor \+0.50.*said.*toward Okafor -0.25", console.file.getvalue()
    )
    assert re.search(r"(?s)park.*\+0.50.*said.*−0.25", with_tones._repr_html_())
    without_tones = replace(result, mentions=[replace(mention, tone=None) for mention in mentions])
    assert "not trained to rate their tone" in without_tones._repr_html_()


def test_command_escapes_markup_and_control_characters(run_cli):
    output = run_cli("explain", f"[bold]now[/bold] :bus: we are happy {INJECTION_TEXT}").output
    assert "[bold]now[/bold] :bus:" in output and "\x1b" not in output


def test_command_writes_to_cp1252_pipe():
    process = subprocess.run(
        [sys.executable, "-m", "spacy_affect", "explain", f"{STORY_TEXT} We love Łódź 😀."],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        check=True,
    )
    output = process.stdout.decode("cp1252")
    assert "café" in output and "###" in output and r"\u0141ód\u017a" in output


def test_notebook_html_has_legend_and_arc_without_scripts(page, tmp_path):
    result = explain(
        f"{TEXT_WITH_QUOTATION} {STORY_TEXT} {INJECTION_MARKUP}", about={INJECTION_MARKUP: "Okafor"}
    )
    html = result._repr_html_()
    assert "<script" not in html and len(html) < 30_000
    head = '<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><p>Outside</p>'
    (tmp_path / "cell.html").write_text(head + html, "utf-8")
    browser.open_page(page, tmp_path / "cell.html")
    assert page.locator(".key mark").count() == 10
    assert page.locator("svg path").count() == len(result.sentences)
    assert page.locator("[id]").count() == 0
    browser.check_markup_escaped(page)
    browser.check_page_rendering(page)


def test_notebook_html_truncates_long_text():
    result = explain(f"{STORY_TEXT} " * 300)
    assert len(result.sentences) == 2700
    assert "first 300 of 2,700" in result._repr_html_()
    assert len(result._repr_html_()) < 300_000 and len(repr(result)) < 300
