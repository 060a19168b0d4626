"""`load()` and `affect_scorer`: annotations, serialization and agreement with `score()`."""

import json
import multiprocessing
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest
import spacy
from fixtures import FRENCH_TEXT, NEGATIVE_TEXT, NEUTRAL_TEXT, POSITIVE_TEXT, select_numeric_columns
from hypothesis import given
from spacy import displacy
from spacy.tokens import Doc, DocBin
from strategies import texts

import spacy_affect
from spacy_affect import AFFECTS, EMOTIONS, InputError, score

TEXT = f"{POSITIVE_TEXT} {NEUTRAL_TEXT}\n\n{NEGATIVE_TEXT}"


@pytest.fixture(scope="module")
def host():
    blank = spacy.blank("en")
    blank.add_pipe("affect_scorer")
    return blank


def to_score_array(affect):
    emotions = affect.emotions or dict.fromkeys(EMOTIONS)
    actual = [affect.valence, *emotions.values(), affect.words, affect.polarity]
    return np.array([*actual, *affect.counts.values(), *affect.frequencies.values()], dtype=float)


@given(text=texts)
def test_all_interfaces_give_equal_scores(nlp, host, text):
    text = text.replace("\ud83d", "?")
    table = score([text])
    expected = select_numeric_columns(table).iloc[0]
    for pipeline in (nlp, host):
        doc = next(iter(pipeline.pipe([text, POSITIVE_TEXT])))
        assert doc.text == text
        for name in ("status", "valence_label", "top_emotion"):
            assert (getattr(doc._.affect, name) or "") == table[name].fillna("")[0]
        np.testing.assert_allclose(to_score_array(doc._.affect), expected, atol=1e-5)
        np.testing.assert_allclose(to_score_array(doc[:]._.affect), expected, atol=1e-5)


def test_sentence_scores_match_dataframe(nlp, host):
    expected = select_numeric_columns(score([TEXT], "sentence")).loc[:, "valence":]
    for pipeline in (nlp, host):
        actual = [to_score_array(sentence._.affect) for sentence in pipeline(TEXT).sents]
        np.testing.assert_allclose(actual, expected, atol=1e-5)


def test_word_has_span_per_affect_and_one_entity(nlp):
    doc = nlp("The passengers were terrified.")
    assert {"FEAR", "NEGATIVE"} <= {span.label_ for span in doc.spans["affect"]}
    assert [(entity.text, entity.label_) for entity in doc.ents] == [("terrified", "FEAR")]
    assert list(doc._.affect.counts) == list(AFFECTS)
    assert sum(doc._.affect.counts.values()) == len(doc.spans["affect"])


def test_span_is_scored_in_sentence_context(nlp):
    assert (
        nlp("They are not happy.")[2:4]._.affect.valence
        < 0
        < nlp("They are so happy.")[2:4]._.affect.valence
    )


def test_evidence_sums_to_valence_and_has_offsets(host):
    doc = host(TEXT)
    for part in (doc, doc[3:14], list(doc.sents)[2]):
        evidence = part._.affect.evidence
        assert sum(word.contribution for word in evidence) == pytest.approx(
            part._.affect.valence, abs=1e-5
        )
        assert all(TEXT[word.start : word.end] == word.text for word in evidence)


@given(text=texts)
def test_evidence_matches_word_level_rows(nlp, text):
    text = text.replace("\ud83d", "?")
    words = score([text], "word").dropna()
    expected = words["contribution"] / words["sentence"].nunique()
    actual = [word.contribution for word in nlp(text)._.affect.evidence]
    np.testing.assert_allclose(actual, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("text", "leading"),
    [
        ("Nobody is happy with the council.", {"Nobody", "happy"}),
        ("The rescue was a triumph.", {"triumph"}),
        ("Awful is what it is", {"Awful"}),
    ],
)
def test_largest_contribution_is_content_word(nlp, text, leading):
    affect = nlp(text)._.affect
    assert max(affect.evidence, key=lambda word: abs(word.contribution)).text in leading
    assert sum(word.contribution for word in affect.evidence) == pytest.approx(affect.valence)


def test_blank_doc_or_span_has_no_scores(nlp):
    for affect in (nlp("")._.affect, nlp(" \n")._.affect, nlp(POSITIVE_TEXT)[2:2]._.affect):
        assert (affect.valence, affect.polarity, affect.emotions) == (None, None, None)
        assert set(affect.counts.values()) == {0}


def test_language_check_is_consistent_across_interfaces(nlp, host, run_cli, tmp_path):
    for pipeline in (nlp, host):
        doc = pipeline(FRENCH_TEXT)
        assert not doc.spans["affect"]
        for actual in (doc._.affect, doc[1:3]._.affect):
            assert (actual.status, actual.valence) == ("not_english", None)
    assert spacy_affect.explain(FRENCH_TEXT).status == "not_english"
    expected = pytest.approx(score([FRENCH_TEXT], check_language=False).loc[0, "valence"], abs=1e-4)
    unchecked = spacy.blank("en")
    unchecked.add_pipe("affect_scorer", config={"check_language": False})
    for pipeline in (unchecked, spacy_affect.load(check_language=False)):
        assert pipeline(FRENCH_TEXT)._.affect.valence == expected
    assert spacy_affect.explain(FRENCH_TEXT, check_language=False).valence == expected
    output = tmp_path / "out.jsonl"
    run_cli("score", "-o", output, stdin=FRENCH_TEXT)
    assert json.loads(output.read_text())["status"] == "not_english"
    run_cli("score", "--no-language-check", "-o", output, stdin=FRENCH_TEXT)
    assert json.loads(output.read_text())["valence"] == expected


def test_status_without_selected_voice_matches_dataframe():
    actual = spacy_affect.load(voice="quoted")(POSITIVE_TEXT)._.affect
    assert (actual.status, actual.valence) == (
        score([POSITIVE_TEXT], voice="quoted").loc[0, "status"],
        None,
    )


def test_spans_align_after_earlier_entity_merge():
    merging = spacy.blank("en")
    merging.add_pipe("entity_ruler").add_patterns([{"label": "GPE", "pattern": "Port Ellery"}])
    merging.add_pipe("merge_entities")
    merging.add_pipe("affect_scorer")
    doc = merging("Crews in Port Ellery were terrified by it.")
    assert {span.text for span in doc.spans["affect"]} == {"terrified"}


def test_unscored_doc_raises(nlp):
    with pytest.raises(InputError, match="affect_scorer"):
        _ = nlp.make_doc(POSITIVE_TEXT)._.affect


def test_preserves_existing_sentences(host):
    doc = Doc(host.vocab, ["Lovely", ".", "Day", "awful", "night"], sent_starts=[1, -1, -1, 1, -1])
    sentences = list(host(doc).sents)
    assert [sentence.text for sentence in sentences] == ["Lovely . Day", "awful night"]
    assert doc._.affect.valence == pytest.approx(
        np.mean([sentence._.affect.valence for sentence in sentences])
    )


def test_preserves_en_core_web_sm_entities_and_sentences():
    english = pytest.importorskip("en_core_web_sm").load()
    text = "Bob Hope loved the National Trust. Visitors in London were furious."
    before = english(text)
    english.add_pipe("affect_scorer")
    after = english(text)
    columns = ["ENT_TYPE", "ENT_IOB", "SENT_START", "HEAD"]
    assert (before.to_array(columns) == after.to_array(columns)).all()
    assert {span.text for span in after.spans["affect"]} == {"loved", "furious"}


def test_counts_entities_of_another_recognizer():
    pipeline = spacy.blank("en")
    patterns = [{"label": "JOY", "pattern": "ferry"}, {"label": "TIME", "pattern": "nine"}]
    pipeline.add_pipe("entity_ruler").add_patterns(patterns)
    pipeline.add_pipe("affect_scorer", config={"source": "ents"})
    affect = pipeline(NEUTRAL_TEXT)._.affect
    assert (affect.counts["joy"], affect.polarity, affect.valence, affect.emotions) == (
        1,
        1,
        None,
        None,
    )


def test_entity_source_rejects_voice():
    with pytest.raises(InputError, match="Leave out lexicon and voice"):
        spacy.blank("en").add_pipe("affect_scorer", config={"source": "ents", "voice": "quoted"})


def test_default_docbin_preserves_scores(host):
    doc = host(TEXT)
    (restored,) = (
        DocBin().from_bytes(DocBin(docs=[doc]).to_bytes()).get_docs(spacy.blank("en").vocab)
    )
    assert restored._.affect == doc._.affect
    assert restored[2:9]._.affect == doc[2:9]._.affect


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_multiprocess_pipe_matches_dataframe(nlp, host, method, monkeypatch):
    monkeypatch.setattr("spacy.language.mp", multiprocessing.get_context(method))
    for pipeline in (nlp, host):
        actual = [
            to_score_array(doc._.affect)
            for doc in pipeline.pipe([POSITIVE_TEXT, NEGATIVE_TEXT], n_process=2, batch_size=1)
        ]
        np.testing.assert_allclose(
            actual, select_numeric_columns(score([POSITIVE_TEXT, NEGATIVE_TEXT])), atol=1e-5
        )


def test_saved_pipeline_contains_weights(nlp, tmp_path):
    nlp.to_disk(tmp_path / "first")
    named = spacy.blank("en")
    named.add_pipe("affect_scorer", config={"model": str(tmp_path / "first")})
    named.to_disk(tmp_path / "second")
    pickled = pickle.dumps(named)
    shutil.rmtree(tmp_path / "first")
    copies = [
        spacy.load(tmp_path / "second"),
        spacy_affect.load(tmp_path / "second"),
        spacy_affect.load().from_bytes(nlp.to_bytes()),
        pickle.loads(pickle.dumps(nlp)),
        pickle.loads(pickled),
    ]
    for copy in copies:
        assert copy(NEGATIVE_TEXT)._.affect.valence == pytest.approx(
            nlp(NEGATIVE_TEXT)._.affect.valence, abs=1e-5
        )
    (tmp_path / "second/affect_scorer/network.npz").write_bytes(b"cut short")
    with pytest.raises(InputError, match="damaged"):
        spacy_affect.load(tmp_path / "second")


def test_displacy_renders_entities_and_spans(nlp):
    doc = nlp(NEGATIVE_TEXT)
    assert "FEAR" in displacy.render(doc, "ent", jupyter=False)
    assert "NEGATIVE" in displacy.render(
        doc, "span", options={"spans_key": "affect"}, jupyter=False
    )


def test_component_needs_no_explicit_or_heavy_import():
    program = """
import spacy, sys
nlp = spacy.blank("en")
nlp.add_pipe("affect_scorer")
assert nlp("A lovely day.")._.affect.valence > 0
print(*{"pandas", "nltk", "sklearn", "matplotlib", "newsapi"} & set(sys.modules))
"""
    result = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    assert result.stdout.strip() == ""
