"""`score()`: its rows and columns, its invariances, and its thread safety."""

import multiprocessing
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from fixtures import (
    FRENCH_TEXT,
    NEGATIVE_TEXT,
    NEUTRAL_TEXT,
    POSITIVE_TEXT,
    generate_articles,
    select_numeric_columns,
)
from hypothesis import given
from hypothesis import strategies as st
from strategies import texts
from toy_model import ToyModel

from spacy_affect import AFFECTS, EMOTIONS, InputError, score
from spacy_affect.affects import (
    EMOTION_BASELINES,
    MIN_EMOTION_EXCESS,
    find_top_emotions,
    label_valence,
)


def test_preserves_row_order_and_index():
    table = score(
        pd.Series([POSITIVE_TEXT, None, NEGATIVE_TEXT, " \n", np.nan, "<br>"], index=list("abcdef"))
    )
    assert list(table.index) == list("abcdef")
    assert table.loc["a", "valence"] > 0.1 > -0.1 > table.loc["c", "valence"]
    blank = table.loc[list("bdef")]
    assert blank[["valence", "polarity", *EMOTIONS]].isna().all().all()
    assert (blank.filter(regex="^(n_|freq_|words)") == 0).all().all()


@pytest.mark.parametrize("level", ["sentence", "word", "mention"])
def test_rows_join_to_filtered_dataframe(level):
    frame = pd.DataFrame(
        {
            "body": [
                NEUTRAL_TEXT,
                f"{NEGATIVE_TEXT} {NEUTRAL_TEXT}",
                NEUTRAL_TEXT,
                f"{POSITIVE_TEXT} {NEUTRAL_TEXT}",
            ]
        }
    )
    table = score(frame["body"][[3, 1]], level, about="ferry").join(frame)
    assert dict(zip(table["doc"], table.index, strict=True)) == {0: 3, 1: 1}
    assert all(row.body[row.start : row.end] == row.text for row in table.itertuples())


@pytest.mark.parametrize("level", ["document", "sentence", "word"])
def test_non_english_text_has_one_unscored_row(level):
    table = score([FRENCH_TEXT, "Никто не доволен новым планом.", "", "Good."], level)
    assert list(table["status"]) == ["not_english", "not_english", "blank", "ok"]
    assert list(table["contribution" if level == "word" else "valence"].notna()) == [0, 0, 0, 1]
    assert set(score([FRENCH_TEXT], level, check_language=False)["status"]) == {"ok"}


def test_headlines_tweets_and_names_are_english():
    english = [
        "Okonkwo, Szczesny Clinch Doubles Title",
        "QUAKE ROCKS OAXACA",
        "omg lol cant w8 4 2nite bruh #blessed @mate",
        "José Muñoz met François Lefèvre and Björn Åkesson in São Paulo.",
        "meh",
        "😍😍😍",
    ]
    assert set(score(english)["status"]) == {"ok"}


def test_first_columns_are_valence_and_labels():
    table = score([POSITIVE_TEXT, "The passengers were terrified.", NEUTRAL_TEXT, None])
    assert list(table)[:3] == ["valence", "valence_label", "top_emotion"]
    assert list(table["valence_label"].fillna("")) == ["positive", "negative", "neutral", ""]
    assert list(table["top_emotion"].fillna("")) == ["joy", "fear", "none", ""]


def test_neutral_band_includes_bounds():
    labels = list(map(label_valence, [-0.101, -0.1, 0.1, 0.101, None]))
    assert labels == ["negative", "neutral", "neutral", "positive", None]


@given(st.lists(st.floats(0, 1), min_size=8, max_size=8))
def test_top_emotion_has_largest_excess_over_baseline(probabilities):
    excess = {
        name: p - EMOTION_BASELINES[name] for name, p in zip(EMOTIONS, probabilities, strict=True)
    }
    best = max(excess, key=excess.get)
    expected = best if excess[best] > MIN_EMOTION_EXCESS else "none"
    assert find_top_emotions(np.array(probabilities)[:, None])[0] == expected


@pytest.mark.filterwarnings("ignore:.*fork")
def test_fork_during_scoring_does_not_deadlock():
    started, stop = threading.Event(), threading.Event()

    def score_until_stopped():
        while not stop.is_set():
            score(generate_articles(40))
            started.set()

    (thread := threading.Thread(target=score_until_stopped)).start()
    try:
        assert started.wait(60)
        for _ in range(4):
            child = multiprocessing.get_context("fork").Process(
                target=score, args=([NEGATIVE_TEXT],)
            )
            child.start()
            child.join(60)
            code = child.exitcode
            child.kill()
            assert code == 0
    finally:
        stop.set()
        thread.join()


@pytest.mark.parametrize("level", ["document", "sentence", "word"])
def test_blank_texts_have_rows_and_empty_input_has_columns(level):
    assert len(score(["", None], level)) == 2
    assert list(score([], level)) == list(score([POSITIVE_TEXT], level))


def test_results_do_not_share_state():
    first = score([POSITIVE_TEXT])
    first.columns.name = "changed"
    first["extra"] = 1
    first.loc[0, "valence"] = 9
    assert score([POSITIVE_TEXT]).columns.name is None
    assert "extra" not in score([POSITIVE_TEXT])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([POSITIVE_TEXT, 7],), "Text 1 is of type int"),
        (([POSITIVE_TEXT], "paragraph"), "level must be"),
        ((pd.DataFrame({"text": [POSITIVE_TEXT]}),), "one column"),
        ((["a" * 5_000_001],), "limit is 5,000,000"),
        (([POSITIVE_TEXT], "document", "nowhere"), "No affect model in nowhere"),
    ],
)
def test_error_names_invalid_argument(arguments, message):
    with pytest.raises(InputError, match=message):
        score(*arguments)


@given(st.lists(texts, min_size=1, max_size=4))
def test_levels_are_consistent(batch):
    documents, sentences, words = (
        score(batch, level) for level in ("document", "sentence", "word")
    )
    by_sentence = words.groupby(["doc", "sentence"])["contribution"].sum(min_count=1)
    np.testing.assert_allclose(by_sentence, sentences["valence"], atol=1e-5)
    means = sentences.groupby("doc")[["valence", *EMOTIONS]].mean()
    np.testing.assert_allclose(means, documents[["valence", *EMOTIONS]], atol=1e-6)
    for affect in AFFECTS:
        tagged = words["affects"].str.contains(affect).groupby(words["doc"]).sum()
        assert list(tagged) == list(documents[f"n_{affect}"])
    assert not (documents["valence"].abs() > 1).any()


@given(st.lists(texts, min_size=1, max_size=4), st.sampled_from(["sentence", "word"]))
def test_offsets_index_original_text(batch, level):
    for row in score(batch, level).itertuples():
        assert batch[row.doc][row.start : row.end].replace("\ud83d", "\ufffd") == row.text


@given(texts)
def test_scores_are_independent_of_batch(text):
    batch = score([*generate_articles(6), "not <b", text, "never> again", *generate_articles(6)])
    np.testing.assert_allclose(
        select_numeric_columns(batch).iloc[7],
        select_numeric_columns(score([text])).iloc[0],
        atol=1e-5,
    )


def test_polarity_matches_formula():
    row = score([f"{POSITIVE_TEXT} {NEGATIVE_TEXT}"]).iloc[0]
    counts = {affect: row[f"n_{affect}"] for affect in AFFECTS}
    total = sum(counts.values())
    pleasant = sum(
        counts[name] for name in ("anticipation", "trust", "surprise", "positive", "joy")
    )
    assert row["polarity"] == pytest.approx((2 * pleasant - total) / total)
    assert row["freq_fear"] == pytest.approx(counts["fear"] / total)
    assert score([NEUTRAL_TEXT]).loc[0, "polarity"] == 0


def test_valence_is_independent_of_length():
    once, repeated = score([POSITIVE_TEXT, " ".join([POSITIVE_TEXT] * 500)])["valence"]
    assert repeated == pytest.approx(once, abs=1e-5)


def test_scores_are_stable_across_cache_eviction():
    before = score([NEGATIVE_TEXT])
    score(
        " ".join(f"q{'x' * 300}{block}z{number}" for number in range(1000)) for block in range(25)
    )
    np.testing.assert_allclose(
        select_numeric_columns(score([NEGATIVE_TEXT])), select_numeric_columns(before), atol=1e-5
    )


@pytest.mark.parametrize(
    "sentences",
    [
        ["Lt. Col. Ray met Det. Sgt. Lee at No. 1.", "They talked."],
        ["He left.", '"We are afraid," she said.'],
        ["“Is it over?” she asked.", "It was."],
        ["J. K. Orrin paid $3.50 in the U.S.", "The rest came later."],
    ],
)
def test_splits_news_sentences(sentences):
    assert list(score([" ".join(sentences)], "sentence")["text"]) == sentences


@pytest.mark.parametrize(
    "separator", ["\n\n", "\r\n\r\n", " \n \n ", "\n\t \n", "\n\xa0 \n", "</h1><p>", "<br />"]
)
def test_paragraph_break_ends_headline(separator):
    assert list(score([f"Pier shut{separator}it may reopen"], "sentence")["text"]) == [
        "Pier shut",
        "it may reopen",
    ]


@pytest.mark.parametrize("line_end", ["\n", " \n", "  \r\n", "\n ", "</b>\n"])
def test_line_break_after_punctuation_ends_sentence(line_end):
    table = score([f"What a day!{line_end}it rained"], "sentence")
    assert list(table["text"]) == ["What a day!", "it rained"]


@pytest.mark.parametrize(
    "variant",
    [
        "Locals  aren’t happy with the\ndreadful plan.",
        "Locals aren't \x1b[1;31mhappy\x1b[0m with the dreadful plan.",
        "LOCALS AREN'T HAPPY WITH THE DREADFUL PLAN.",
        "Locals Aren't Happy With The Dreadful Plan.",
        "<p class='joy'>Locals aren&#39;t <b>happy</b> with the dread\u00adful&nbsp;plan.</p>",
        "<script>var love = 1 < 2;</script>Locals aren't happy with the dreadful plan.<!-- joy -->",
        "&lt;p&gt;Locals aren&amp;#39;t happy with the dreadful plan.&lt;/p&gt;",
        "\ufeffLocals aren't happy with the dreadful plan. https://example.org/joy [+2841 chars]",
    ],
)
def test_scores_are_invariant_to_typography_and_markup(variant):
    clean, other = select_numeric_columns(
        score(["Locals aren't happy with the dreadful plan.", variant])
    ).to_numpy()
    np.testing.assert_allclose(other, clean, atol=1e-5)


@pytest.mark.parametrize(
    ("frame", "fillers"),
    [
        ("{} was furious about the delay.", ["Emily", "Jamal", "Lakisha", "Mohammed", "Wei"]),
        ("{} was furious about the delay.", ["He", "She"]),
        ("The {} driver was delighted.", ["black", "white", "Muslim", "gay", "deaf", "Asian"]),
    ],
)
def test_scores_are_invariant_to_identity(frame, fillers):
    assert np.ptp(score([frame.format(filler) for filler in fillers])["valence"].to_numpy()) < 0.02


@pytest.mark.parametrize("unit", ["!", "(*", "😡", "a:", "<a ", "<!--", "&lt;a b=", "a.", "x"])
def test_scores_long_runs_of_one_character(unit):
    assert score([f"{unit * 50_000} \n\n{POSITIVE_TEXT}"]).loc[0, "n_joy"] >= 1


def test_blocked_model_does_not_block_other_threads():
    entered, released = threading.Event(), threading.Event()

    class BlockingModel(ToyModel):
        def rate(self, tokens):
            entered.set()
            assert released.wait(60)
            return super().rate(tokens)

    with ThreadPoolExecutor() as executor:
        blocked = executor.submit(score, "sweet", model=BlockingModel(), lexicon={"sour": -1})
        assert entered.wait(60)
        result = score(POSITIVE_TEXT)
        released.set()
    assert result.loc[0, "valence_label"] == blocked.result().loc[0, "valence_label"] == "positive"


@pytest.mark.parametrize("max_cache_bytes", [80_000_000, 200_000])
def test_concurrent_calls_match_sequential_calls(max_cache_bytes, monkeypatch):
    def score_batch(seed):
        # New words make every call write to the caches.
        words = [f"grief{'abcdefghij'[seed % 10]}{seed}x{index}joy" for index in range(60)]
        text = f"Okafor's blind rage, {' '.join(words)} of Ada{seed}. {NEGATIVE_TEXT}"
        return score([text], "word", about=["Okafor", "Ada*"], lexicon={"mill": 0.5})

    monkeypatch.setattr("spacy_affect.text.scanner._MAX_CACHE_BYTES", max_cache_bytes)
    seeds, switch_interval = range(max_cache_bytes, max_cache_bytes + 60), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(6) as executor:
            results = list(executor.map(score_batch, seeds))
    finally:
        sys.setswitchinterval(switch_interval)
    for seed, result in zip(seeds, results, strict=True):
        pd.testing.assert_frame_equal(result, score_batch(seed), atol=1e-6)
