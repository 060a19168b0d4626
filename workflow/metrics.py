"""Metrics for affect spans (precision, recall, F1) and for agreement of scores with ratings."""

import warnings
from collections.abc import Callable, Iterable

import numpy as np
from scipy import stats
from sklearn.metrics import f1_score, roc_auc_score
from spacy.scorer import PRFScore
from spacy.tokens import Doc, Span

from spacy_affect.affects import LABELS, NEUTRAL_BAND, FloatArray
from spacy_affect.pipeline.extension import SPANS_KEY
from workflow.schema import UNLABELLED_KEY

# A function of human ratings and system scores, both with one row per text.
Metric = Callable[[FloatArray, FloatArray], float]


def compute_tag_scores(
    pairs: Iterable[tuple[Doc, Doc]], span_filter: Callable[[Span], bool] | None = None
) -> dict[str, dict[str, float]]:
    """Return `p`, `r` and `f` for each label and for "micro", from (predicted, reference) `pairs`.

    Words that are unlabelled in the reference are ignored, as are spans that `span_filter` rejects.
    """
    scores = {label: PRFScore() for label in ("micro", *LABELS)}
    for pair in pairs:
        unlabelled_offsets = {span.start_char for span in pair[1].spans.get(UNLABELLED_KEY, ())}
        predicted, expected = (
            {
                (span.start_char, span.label_)
                for span in doc.spans[SPANS_KEY]
                if span.start_char not in unlabelled_offsets
                and (span_filter is None or span_filter(span))
            }
            for doc in pair
        )
        scores["micro"].score_set(predicted, expected)
        for label in LABELS:
            scores[label].score_set(
                *({tag for tag in tags if tag[1] == label} for tags in (predicted, expected))
            )
    return {label: score.to_dict() for label, score in scores.items()}


def compute_mean_correlation(ratings: FloatArray, scores: FloatArray) -> float:
    """Return the mean Pearson's r over the columns. A constant column counts as 0."""
    with warnings.catch_warnings(action="ignore", category=stats.ConstantInputWarning):
        return float(np.mean(np.nan_to_num(stats.pearsonr(ratings, scores).statistic)))


def compute_roc_auc(ratings: FloatArray, scores: FloatArray) -> float:
    """Return the macro ROC AUC of `scores`, with `ratings` of at least 0.5 as the positives."""
    return float(roc_auc_score(ratings >= 0.5, scores))


def compute_three_way_f1(ratings: FloatArray, scores: FloatArray) -> float:
    """Return macro F1 for `ratings` of -1, 0 or 1. `scores` within `NEUTRAL_BAND` predict 0."""
    signs = np.sign(scores) * (np.abs(scores) > NEUTRAL_BAND)
    return float(f1_score(ratings, signs, average="macro"))


def compute_calibration_error(ratings: FloatArray, scores: FloatArray) -> float:
    """Return the expected calibration error of `scores` over ten bins, averaged over columns."""
    bin_indices = (scores * 10).astype(int).clip(0, 9).T
    bin_errors = map(np.bincount, bin_indices, (ratings - scores).T, strict=True)
    return float(np.mean([np.abs(errors).sum() / len(ratings) for errors in bin_errors]))
