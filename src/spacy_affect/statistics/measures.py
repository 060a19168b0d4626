"""Aggregates a table of scores to one value of each measure for each article."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from spacy_affect.affects import AFFECTS, EMOTIONS, FloatArray, IntArray
from spacy_affect.errors import InputError
from spacy_affect.files.columns import COLLISION_PREFIX
from spacy_affect.scores.aggregation import compute_polarity

_SIGNED_MEASURES = ("valence", "tone", "polarity")
_BOUNDED_MEASURES = (*_SIGNED_MEASURES, *EMOTIONS)
_COUNT_COLUMNS = [f"n_{affect}" for affect in AFFECTS]


def _is_measure(column: object) -> bool:
    # A score column keeps its prefix if the input column of that name is a grouping key.
    name = str(column).removeprefix(COLLISION_PREFIX)
    return name in _BOUNDED_MEASURES or name.startswith(("valence_", "tone_", "mentions_"))


def get_measure_bounds(measure: str, values: FloatArray) -> tuple[float, float]:
    """Return the range to which intervals of `measure` are clipped: none if `values` exceed it."""
    low = -1.0 if measure.startswith(_SIGNED_MEASURES) else 0.0
    high = 1.0 if measure.startswith(_BOUNDED_MEASURES) and "_per_" not in measure else np.inf
    return (-np.inf, np.inf) if (values < low).any() or (values > high).any() else (low, high)


def compute_article_measures(
    table: pd.DataFrame, units: IntArray, key_columns: Collection[str]
) -> pd.DataFrame:
    """Return a row for each id in `units`: its mean scores and its affect words per 1,000 words.

    `key_columns` are never measures. Raises InputError if `table` has no other score column.
    """
    numbers = table.drop(columns=list(key_columns)).infer_objects().select_dtypes("number")
    numbers = numbers.astype(float).replace([np.inf, -np.inf], np.nan)
    measures = numbers[list(filter(_is_measure, numbers))].groupby(units).mean()
    if {"contribution", "sentence"} <= set(numbers):
        sentence_valences = numbers.groupby([units, "sentence"])["contribution"].sum(min_count=1)
        measures["valence"] = sentence_valences.groupby(level=0).mean()
    count_columns = [name for name in _COUNT_COLUMNS if name in numbers]
    if count_columns and "words" in numbers:
        counts = numbers[["words", *count_columns]].groupby(units).sum()
        word_counts = counts.pop("words")
        if "polarity" in measures and count_columns == _COUNT_COLUMNS:
            measures["polarity"] = compute_polarity(word_counts.to_numpy(), counts.to_numpy())
        word_counts = word_counts.where(word_counts > 0)
        for name in count_columns:
            measures[f"{name.removeprefix('n_')}_per_1000"] = 1000 * counts[name] / word_counts
    if measures.columns.empty:
        raise InputError(
            "The table has no column of scores, such as valence, tone or an emotion. "
            "Pass the result of score(), joined to your own columns."
        )
    return measures
