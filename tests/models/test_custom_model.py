"""Any object with the protocol's three members is a model, in every interface."""

from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
import spacy
from fixtures import FRENCH_TEXT
from toy_model import ToyModel

import spacy_affect
from spacy_affect import InputError, score
from spacy_affect.analyzer import Analyzer, AnalyzerConfig
from spacy_affect.files.readers import open_sources
from spacy_affect.files.rows import read_rows
from spacy_affect.models.protocol import WordRatings
from spacy_affect.report.build import build_report
from spacy_affect.report.config import ReportConfig

TEXT = "Ada is sweet today. Bram is sour."
VALENCE = (0.8 / 4 - 0.4 / 3) / 2

spacy.registry.misc("toy_model.v1", func=ToyModel)


def test_scores_at_every_level():
    document, sentences, words, mentions = (
        score([TEXT], level, ToyModel(), about=["Ada", "Bram"])
        for level in ("document", "sentence", "word", "mention")
    )
    row = document.iloc[0]
    assert (row["valence"], row["n_joy"], row["n_anger"]) == (pytest.approx(VALENCE), 1, 1)
    assert list(sentences["top_emotion"]) == ["joy", "anger"]
    np.testing.assert_allclose(words["contribution"], [0, 0, 0.2, 0, 0, 0, -0.4 / 3], atol=1e-6)
    np.testing.assert_allclose(mentions["tone"], [0.5, -0.6])


def test_works_in_component_and_explain(tmp_path):
    assigned, configured = spacy.blank("en"), spacy.blank("en")
    assigned.add_pipe("affect_scorer").use(model=ToyModel())
    configured.add_pipe("affect_scorer", config={"model": {"@misc": "toy_model.v1"}})
    configured.to_disk(tmp_path)
    for nlp in (assigned, configured, spacy.load(tmp_path), spacy_affect.load(model=ToyModel())):
        doc = nlp(TEXT)
        assert doc._.affect.valence == pytest.approx(VALENCE)
        assert [span.label_ for span in doc.spans["affect"]] == ["JOY", "ANGER"]
        assert doc[:1]._.affect.tone == pytest.approx(0.5)
    assert spacy_affect.explain(TEXT, model=ToyModel()).valence == pytest.approx(VALENCE)


def test_saved_pipeline_without_model_factory_raises(tmp_path):
    spacy_affect.load(model=ToyModel()).to_disk(tmp_path)
    with pytest.raises(InputError, match="lacks"):
        spacy.load(tmp_path)


class AlteredModel(ToyModel):
    def __init__(self, alter):
        super().__init__()
        self.alter = alter

    def rate(self, tokens):
        ratings = super().rate(tokens)
        return WordRatings(*(self.alter(getattr(ratings, field.name)) for field in fields(ratings)))


def test_accepts_any_array_dtype_and_layout():
    def to_readonly_fortran(array):
        return np.broadcast_to(np.asfortranarray(array, np.float64), array.shape)

    doc = spacy_affect.load(model=AlteredModel(to_readonly_fortran))(TEXT)
    assert (doc._.affect.valence, doc[:1]._.affect.tone) == pytest.approx((VALENCE, 0.5))


def test_rejects_ratings_of_wrong_shape():
    with pytest.raises(InputError, match="shapes"):
        score(TEXT, model=AlteredModel(lambda array: array[..., :-1]))


def test_works_in_report(tmp_path):
    rows = [
        {"outlet": outlet, "text": f"{name} was {adjective} in week {week}{' too' * (week % 2)}."}
        for outlet, name, adjective in (("Gazette", "Ada", "sweet"), ("Courier", "Bram", "sour"))
        for week in range(20)
    ]
    pd.DataFrame(rows).to_csv(tmp_path / "in.csv", index=False)
    analyzer = Analyzer(AnalyzerConfig(ToyModel(), about=["Ada"]))
    with open_sources([tmp_path / "in.csv"], print) as sources:
        report = build_report(
            read_rows(sources), ReportConfig(("outlet",)), analyzer, "Tastes", True
        )
    means = report.tables["groups"].set_index(["measure", "outlet"])["mean"]
    per_word = (1 / 6 + 1 / 7) / 2
    assert means["valence"].to_dict() == pytest.approx(
        {"Gazette": 0.8 * per_word, "Courier": -0.4 * per_word}, abs=1e-4
    )
    assert means["tone_Ada", "Gazette"] == pytest.approx(0.5)


class MultilingualModel(ToyModel):
    def __init__(self, languages):
        super().__init__()
        self.languages, self.original_words = languages, []

    def rate(self, tokens):
        self.original_words += tokens.list_original_words()
        return super().rate(tokens)


@pytest.mark.parametrize(
    ("languages", "expected"),
    [
        (["en"], ["ok", "not_english", "not_english"]),
        (["en", "fr"], ["ok", "ok", "not_english"]),
        (["ru", "en"], ["ok", "not_english", "ok"]),
        (None, ["ok", "ok", "ok"]),
    ],
)
def test_scores_only_declared_languages(languages, expected):
    texts = [TEXT, FRENCH_TEXT, "Никто не доволен новым планом."]
    assert list(score(texts, model=MultilingualModel(languages))["status"]) == expected
    nlp = spacy_affect.load(model=MultilingualModel(languages))
    assert [doc._.affect.status for doc in nlp.pipe(texts)] == expected


@pytest.mark.parametrize("languages", [["de"], "en", []])
def test_rejects_languages_without_english(languages):
    with pytest.raises(InputError, match="languages"):
        score(TEXT, model=MultilingualModel(languages))


def test_original_words_keep_accents_and_respect_voice_and_lexicon():
    text = "Él está “muy feliz” con <b>el café</b> frío"
    score(text, model=(model := MultilingualModel(None)), voice="narration", lexicon={"frío": -1})
    assert [word for word in model.original_words if word.isalpha()] == [
        *("Él", "está", "con", "el", "café", "failure")
    ]
    assert "cafe" in model.rated_words
