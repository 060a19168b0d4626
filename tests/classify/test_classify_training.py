"""Training on long texts, progress reporting and threshold tuning."""

import random

import numpy as np
import pytest
from fixtures import NEUTRAL_TEXT, generate_labelled_sentences

from spacy_affect.classify.dataset import LabelledDataset
from spacy_affect.classify.progress import Progress
from spacy_affect.classify.thresholds import tune_thresholds
from spacy_affect.classify.training import TrainingConfig, compute_dataset_metrics, train_classifier
from workflow.evaluation.published_classifiers import (
    TUNED_THRESHOLDS_COLUMN,
    UNIFORM_THRESHOLDS_COLUMN,
    PublishedStudy,
    reproduce_study,
)


def build_dataset(rows):
    return LabelledDataset.from_label_lists(
        [text for text, _ in rows], [[label] for _, label in rows], False
    )


def test_networks_learn_from_end_of_long_texts():
    rows = [
        (f"{NEUTRAL_TEXT} " * 40 + text, label) for text, label in generate_labelled_sentences(30)
    ]
    fractions = []
    classifier = train_classifier(
        build_dataset(rows), TrainingConfig(), build_dataset(rows[:6]), Progress(fractions.append)
    )
    # None of these words is in the linear model's vocabulary.
    unseen_texts = {
        "anger": "Anglers: livid.",
        "fear": "Anglers: petrified.",
        "joy": "Anglers: elated.",
    }
    test_set = build_dataset(
        [(f"{NEUTRAL_TEXT} " * 40 + text, label) for label, text in unseen_texts.items()]
    )
    assert compute_dataset_metrics(classifier, test_set)["accuracy"] == 1
    assert len(fractions) > 100 and sum(fractions) == pytest.approx(1)


def test_progress_sums_to_one_with_search_and_tuning():
    fractions = []
    config = TrainingConfig("naive-bayes", search=True, tune_thresholds=True)
    train_classifier(
        build_dataset(generate_labelled_sentences(30)), config, progress=Progress(fractions.append)
    )
    assert sum(fractions) == pytest.approx(1)


def test_tuned_thresholds_match_label_frequencies():
    small_confidences = np.linspace(1e-5, 1e-3, 40)
    tied_confidences = np.repeat([0.1, 0.2, 0.3, 0.4], [20, 11, 5, 4])
    confidences = np.column_stack([small_confidences, tied_confidences])
    targets = np.column_stack([np.arange(40) >= 33, np.arange(40) >= 30])
    validation = LabelledDataset([""] * 40, ["a", "b"], targets, True)
    thresholds = tune_thresholds(confidences, validation, targets.mean(axis=0))
    assert (confidences >= thresholds).sum(axis=0).tolist() == [7, 9]


def generate_rare_label_dataset(row_count, seed):
    """Return a multi-label dataset in which every tenth row also has the label "weather"."""
    rng, texts, label_lists = random.Random(seed), [], []
    for row, (text, label) in enumerate(generate_labelled_sentences(row_count, seed)):
        is_rare = row % 10 == 0
        texts.append(f"{text} {rng.choice(['Fog', 'Sleet', 'Hail'])}." if is_rare else text)
        label_lists.append([label, "weather"] if is_rare else [label])
    return LabelledDataset.from_label_lists(texts, label_lists, True)


def test_reproduced_study_tunes_published_methods():
    split = tuple(generate_rare_label_dataset(60, seed) for seed in range(3))
    study = PublishedStudy(
        "made up", lambda: [split], ("macro F1",), [(TrainingConfig("naive-bayes"), 0.25)]
    )
    published_row, affect_row = reproduce_study(study)
    assert (published_row["Method"], published_row["Published"]) == ("naive-bayes", 0.25)
    assert affect_row["Method"] == "affect"
    assert published_row[TUNED_THRESHOLDS_COLUMN] > published_row[UNIFORM_THRESHOLDS_COLUMN] + 0.1
