"""Pipelines and Docs in format version 1, as release 0.1.0 saved them.

To keep the files small, they hold 122 of the word vectors and a narrow slice of the network.
expected.json holds what that release gave with them.
"""

import json
from pathlib import Path

import pytest
import spacy
from spacy.tokens import DocBin

import spacy_affect
from spacy_affect import InputError, score

STORED = Path(__file__).parent / "v0_1" / "pipelines"
EXPECTED = json.loads((STORED / "expected.json").read_text(encoding="utf-8"))
TEXTS = EXPECTED["texts"]


def assert_as_released(docs):
    for doc, expected in zip(docs, EXPECTED["docs"], strict=True):
        for part, expected_scores in zip(
            [doc, *doc.sents], [expected["doc"], *expected["sentences"]], strict=True
        ):
            for name, value in expected_scores.items():
                assert getattr(part._.affect, name) == pytest.approx(value, abs=1e-5)
            assert part._.affect.tone is None
        for word, (*fields, contribution) in zip(
            doc._.affect.evidence, expected["evidence"], strict=True
        ):
            assert [word.text, word.start, word.end, list(word.affects)] == fields
            assert word.contribution == pytest.approx(contribution, abs=1e-5)
        for name, spans in (("spans", doc.spans["affect"]), ("ents", doc.ents)):
            assert [[span.start, span.end, span.label_] for span in spans] == expected[name]


def load_stored_docs():
    return list(DocBin().from_disk(STORED / "docs.spacy").get_docs(spacy.blank("en").vocab))


def test_docs_load_and_round_trip():
    assert_as_released(docs := load_stored_docs())
    quoted = [word.text for word in docs[0]._.affect.evidence if word.quoted]
    assert quoted == ["We", "are", "not", "happy"]
    restored = DocBin().from_bytes(DocBin(docs=docs).to_bytes())
    assert_as_released(restored.get_docs(spacy.blank("en").vocab))


def test_rejects_doc_of_newer_format_version():
    doc = load_stored_docs()[0]
    doc.spans["affect"].attrs["version"] = 99
    with pytest.raises(InputError, match="Upgrade"):
        _ = doc._.affect


@pytest.mark.parametrize("component", ["affect_scorer", "affect_ner"])
def test_pipeline_gives_released_scores(component, tmp_path):
    (nlp := spacy.load(STORED / component)).to_disk(tmp_path)
    assert nlp.pipe_names == [component]
    for pipeline in (nlp, spacy.load(tmp_path), spacy_affect.load(STORED / component)):
        assert_as_released(pipeline.pipe(TEXTS))
    valences = score(TEXTS[:-1], model=STORED / component)["valence"]
    expected = [entry["doc"]["valence"] for entry in EXPECTED["docs"][:-1]]
    assert list(valences) == pytest.approx(expected, abs=1e-5)
    assert score(TEXTS, "mention", STORED / component, about="Orrin")["tone"].isna().all()


def test_released_api_names_work():
    directory, text = STORED / "affect_scorer", TEXTS[0]
    names = ["AFFECTS", "EMOTIONS", "Affect", "Evidence", "InputError", "explain", "load", "score"]
    assert all(hasattr(spacy_affect, name) for name in names)
    host = spacy.blank("en")
    settings = {"model": str(directory), "source": "model", "set_entities": True}
    host.add_pipe("affect_scorer", config=settings)
    expected = pytest.approx(EXPECTED["docs"][0]["doc"]["valence"], abs=1e-5)
    assert host(text)._.affect.valence == expected
    assert spacy_affect.load(path=directory)(text)._.affect.valence == expected
    assert spacy_affect.explain(text, directory).valence == expected
    scores = {"words", "polarity", "valence", *spacy_affect.EMOTIONS}
    scores |= {f"{prefix}_{name}" for prefix in ("n", "freq") for name in spacy_affect.AFFECTS}
    location_columns = {"doc", "sentence", "start", "end", "text"}
    for level, columns in {
        "document": scores,
        "sentence": location_columns | scores,
        "word": location_columns | {"affects", "contribution"},
    }.items():
        assert columns <= set(score(texts=[text], level=level, model=directory))
