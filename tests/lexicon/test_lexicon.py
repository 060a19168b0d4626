"""Lexicons: term matching, scores, input formats, validation and persistence."""

import json
import multiprocessing
import pickle

import numpy as np
import pandas as pd
import pytest
import spacy
from fixtures import NEGATIVE_TEXT, NEUTRAL_TEXT, POSITIVE_TEXT, select_numeric_columns
from hypothesis import given
from hypothesis import strategies as st

import spacy_affect
from spacy_affect import InputError, explain, score

LEXICON = {"bear market": (-0.7, "fear"), "moonshot": 0.8}
TEXT = "Traders expect a bear market."


def score_valence(text, lexicon=LEXICON):
    return score([text], lexicon=lexicon).loc[0, "valence"]


def join_tagged_words(text, lexicon):
    words = score([text], "word", lexicon=lexicon, check_language=False)
    return " ".join(words.loc[words["affects"] != "", "text"])


def test_term_sets_valence_and_affects():
    assert score_valence(TEXT) < -0.3 and score_valence("Traders expect a moonshot.") > 0.3
    words = score([TEXT], "word", lexicon=LEXICON)
    assert list(words["affects"]) == ["", "", "", "fear negative", "fear negative"]
    assert score([TEXT], lexicon=LEXICON).loc[0, "top_emotion"] == "fear"


@pytest.mark.parametrize(
    ("term", "form"),
    [
        *(("bear market", form) for form in ("Bear Markets", "BEAR MARKET", "bear-market")),
        *(("Tick", form) for form in ("ticks", "ticked", "ticking", "tick's")),
        *[("ferry", "ferries"), ("plan", "planned"), ("hedge", "hedging"), ("thesis", "theses")],
        *[("deleverag*", "deleveraging"), ("coin.com", "Coin.com"), (911, "911")],
    ],
)
def test_matches_any_case_and_regular_inflections(term, form):
    expected = " ".join(score([form], "word", check_language=False)["text"])
    assert join_tagged_words(f"They saw the {form} today.", {term: -0.5}) == expected


def test_matches_only_complete_terms():
    text = "A bear, a market, a bear marketer. A bear. Market day."
    assert join_tagged_words(text, LEXICON) == ""


def test_prefers_longer_term_then_exact_spelling():
    assert join_tagged_words("They saw a zorp fund.", {"zorp": -0.5, "zorp fund": 0}) == ""
    text = "They saw the zorps. They saw a zorp."
    assert join_tagged_words(text, {"zorp": -0.5, "zorps": 0}) == "zorp"


def test_negation_applies_to_terms():
    negated = "This is not a bear market."
    assert join_tagged_words(negated, LEXICON) == ""
    assert score_valence(negated) > score_valence("This is a bear market.") + 0.3
    assert score_valence("It was no moonshot.") < 0.1


def test_zero_valence_removes_tags_and_contribution():
    text = "She joined the terror desk."
    row = score([text], "word", lexicon={"terror": 0}).set_index("text").loc["terror"]
    assert (row["affects"], row["contribution"]) == ("", 0)
    assert abs(score_valence(text, {"terror": 0})) < abs(score_valence(text, None))


@pytest.mark.parametrize(
    "template", ["Traders expect a {}.", "The {} went on.", "The firm {} its rivals.", "{}"]
)
def test_scores_are_monotonic_in_term_valence(template):
    lexicon = {f"zorp{step + 10}": step / 10 for step in range(-10, 11)}
    actual = score(map(template.format, lexicon), lexicon=lexicon)["valence"]
    assert (np.diff(actual) > 0).all()


FRAGMENTS = st.sampled_from(
    ["bear market", "moonshot", "not", "a", "happy", "the", ",", ". ", "\n\n"]
)
TEXTS = st.lists(FRAGMENTS, min_size=1, max_size=14).map(" ".join)


@given(st.lists(TEXTS, min_size=1, max_size=3))
def test_contributions_sum_to_valence_and_sentences_are_independent(texts):
    sentences = score(texts, "sentence", lexicon=LEXICON)
    words = score(texts, "word", lexicon=LEXICON).groupby(["doc", "sentence"])["contribution"]
    np.testing.assert_allclose(words.sum(min_count=1), sentences["valence"], atol=1e-5)
    assert not (sentences["valence"].abs() > 1).any()
    has_no_term = ~sentences["text"].str.contains("bear|moon")
    baseline = score(texts, "sentence")
    np.testing.assert_allclose(
        select_numeric_columns(sentences)[has_no_term],
        select_numeric_columns(baseline)[has_no_term],
        atol=1e-5,
    )
    unbatched = score(texts[-1:], "sentence", lexicon=LEXICON)["valence"]
    np.testing.assert_allclose(unbatched, sentences["valence"][-len(unbatched) :], atol=1e-5)


TABLE = pd.DataFrame({"Term": list(LEXICON), "valence": [-0.7, 0.8], "affects": ["Fear", None]})


@pytest.mark.parametrize(
    "lexicon",
    [
        TABLE,
        TABLE.set_index("Term"),
        TABLE.rename(columns=str.lower).to_dict("list"),
        TABLE.rename(columns={"affects": "emotion"}).to_dict("records"),
        {"bear market": {"valence": -0.7, "affects": ["fear"]}},
        pd.Series(LEXICON),
    ],
)
def test_tables_and_mappings_are_equivalent(lexicon):
    pd.testing.assert_frame_equal(score([TEXT], lexicon=lexicon), score([TEXT], lexicon=LEXICON))


WRITERS = {
    "plain.csv": TABLE.to_csv,
    "excel.csv": lambda path: TABLE.to_csv(path, sep=";", decimal=",", encoding="utf-8-sig"),
    "unicode.txt": lambda path: TABLE.to_csv(path, sep="\t", index=False, encoding="utf-16"),
    "book.xlsx": lambda path: TABLE.to_excel(path, index=False),
    "rows.jsonl": lambda path: TABLE.to_json(path, orient="records", lines=True),
    "rows.json": lambda path: TABLE.to_json(path, orient="records"),
    "mapping.json": lambda path: path.write_text(json.dumps(LEXICON | {"term": 0})),
}


@pytest.mark.parametrize("name", WRITERS)
def test_loads_file_formats(name, tmp_path):
    WRITERS[name](path := tmp_path / name)
    pd.testing.assert_frame_equal(score([TEXT], lexicon=path), score([TEXT], lexicon=LEXICON))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "term,valence\nup,1\n\ndown,-2\n", "line 4 ('down'): the valence must be"),
        ("a.csv", "term,valence\nup,\n", "line 2 ('up'): the valence must be"),
        ("a.csv", "term,valence,affects\nup,1,glee\n", "line 2 ('up'): 'glee' is not one of"),
        ("a.csv", "term,valence\nup,1\nUP,-1\n", "line 3 ('UP') contradicts the earlier 'up'"),
        ("a.csv", "term,valence\n$,1\n", "line 2 ('$'): a term must have a word"),
        ("a.csv", "term,valence\nup,0,5\n", "line 2: 3 cells under 2 headings"),
        ("a.csv", "word,score\nup,1\n", "the columns term, valence"),
        ("a.csv", "term,score\nup,1\n", "has no 'valence'"),
        ("a.csv", "", "contains no terms"),
        ("a.json", '{"up": 1, "up": -1}', "'up' has two values"),
    ],
)
def test_invalid_file_entry_error_has_line_number(name, content, message, run_cli, tmp_path):
    (tmp_path / name).write_text(content)
    result = run_cli("score", "--lexicon", tmp_path / name, stdin=TEXT, expected_error=message)
    assert "--text-column" not in result.output and "--delimiter" not in result.output


def test_invalid_mapping_entry_error_has_entry_number():
    with pytest.raises(InputError, match=r"entry 2 \('down'\)"):
        score([TEXT], lexicon={"up": 1, "down": "very"})


def create_host_nlp(lexicon):
    host_nlp = spacy.blank("en")
    host_nlp.add_pipe("affect_scorer", config={"lexicon": lexicon})
    return host_nlp


def test_component_config_accepts_rows():
    doc = create_host_nlp([["@desk", -0.5, ["fear"]]])("They saw @desk today.")
    assert [span.label_ for span in doc.spans["affect"]] == ["FEAR", "NEGATIVE"]


def test_lexicon_does_not_affect_other_pipelines(nlp):
    baseline = select_numeric_columns(score([TEXT, POSITIVE_TEXT, NEGATIVE_TEXT, NEUTRAL_TEXT]))
    pipelines = [create_host_nlp(LEXICON), spacy_affect.load(lexicon={"bear market": 0.7}), nlp]
    actual = [pipeline(TEXT)._.affect.valence for pipeline in pipelines]
    expected = [
        score_valence(TEXT),
        score_valence(TEXT, {"bear market": 0.7}),
        baseline.loc[0, "valence"],
    ]
    assert actual == pytest.approx(expected, abs=1e-5)
    assert explain(TEXT, lexicon=LEXICON).valence == pytest.approx(expected[0], abs=1e-5)
    np.testing.assert_allclose(
        select_numeric_columns(score([TEXT, POSITIVE_TEXT, NEGATIVE_TEXT, NEUTRAL_TEXT])),
        baseline,
        atol=1e-6,
    )


SPECIAL_TERMS = {
    **{"U.S.": 0.4, "bear market": [-0.7, "fear"], "a=b": -0.3, "$TSLA": 0.9, "US$": -0.2},
    **{"${x}": 0.1, "a: b c": 0.5, "#hodl": 0.6, "[sic]": -0.1, "5%": 0.2, "1": 0.3, "x*": -0.4},
    "naïve U.K. bid": {"valence": -0.5, "affects": ["anger"]},
}
SPECIAL_TERMS_TEXT = " ".join(f"They saw {term} then." for term in SPECIAL_TERMS)


@pytest.mark.parametrize("source", ["mapping", "file", "load"])
def test_serialized_pipeline_includes_lexicon(source, tmp_path):
    (path := tmp_path / "terms.json").write_text(json.dumps(SPECIAL_TERMS))
    configs = {"mapping": SPECIAL_TERMS, "file": str(path)}
    original = (
        spacy_affect.load(lexicon=path) if source == "load" else create_host_nlp(configs[source])
    )
    pickled = pickle.dumps(original)
    original.to_disk(tmp_path / "saved")
    data = original.to_bytes()
    path.unlink()
    rebuilt = spacy.util.load_model_from_config(original.config).from_bytes(data)
    pipelines = [original, spacy.load(tmp_path / "saved"), pickle.loads(pickled), rebuilt]
    expected = score_valence(SPECIAL_TERMS_TEXT, SPECIAL_TERMS)
    for pipeline in pipelines:
        assert pipeline(SPECIAL_TERMS_TEXT)._.affect.valence == pytest.approx(expected, abs=1e-5)


def test_all_interfaces_load_lexicon_from_pipeline_directory(run_cli, tmp_path):
    spacy_affect.load(lexicon=LEXICON).to_disk(model_directory := tmp_path / "saved")
    host_nlp = spacy.blank("en")
    host_nlp.add_pipe("affect_scorer", config={"model": str(model_directory)})
    run_cli("score", "--model", model_directory, "-o", tmp_path / "out.jsonl", stdin=TEXT)
    actual = [
        score([TEXT], model=model_directory).loc[0, "valence"],
        spacy_affect.load(model_directory)(TEXT)._.affect.valence,
        host_nlp(TEXT)._.affect.valence,
        json.loads((tmp_path / "out.jsonl").read_text())["valence"],
    ]
    assert actual == pytest.approx([score_valence(TEXT)] * 4, abs=1e-4)
    assert score([TEXT], model=model_directory, lexicon={"bear market": 0.9}).loc[0, "valence"] > 0
    overridden = score([TEXT], model=model_directory, lexicon={}).loc[0, "valence"]
    assert overridden == pytest.approx(score_valence(TEXT, None), abs=1e-5)


def test_overwriting_pipeline_removes_stale_lexicon(nlp, tmp_path):
    spacy_affect.load(lexicon=LEXICON).to_disk(tmp_path)
    nlp.to_disk(tmp_path)
    actual = spacy.load(tmp_path)(TEXT)._.affect.valence
    assert actual == pytest.approx(score_valence(TEXT, None), abs=1e-5)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_lexicon_applies_in_worker_processes(method, monkeypatch):
    monkeypatch.setattr("spacy.language.mp", multiprocessing.get_context(method))
    docs = create_host_nlp(LEXICON).pipe([TEXT, TEXT], n_process=2, batch_size=1)
    actual = [doc._.affect.valence for doc in docs]
    assert actual == pytest.approx([score_valence(TEXT)] * 2, abs=1e-5)
