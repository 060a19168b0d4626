"""Text with mojibake, escapes or a bytes wrapper gets the same scores as the original text."""

import json

import numpy as np
import pytest
from fixtures import select_numeric_columns
from hypothesis import given
from hypothesis import strategies as st

from spacy_affect import score
from spacy_affect.text.markup import to_plain_text

CLEAN_TEXT = "The café’s “dreadful” ovens — cooks don’t love them… 😡😡\nThey aren’t happy."
WORDS = ["don’t", "love", "café", "“awful”", "it’s", "naïve", "—", "😡", "good.\n", "isn't", "£5"]


def decode_as_cp1252(text):
    """Return the UTF-8 of `text` decoded as a browser does: undefined bytes become controls."""
    return "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in text.encode())


CORRUPTIONS = {
    "windows": decode_as_cp1252,
    "twice": lambda text: decode_as_cp1252(decode_as_cp1252(text)),
    "replaced": lambda text: text.encode().decode("cp1252", "replace"),
    "dropped": lambda text: text.encode().decode("cp1252", "ignore"),
    "latin": lambda text: text.encode().decode("latin-1"),
    "bytes": lambda text: repr(text.encode()),
    "bytes in json": lambda text: json.dumps(repr(text.encode()))[1:-1].replace('\\"', '"'),
    "json": lambda text: json.dumps(text)[1:-1],
    "python": lambda text: ascii(text)[1:-1],
}


def assert_same_scores(clean, corrupted):
    actual, expected = select_numeric_columns(score([corrupted, clean])).to_numpy()
    np.testing.assert_allclose(actual, expected, atol=1e-5)


@pytest.mark.parametrize("corruption", CORRUPTIONS)
def test_all_interfaces_score_repaired_text(corruption, nlp, run_cli, tmp_path):
    text = CORRUPTIONS[corruption](CLEAN_TEXT)
    assert_same_scores(CLEAN_TEXT, text)
    expected = pytest.approx(score([CLEAN_TEXT]).loc[0, "valence"], abs=1e-4)
    doc = nlp(text)
    assert doc.text == text and doc._.affect.valence == expected
    assert any("dreadful" in span.text for span in doc.spans["affect"])
    (tmp_path / "in.jsonl").write_text(json.dumps({"text": text}))
    run_cli("score", tmp_path / "in.jsonl", "-o", tmp_path / "out.jsonl")
    assert json.loads((tmp_path / "out.jsonl").read_text(encoding="utf-8"))["valence"] == expected


@given(
    st.lists(st.sampled_from(WORDS), min_size=1, max_size=8).map(" ".join),
    st.sampled_from(["windows", "latin", "bytes", "json", "python"]),
)
def test_word_offsets_index_original_text(clean, corruption):
    text = CORRUPTIONS[corruption](clean)
    expected = score([clean], "word", check_language=False)
    actual = score([text], "word", check_language=False)
    words = [to_plain_text(text[row.start : row.end]) for row in actual.itertuples()]
    assert words == list(expected["text"])
    np.testing.assert_allclose(actual["contribution"], expected["contribution"], atol=1e-5)


def test_adjacent_mojibake_tokens_have_separate_offsets():
    words = score([decode_as_cp1252("“Élan 😡😍")], "word", check_language=False)
    assert list(words["text"]) == [decode_as_cp1252(word) for word in ("Élan", "😡", "😍")]


@pytest.mark.parametrize(
    "apostrophe", ["", "?", "???", "\ufffd", "\x92", "â", "Õ", "í", "ΓÇÖ", "''", "\\'", "&#8217;"]
)
def test_detects_negation_with_corrupted_apostrophe(apostrophe):
    assert_same_scores("The cooks don't love it.", f"The cooks don{apostrophe}t love it.")


def test_repairs_truncated_bytes_literal():
    assert_same_scores("Cooks don't love it", "b'Cooks don\\xe2\\x80\\x99t love it\\xe2\\x80")


@pytest.mark.parametrize(
    "text", ["b'day cake for the boys", "Château Âme in São Tomé", "Åsa met García: √2 ≈ 1.4, ¬p"]
)
def test_valid_text_is_unchanged(text):
    assert to_plain_text(text) == text


@pytest.mark.parametrize(
    "markup",
    [
        *("bit.ly/love", "t.co/Joy9", "pic.twitter.com/win", "www.happy.example", "happy.org"),
        *("<input disabled>", "<iframe src=x mozallowfullscreen>", '<a rel href="/love">'),
    ],
)
def test_links_and_tags_do_not_affect_scores(markup):
    assert_same_scores("The pier was wrecked.", f"The pier was wrecked. {markup}")


@pytest.mark.parametrize(
    "text",
    [
        "Yields <forecast and growers are furious, as costs >income.",
        "If a<b the harvest is awful but b>c",
        "Turnout &lt;half was dreadful, and cost &gt;plan.",
        "Gains <normal with p=0.4 look dreadful >",
    ],
)
def test_scores_prose_between_angle_brackets(text):
    assert score([text]).loc[0, "n_negative"] >= 1


@pytest.mark.parametrize(
    "unit",
    ["\\", "\\x80", "\\ud83d", "â€", "b'", "b'\n", "<a b=c ", "a.b/", "a-", "'em ", "s' ", "“a” "],
)
def test_finds_mention_after_long_repetition(unit):
    text = f"'a “{unit * 20_000} \n\nAda is delighted."
    assert list(score([text], "mention", about="Ada", check_language=False)["text"]) == ["Ada"]


def test_repairs_utf_8_decoded_as_mac_roman():
    clean = "The café’s cooks don’t love the “new” £5 menu."
    assert_same_scores(clean, clean.encode().decode("mac_roman"))
