"""Reproduce four published emotion classification studies: their data, methods and results."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from spacy_affect.classify.dataset import LabelledDataset, read_labelled_dataset
from spacy_affect.classify.progress import NULL_PROGRESS, Progress
from spacy_affect.classify.thresholds import create_default_thresholds
from spacy_affect.classify.training import TrainingConfig, compute_dataset_metrics, train_classifier
from spacy_affect.files.source import Source
from workflow.datasets.human_ratings import read_ekman_mapping, read_goemotions_labels
from workflow.datasets.public import fetch_public_file

# Training, validation and test rows. If validation is None, training holds out rows for it.
DatasetSplit = tuple[LabelledDataset, LabelledDataset | None, LabelledDataset]

UNIFORM_THRESHOLDS_COLUMN, TUNED_THRESHOLDS_COLUMN = "Even thresholds", "Tuned thresholds"
_FOLD_COUNT = 10


def _read_public_dataset(name: str) -> LabelledDataset:
    return read_labelled_dataset([Source(fetch_public_file(name), name)], print)


def _read_dair(split: str) -> LabelledDataset:
    return _read_public_dataset(f"dair_emotion/{split}.txt")


def _read_goemotions(split: str) -> LabelledDataset:
    """Return the multilabel GoEmotions `split`, with its labels grouped into Ekman emotions."""
    groups = {label: group for group, labels in read_ekman_mapping().items() for label in labels}
    texts, label_lists = zip(*read_goemotions_labels(split.replace("val", "dev")), strict=True)
    group_lists = [[groups.get(label, label) for label in labels] for labels in label_lists]
    return LabelledDataset.from_label_lists(list(texts), group_lists, True)


def _read_tweeteval(split: str) -> LabelledDataset:
    texts, label_ids = (
        fetch_public_file(f"tweeteval/emotion/{split}_{part}.txt")
        .read_text(encoding="utf-8")
        .rstrip("\n")
        .split("\n")
        for part in ("text", "labels")
    )
    label_names = ("anger", "joy", "optimism", "sadness")
    label_lists = [[label_names[int(label_id)]] for label_id in label_ids]
    return LabelledDataset.from_label_lists(texts, label_lists, False)


def _load_published_split(read_split: Callable[[str], LabelledDataset]) -> list[DatasetSplit]:
    return [(read_split("train"), read_split("val"), read_split("test"))]


def _load_tweets8_folds() -> list[DatasetSplit]:
    """Return ten cross-validation folds in file order, as the study's authors used."""
    dataset = _read_public_dataset("tweets8/Dataset.xlsx")
    rows = np.arange(len(dataset.texts))
    return [
        (dataset.select_rows(np.setdiff1d(rows, test_rows)), None, dataset.select_rows(test_rows))
        for test_rows in np.array_split(rows, _FOLD_COUNT)
    ]


@dataclass(frozen=True)
class PublishedStudy:
    """A published study to reproduce.

    Attributes:
        dataset_name: The name shown in the results table.
        load_splits: A function that returns the study's split, or its cross-validation folds.
        metric_names: The metrics to report.
        published_results: Each method's config, with its published value of `metric_names[0]`.
    """

    dataset_name: str
    load_splits: Callable[[], list[DatasetSplit]]
    metric_names: tuple[str, ...]
    published_results: list[tuple[TrainingConfig, float]]


PUBLISHED_STUDIES = [
    PublishedStudy(
        "dair emotion",
        partial(_load_published_split, _read_dair),
        ("accuracy",),
        [(TrainingConfig("linear-svm", "bow", settings={"C": 0.1}), 0.898)],
    ),
    PublishedStudy(
        "GoEmotions",
        partial(_load_published_split, _read_goemotions),
        ("macro F1",),
        [(TrainingConfig("logistic"), 0.51), (TrainingConfig("naive-bayes"), 0.25)],
    ),
    PublishedStudy(
        "TweetEval",
        partial(_load_published_split, _read_tweeteval),
        ("weighted F1", "macro F1"),
        [(TrainingConfig("kernel-svm", search=True), 0.665), (TrainingConfig("mlp"), 0.584)],
    ),
    PublishedStudy(
        "tweets8",
        _load_tweets8_folds,
        ("Hamming loss", "micro F1"),
        [
            (TrainingConfig("mlknn"), 0.169),
            (TrainingConfig("brknn-a"), 0.170),
            (TrainingConfig("brknn-b"), 0.255),
        ],
    ),
]


def _evaluate_method(
    config: TrainingConfig, splits: list[DatasetSplit], progress: Progress
) -> pd.DataFrame:
    """Return each metric's mean over `splits`, with uniform and with tuned thresholds."""
    config = replace(config, tune_thresholds=True)  # Every method is tuned in the same way.
    uniform_metrics, tuned_metrics = [], []
    for training, validation, test in splits:
        subtask = progress.create_subtask(1 / len(splits))
        classifier = train_classifier(training, config, validation, subtask)
        tuned_metrics.append(compute_dataset_metrics(classifier, test))
        classifier.thresholds = create_default_thresholds(len(classifier.labels))
        uniform_metrics.append(compute_dataset_metrics(classifier, test))
    means = {
        UNIFORM_THRESHOLDS_COLUMN: pd.DataFrame(uniform_metrics).mean(),
        TUNED_THRESHOLDS_COLUMN: pd.DataFrame(tuned_metrics).mean(),
    }
    return pd.DataFrame(means)


def reproduce_study(
    study: PublishedStudy, progress: Progress = NULL_PROGRESS
) -> list[dict[str, Any]]:
    """Train the methods of `study`, then our default, and return a row per metric and method."""
    splits, methods = study.load_splits(), [*study.published_results, (TrainingConfig(), None)]
    results = [
        _evaluate_method(config, splits, progress.create_subtask(1 / len(methods)))
        for config, _ in methods
    ]
    return [
        {
            "Data": study.dataset_name,
            "Measure": metric_name,
            "Method": config.method,
            "Published": published if metric_name == study.metric_names[0] else None,
            **result.loc[metric_name].to_dict(),
        }
        for metric_name in study.metric_names
        for (config, published), result in zip(methods, results, strict=True)
    ]
