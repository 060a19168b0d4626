"""Converts confidences to predicted labels, and tunes the decision thresholds."""

import numpy as np

from spacy_affect.affects import BoolArray, FloatArray
from spacy_affect.classify.dataset import LabelledDataset
from spacy_affect.classify.metrics import compute_f1

_DEFAULT_THRESHOLD = 0.5
_MIN_POSITIVE_COUNT = 5
_PRIOR_EXPONENTS = (0, 0.25, 0.5, 0.75)


def create_default_thresholds(label_count: int) -> FloatArray:
    """Return a threshold of 0.5 for each of `label_count` labels."""
    return np.full(label_count, _DEFAULT_THRESHOLD)


def select_labels(
    confidences: FloatArray, thresholds: FloatArray, multilabel: bool, method: str = ""
) -> BoolArray:
    """Return the mask of predicted labels for the (text, label) array `confidences`.

    Labels are ranked by confidence divided by threshold, and a single-label task takes the first.
    If `multilabel`, every label that reaches its threshold is predicted, except with these values
    of `method`: "brknn-a" always includes the first label, and "brknn-b" takes as many labels as
    the neighbours have on average.
    """
    ranks = (-confidences / thresholds).argsort(axis=1, kind="stable").argsort(axis=1)
    if not multilabel:
        return np.asarray(ranks == 0)
    if method == "brknn-b":
        return np.asarray(ranks < np.floor(confidences.sum(axis=1, keepdims=True) + 0.5))
    return np.asarray((confidences >= thresholds) | (ranks == 0) & (method == "brknn-a"))


def _find_threshold(confidences: FloatArray, positive_count: int) -> float:
    """Return the midpoint that about `positive_count` of `confidences` exceed. They may tie."""
    values, counts = np.unique(confidences, return_counts=True)
    if positive_count < _MIN_POSITIVE_COUNT or len(values) == 1:
        return _DEFAULT_THRESHOLD
    counts_above = len(confidences) - counts.cumsum()[:-1]
    index = np.abs(counts_above - positive_count).argmin()
    return float(values[index : index + 2].mean())


def tune_thresholds(
    confidences: FloatArray, validation: LabelledDataset, priors: FloatArray
) -> FloatArray:
    """Return a threshold for each label, tuned on the `confidences` for the rows of `validation`.

    Multi-label thresholds predict each label as often as it occurs. That is close to the best F1,
    varies less than a search for it, and leaves label counts unbiased.

    Single-label thresholds are proportional to a power of `priors`, the labels' frequencies in
    training, so rare labels get lower ones. The power maximizes macro F1 plus micro F1.
    """
    targets = validation.targets
    if validation.multilabel:
        return np.array(list(map(_find_threshold, confidences.T, targets.sum(axis=0), strict=True)))

    def score_thresholds(thresholds: FloatArray) -> float:
        predicted = select_labels(confidences, thresholds, multilabel=False)
        return compute_f1(targets, predicted) + compute_f1(targets, predicted, "micro")

    candidates = (priors**exponent / (priors**exponent).sum() for exponent in _PRIOR_EXPONENTS)
    return max(candidates, key=score_thresholds)
