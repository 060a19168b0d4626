"""Correlations between the sentence-level polarities of several systems."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

# Reported by Spacy-Affect-Model, the recipe that the baseline rebuilds.
PUBLISHED_CORRELATIONS = {
    ("ours", "NRCLex"): 0.78,
    ("ours", "VADER"): 0.31,
    ("NRCLex", "VADER"): 0.35,
}


def compute_pairwise_correlations(polarities: pd.DataFrame) -> list[dict[str, Any]]:
    """Return one record for each `pair` of columns of `polarities`.

    `r` is Pearson's r, and `low` and `high` are its 95% interval. They are None if a column is
    constant or there are fewer than four complete rows. `original` is the published r, or None.
    """
    records = []
    for first, second in combinations(polarities, 2):
        pair = polarities[[first, second]].dropna()
        r = low = high = None
        if len(pair) > 3 and (pair.nunique() > 1).all():
            result = stats.pearsonr(pair[first], pair[second])
            r, low, high = map(float, np.r_[result.statistic, result.confidence_interval()])
        name = f"{first} and {second}"
        published = PUBLISHED_CORRELATIONS.get((first.replace("baseline", "ours"), second))
        records.append({"pair": name, "r": r, "low": low, "high": high, "original": published})
    return records
