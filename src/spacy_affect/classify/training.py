"""Trains, tunes and cross-validates classifiers."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from spacy_affect.affects import IntArray
from spacy_affect.classify import ensemble, metrics
from spacy_affect.classify.classifier import Classifier
from spacy_affect.classify.dataset import LabelledDataset
from spacy_affect.classify.estimators import ESTIMATORS
from spacy_affect.classify.features import BagOfWords
from spacy_affect.classify.method_names import AFFECT_METHOD
from spacy_affect.classify.progress import NULL_PROGRESS, Progress
from spacy_affect.classify.resampling import resample_rows, split_folds
from spacy_affect.classify.thresholds import create_default_thresholds, tune_thresholds
from spacy_affect.errors import InputError

MIN_ROWS_PER_LABEL = 5
_SEARCH_FOLD_COUNT = 3
_VALIDATION_FOLD_COUNT = 5


@dataclass(frozen=True)
class TrainingConfig:
    """The options of `train_classifier`.

    Attributes:
        method: One of `METHOD_NAMES`.
        features: "tfidf" or "bow" (raw counts). The affect method ignores it.
        resample: A strategy of `resample_rows`, or None.
        search: Whether to choose the hyperparameters by grid search, instead of from `settings`.
        settings: Hyperparameters that override the method's defaults.
        tune_thresholds: Whether to tune a standard method's thresholds. The affect method's are
            always tuned.
    """

    method: str = AFFECT_METHOD
    features: str = "tfidf"
    resample: str | None = None
    search: bool = False
    settings: dict[str, Any] = field(default_factory=dict)
    tune_thresholds: bool = False


def check_trainable(data: LabelledDataset, fold_count: int | None = None) -> None:
    """Raise InputError unless `data` has two labels, and enough rows with and without each.

    The minimum is `MIN_ROWS_PER_LABEL`, or `fold_count` if that is larger.
    """
    if len(data.labels) < 2:
        raise InputError(f"Training needs at least two labels; the data has {data.labels}.")
    minimum = max(MIN_ROWS_PER_LABEL, fold_count or 0)
    counts = list(zip(data.labels, data.targets.sum(axis=0).tolist(), strict=True))
    if rare := [f"{label[:40]!r} has {count}" for label, count in counts if count < minimum]:
        raise InputError(
            f"Too few rows: each label needs {minimum}, but {', '.join(rare[:5])}. "
            "Add rows, or merge or remove the label."
        )
    if common := [label for label, count in counts if len(data.texts) - count < minimum]:
        raise InputError(f"Fewer than {minimum} rows lack the label {common[0]!r}. Remove it.")


def _fit_model(data: LabelledDataset, config: TrainingConfig, progress: Progress) -> Classifier:
    """Return a classifier that is fitted to `data`, with the default thresholds."""
    if config.method == AFFECT_METHOD:
        settings = ensemble.DEFAULT_SETTINGS | config.settings
        vectorizer, arrays = ensemble.fit_ensemble(data, config.resample, progress, **settings)
    else:
        settings = ESTIMATORS[config.method].default_settings | config.settings
        use_tfidf = config.features == "tfidf"
        vectorizer, matrix = BagOfWords.fit_transform(data.texts, use_tfidf=use_tfidf)
        matrix, targets = resample_rows(matrix, data.targets, config.resample)
        arrays = ESTIMATORS[config.method].fit(matrix, targets, data.multilabel, **settings)
        progress.advance(1)
    thresholds = create_default_thresholds(len(data.labels))
    return Classifier(
        config.method, data.labels, data.multilabel, settings, vectorizer, arrays, thresholds
    )


def _fit_and_tune(
    data: LabelledDataset, config: TrainingConfig, dev: LabelledDataset | None, progress: Progress
) -> Classifier:
    """Fit a classifier to `data`, and tune its blend factors and thresholds on `dev`.

    Tuning needs unseen rows. Without `dev`, it uses a fold of `data` and a proxy classifier that
    is fitted to the other folds.
    """
    if config.method != AFFECT_METHOD and not config.tune_thresholds:
        return _fit_model(data, config, progress)
    if dev is None:
        train, dev = map(data.select_rows, split_folds(data.targets, _VALIDATION_FOLD_COUNT)[0])
        proxy_fraction = len(train.texts) / (len(train.texts) + len(data.texts))
        proxy = _fit_model(train, config, progress.create_subtask(proxy_fraction))
        classifier = _fit_model(data, config, progress.create_subtask(1 - proxy_fraction))
    else:
        classifier = proxy = _fit_model(data, config, progress)
    if config.method == AFFECT_METHOD:
        factors = ensemble.fit_blend_factors(proxy.vectorizer, proxy.arrays, dev)
        proxy, classifier = (
            replace(model, arrays=ensemble.apply_blend_factors(model.arrays, factors))
            for model in (proxy, classifier)
        )
    confidences = proxy.predict(dev.texts).confidences
    thresholds = tune_thresholds(confidences, dev, data.targets.mean(axis=0))
    return replace(classifier, thresholds=thresholds)


def _apply_grid_point(config: TrainingConfig, point: dict[str, Any]) -> TrainingConfig:
    """Return `config` with the features and hyperparameters of `point`, which may have a score."""
    settings = {name: point[name] for name in point if name not in ("features", "macro F1")}
    return replace(config, features=point.get("features", config.features), settings=settings)


def _search_grid(
    data: LabelledDataset, config: TrainingConfig, dev: LabelledDataset | None, progress: Progress
) -> list[dict[str, Any]]:
    """Return each point of the method's grid with its macro F1, on `dev` or across inner folds."""
    is_ensemble = config.method == AFFECT_METHOD
    grid = ensemble.SEARCH_GRID if is_ensemble else ESTIMATORS[config.method].search_grid
    if len(grid) == 1:
        grid = {**grid, "features": ["bow", "tfidf"]}
    if dev is None:
        folds = split_folds(data.targets, _SEARCH_FOLD_COUNT)
        splits = [(data.select_rows(train), data.select_rows(test)) for train, test in folds]
    else:
        splits = [(data, dev)]
    points = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    subtask = progress.create_subtask(1 / len(points) / len(splits))
    for point in points:
        scores = []
        for train, test in splits:
            classifier = _fit_model(train, _apply_grid_point(config, point), subtask)
            predicted = classifier.predict(test.texts).label_mask
            scores.append(metrics.compute_f1(test.targets, predicted))
        point["macro F1"] = float(np.mean(scores))
    return points


def train_classifier(
    data: LabelledDataset,
    config: TrainingConfig,
    dev: LabelledDataset | None = None,
    progress: Progress = NULL_PROGRESS,
) -> Classifier:
    """Train a classifier on `data` as `config` specifies, and report to `progress`.

    `dev` is the validation set for the grid search and for tuning. Without it, they use folds of
    `data`. The result is always fitted to all of `data`.
    """
    if not config.search:
        return _fit_and_tune(data, config, dev, progress)
    results = _search_grid(data, config, dev, progress.create_subtask(0.9))
    config = _apply_grid_point(config, max(results, key=lambda point: point["macro F1"]))
    return replace(_fit_and_tune(data, config, dev, progress.create_subtask(0.1)), search=results)


def compute_dataset_metrics(classifier: Classifier, data: LabelledDataset) -> dict[str, float]:
    """Return the overall metrics of `classifier` on `data`, by name."""
    predictions = classifier.predict(data.texts)
    return metrics.compute_overall_metrics(data, predictions.label_mask, predictions.confidences)


def cross_validate(
    data: LabelledDataset,
    config: TrainingConfig,
    folds: Sequence[tuple[IntArray, IntArray]],
    progress: Progress,
) -> pd.DataFrame:
    """Return a row of metrics for each of `folds`, which are (train, test) indices into `data`.

    The search and resampling that `config` specifies see only the training rows of each fold.
    """
    subtask = progress.create_subtask(1 / len(folds))
    return pd.DataFrame(
        compute_dataset_metrics(train_classifier(train, config, progress=subtask), test)
        for train, test in (map(data.select_rows, fold) for fold in folds)
    )
