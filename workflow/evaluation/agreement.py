"""Agreement between systems' scores and human ratings, with bootstrap confidence intervals."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from spacy_affect.affects import EMOTIONS, FloatArray, IntArray
from workflow.metrics import Metric, compute_mean_correlation, compute_roc_auc, compute_three_way_f1
from workflow.systems import ScoringSystem

_RESAMPLE_COUNT = 300


def _estimate_metric(metric: Metric, ratings: FloatArray, scores: FloatArray) -> dict[str, float]:
    """Return the `value` of `metric`, and the `low` and `high` ends of its 95% interval."""

    def evaluate(indices: IntArray) -> float:
        return metric(ratings[indices], scores[indices])

    rows = np.arange(len(ratings))
    low, high = stats.bootstrap(
        (rows,), evaluate, n_resamples=_RESAMPLE_COUNT, vectorized=False, method="percentile", rng=0
    ).confidence_interval
    return {"value": evaluate(rows), "low": float(low), "high": float(high)}


def _iter_measures(
    rows: pd.DataFrame, scores: pd.DataFrame
) -> Iterator[tuple[str, Metric, Any, Any]]:
    """Yield (name, metric, ratings, scores) for each measure that `rows` and `scores` both have."""
    if rows["valence"].nunique() > 1:
        for column in ("valence", "polarity"):
            yield f"{column} r", compute_mean_correlation, rows["valence"], scores[column]
    if emotions := [name for name in EMOTIONS if name in scores and rows[name].notna().all()]:
        if rows["dataset"].iloc[0].startswith("semeval2007"):
            yield "emotions mean r", compute_mean_correlation, rows[emotions], scores[emotions]
        else:
            yield "emotions macro AUC", compute_roc_auc, rows[emotions], scores[emotions]
    if "tones" in scores:
        tones = [tone for targets in rows["tones"] for *_, tone in targets]
        yield "tone macro-F1", compute_three_way_f1, tones, np.concatenate(list(scores["tones"]))


def compute_agreement(ratings: pd.DataFrame, systems: Mapping[str, ScoringSystem]) -> pd.DataFrame:
    """Evaluate each of `systems` on each data set in the table `ratings`. NaN scores count as 0.

    Returns one row per `set`, `measure` and `system`, with the `value` and its 95% bootstrap
    interval, `low` to `high`.
    """
    records = []
    for dataset, rows in ratings.groupby("dataset", sort=False):
        for system, score_rows in systems.items():
            for measure, metric, expected, predicted in _iter_measures(rows, score_rows(rows)):
                scores = np.nan_to_num(np.asarray(predicted, dtype=float))
                estimate = _estimate_metric(metric, np.asarray(expected), scores)
                records.append({"set": dataset, "measure": measure, "system": system, **estimate})
    return pd.DataFrame(records)
