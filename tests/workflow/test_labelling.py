"""Tests of weak labelling, the training/validation split, and the gradients of the loss."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from fixtures import build_newsapi_article, build_newsapi_response, generate_articles
from spacy.tokens import DocBin

from spacy_affect.files.readers import open_sources
from spacy_affect.models.fast.backward import forward
from spacy_affect.models.fast.network import OUTPUT_COUNT, Network, NetworkConfig
from spacy_affect.models.fast.vectors import load_vectors
from workflow.datasets.news import iter_article_texts
from workflow.labelling.docbins import write_docbin
from workflow.labelling.lexicon import Lexicon, load_nrc_entries
from workflow.labelling.splits import split_articles
from workflow.labelling.weak_labels import WeakLabeller
from workflow.metrics import compute_tag_scores
from workflow.schema import UNLABELLED
from workflow.training.loss import LossWeights, TrainingBatch, compute_loss_and_gradient


@pytest.fixture(scope="module")
def lexicon():
    return Lexicon(load_nrc_entries(), load_vectors())


@pytest.fixture(scope="module")
def label_text(nlp, lexicon, tmp_path_factory):
    labeller = WeakLabeller(lexicon, pd.DataFrame({"text": ["An unrated corpus."]}))
    path = tmp_path_factory.mktemp("labels") / "a.spacy"

    def build_labelled_doc(text):
        write_docbin(pd.DataFrame({"text": [text]}), labeller, path)
        return next(DocBin().from_disk(path).get_docs(nlp.vocab))

    return build_labelled_doc


def build_rated_passages(*passages):
    """Return a table of two-word passages from (text, first word's contribution) pairs."""
    rows = [(text, np.array([contribution, 0])) for text, contribution in passages]
    return pd.DataFrame(rows, columns=["text", "shares"])


def get_word_labels(doc, word):
    return {span.label_ for span in doc.spans["affect"] if span.text == word}


@pytest.mark.parametrize(
    ("text", "word", "label"),
    [
        ("Fear gripped the town.", "Fear", "FEAR"),
        ("Town MOURNS Its Baker", "MOURNS", "SADNESS"),
        ("It was their happiest year.", "happiest", "JOY"),
        ("They could not be happier.", "happier", "JOY"),
        ("It was not only cruel.", "cruel", "NEGATIVE"),
        ("We did not stay, but the show was wonderful.", "wonderful", "JOY"),
    ],
)
def test_labels_affect_words(label_text, text, word, label):
    assert label in get_word_labels(label_text(text), word)


@pytest.mark.parametrize(
    "text",
    [
        "They are not happy.",
        "We don't think the idea is good.",
        "None of the people in the hall on Monday were happy.",
        "The government called a vote.",
        "The interest rate was set.",
        "A black immigrant spoke with Trump.",
        "Grace Orrinsby lives near Misery Quay.",
    ],
)
def test_omits_lexicon_false_positives(label_text, text):
    assert list(label_text(text).spans["affect"]) == []


def test_usage_rules_remove_low_impact_labels(lexicon):
    corpus = build_rated_passages(
        *[("loyal friends", 0.4)] * 60,
        *[("loyal customer", -0.1)] * 20,
        *[("honest men", -0.1)] * 30,
    )
    labeller = WeakLabeller(lexicon, corpus)
    retained = [("loyal friends", 0.4), ("loyal dogs", 0.3)]
    removed_by_rule = {
        "fixed term": ("loyal customer", 0.4),
        "inert word": ("honest work", 0.4),
        "inert here": ("loyal friends", -0.5),
    }
    labels = labeller.label_passages(build_rated_passages(*retained, *removed_by_rule.values()))
    assert list(labels.query("token == 0")["passage"]) == [0, 1]
    for rule, passage in removed_by_rule.items():
        coverage = labeller.compute_rule_coverage(build_rated_passages(passage))
        assert coverage.set_index("Rule")["Clears"][rule] > 0


def test_likely_affect_word_missing_from_nrc_is_unlabelled_and_unscored(label_text, nlp):
    text = "The crew were heartbroken and afraid."
    reference, predicted = label_text(text), nlp(text)
    assert [span.text for span in reference.spans["unlabelled"]] == ["heartbroken"]
    assert "SADNESS" in get_word_labels(predicted, "heartbroken")
    assert compute_tag_scores([(predicted, reference)])["FEAR"]["f"] == 1
    assert compute_tag_scores([(predicted, reference)])["SADNESS"]["p"] == 0


def test_split_is_seeded_and_disjoint():
    texts = [f"{text} Sign up today." for text in generate_articles(50)]
    texts.append(generate_articles(1)[0].upper())
    table = split_articles(texts, seed=0)
    is_training = table.groupby("article")["training"]
    assert (is_training.nunique() == 1).all() and is_training.first().mean() == 0.6
    assert table["text"].str.lower().is_unique
    assert table.equals(split_articles(texts, seed=0))
    assert not table.equals(split_articles(texts, seed=1))


def test_article_text_omits_truncated_sentence(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(build_newsapi_response([build_newsapi_article(1)])))
    with open_sources([tmp_path], print) as sources:
        (text,) = iter_article_texts(sources)
    assert re.split(r"\s*\n\n", text.strip()) == [
        "Harbour story 1",
        "Crews are furious about the tolls.",
    ]


@pytest.mark.parametrize(
    "config", [NetworkConfig(8, 16, [1, 2]), NetworkConfig(8, 16, [1, 2, 3], 2, True)]
)
def test_gradients_match_finite_differences(config):
    rng = np.random.default_rng(0)
    targets = rng.random((2, 9), np.float32)
    contributions, tone_margins = rng.random((2, 9), np.float32) - 0.5
    targets[1, 1:5] = contributions[:2] = tone_margins[4] = np.nan
    batch = TrainingBatch(
        feature_ids=rng.integers(6, size=9),
        is_word=np.arange(9) != 3,
        affect_masks=np.array([0, 5, UNLABELLED, 0, 513, 0, 0, 8, 0]),
        contributions=contributions,
        tone_margins=tone_margins,
        tone_weights=rng.random(9, np.float32),
        sentence_sizes=np.array([4, 2, 3]),
        passage_sizes=np.array([2, 1]),
        targets=targets,
        reliability=np.array([1, 0.5], np.float32),
    )
    network = Network.create_random(config, 5, rng)
    loss_weights = LossWeights(0.1, 0.3, 2, 0.5)
    inputs = rng.normal(size=(6, 5)).astype(np.float32), batch.feature_ids, batch.sentence_indices
    outputs, backward = forward(network, *inputs)
    gradient = compute_loss_and_gradient(outputs, batch, loss_weights)[1]
    assert gradient.shape == (OUTPUT_COUNT, 9) and not gradient[:10, 2].any()
    gradients = backward(gradient)
    assert gradients.keys() == network.weights.keys()
    for name, weights in network.weights.items():
        direction = rng.normal(size=weights.shape).astype(np.float32) * 3e-4
        losses = []
        for step in (1, -2):
            weights += step * direction
            outputs, _ = forward(network, *inputs)
            losses.append(compute_loss_and_gradient(outputs, batch, loss_weights)[0])
        weights += direction
        expected = (gradients[name] * direction).sum()
        assert (losses[0] - losses[1]) / 2 == pytest.approx(expected, rel=0.05, abs=3e-6), name
