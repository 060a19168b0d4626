"""Classifiers in format version 1, as release 0.1.0 trained and saved them.

They were trained on `generate_labelled_sentences`. To keep the files small, those of the `affect`
method started from 164 of the word vectors and a narrow slice of the network. expected.json holds
that release's predictions.
"""

import json
from pathlib import Path

import numpy as np
import pytest
import spacy

from spacy_affect.classify.classifier import Classifier

STORED = Path(__file__).parent / "v0_1" / "classifiers"
EXPECTED = json.loads((STORED / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", EXPECTED["classifiers"])
def test_classifier_gives_released_predictions(name, tmp_path):
    expected = EXPECTED["classifiers"][name]
    Classifier.from_disk(STORED / name).to_disk(tmp_path)
    for classifier in map(Classifier.from_disk, (STORED / name, tmp_path)):
        assert classifier.labels == expected["labels"]
        assert classifier.settings == expected["settings"]
        assert len(classifier.search) == expected["searched"]
        predictions = classifier.predict(EXPECTED["texts"], explain=True)
        np.testing.assert_allclose(predictions.confidences, expected["confidences"], atol=1e-5)
        assert [classifier.get_label_names(row) for row in predictions.label_mask] == expected[
            "predicted"
        ]
        assert [words[0][0] if words else None for words in predictions.evidence] == expected[
            "evidence"
        ]


def test_classifier_works_as_component():
    nlp = spacy.blank("en")
    nlp.add_pipe("affect_classifier", config={"model": str(STORED / "affect")})
    cats = [list(doc.cats.values()) for doc in nlp.pipe(EXPECTED["texts"])]
    np.testing.assert_allclose(cats, EXPECTED["classifiers"]["affect"]["confidences"], atol=1e-5)
