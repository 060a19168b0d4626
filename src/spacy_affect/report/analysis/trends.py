"""Trends and change points, adjusted for the mix of outlets and groups in each period."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from spacy_affect.affects import FloatArray
from spacy_affect.statistics.comparison import MAX_CELL_STRATUM_PAIRS, MAX_STRATA, compare

# The fraction of the articles that each side of a change point needs.
_MIN_SEGMENT_FRACTION = 0.1
# An outlet dominates a set of articles if the others have less than this count and this fraction.
_MAX_OTHER_COUNT, _MAX_OTHER_FRACTION = 10, 0.15
_MIN_DOMINATED_COUNT = 5
_RARE_LABEL = "\0rare"


@dataclass(frozen=True)
class ChangePoint:
    """A lasting change in the mean of a measure.

    Attributes:
        date: The start of the first period after the change.
        mean_before: The adjusted mean before `date`.
        mean_after: The adjusted mean from `date` on.
        low: The lower bound of the 95% confidence interval of `difference`.
        high: Its upper bound.
        p: The p-value, with Bonferroni's correction for the number of candidate dates.
        excluded_period_count: The number of outlier periods that the test excludes.
    """

    date: pd.Timestamp
    mean_before: float
    mean_after: float
    low: float
    high: float
    p: float
    excluded_period_count: int

    @property
    def difference(self) -> float:
        """The signed size of the change."""
        return self.mean_after - self.mean_before


@dataclass(frozen=True)
class Trend:
    """The adjusted means of a set of articles over time.

    Attributes:
        period_estimates: The result of `compare`, with a row for each period and measure.
        change_points: The most likely change point of each measure that has one, by its name.
        dominant_outlets: The outlet that has nearly all of a period's articles, by period start.
        has_multiple_strata: True if there is more than one outlet or group to adjust for.
        is_group_adjusted: True if the means are adjusted for groups as well as for outlets.
    """

    period_estimates: pd.DataFrame
    change_points: dict[str, ChangePoint]
    dominant_outlets: dict[pd.Timestamp, str]
    has_multiple_strata: bool
    is_group_adjusted: bool

    def get_estimates(self, measure_name: str) -> pd.DataFrame:
        """Return the rows of `period_estimates` for `measure_name`."""
        return self.period_estimates[self.period_estimates["measure"] == measure_name]

    @property
    def is_adjusted(self) -> bool:
        """True if over half of the articles are in periods whose mean could be adjusted."""
        table = self.get_estimates("valence")
        return bool(table["n"][table["mean"].notna()].sum() > table["n"].sum() / 2)


def _count_by_outlet(articles: pd.DataFrame) -> pd.DataFrame:
    """Return article counts, with a row for each period and a column for each outlet."""
    return articles.groupby(["period", "outlet"]).size().unstack(fill_value=0)


def _find_dominant_outlet(counts: pd.Series, overall_fractions: pd.Series) -> str | None:
    """Return the outlet that has nearly all of `counts` but under half of the articles overall."""
    outlet, total = counts.idxmax(), counts.sum()
    is_dominant = total - counts[outlet] < min(_MAX_OTHER_COUNT, _MAX_OTHER_FRACTION * total)
    is_dominant &= total >= _MIN_DOMINATED_COUNT
    return outlet if is_dominant and overall_fractions[outlet] < 0.5 else None


def _compute_contrasts(periods: pd.DataFrame) -> tuple[FloatArray, FloatArray]:
    """Return the (spike, step) statistics of `periods`, which are standardized for sample size.

    A spike contrasts one period with the rest. A step contrasts the periods up to an index with the
    later ones, and is zero if either segment is too small.
    """
    sizes, total = periods["n"].to_numpy(), periods["n"].sum()
    deviations = sizes * (periods["mean"] - periods["mean"] @ sizes / total).to_numpy()
    sizes_before = sizes.cumsum()[:-1]
    sizes_after = total - sizes_before
    spikes = np.abs(deviations) / np.sqrt(sizes * (total - sizes))
    steps = np.abs(deviations.cumsum()[:-1]) / np.sqrt(sizes_before * sizes_after)
    min_size = max(2, _MIN_SEGMENT_FRACTION * total)
    return spikes, steps * (np.minimum(sizes_before, sizes_after) >= min_size)


def _drop_outlier_periods(periods: pd.DataFrame) -> pd.DataFrame:
    """Drop the significant interior spikes of `periods`, which could be mistaken for a step."""
    while len(periods) > 2:
        spikes, steps = _compute_contrasts(periods)
        spikes = (spikes * (periods["p"] < 0.05).to_numpy())[1:-1]
        if spikes.max() <= steps.max():
            break
        periods = periods.drop(index=periods.index[1 + spikes.argmax()])
    return periods


def _find_change_point(articles: pd.DataFrame, trend: Trend, column: str) -> ChangePoint | None:
    """Test the largest step in `column` at which neither segment is dominated by one outlet."""
    all_periods = trend.get_estimates(column).dropna(subset="mean")
    if len(all_periods) < 2:
        return None
    periods = _drop_outlier_periods(all_periods)
    steps = _compute_contrasts(periods)[1]
    candidate_count = np.count_nonzero(steps)
    table = articles[articles[column].notna() & articles["period"].isin(periods["period"])]
    counts = _count_by_outlet(table)
    overall_fractions = counts.sum() / len(table)
    for index in np.argsort(-steps, kind="stable")[:candidate_count]:
        date = periods["period"].iloc[index + 1]
        segments = counts[counts.index < date].sum(), counts[counts.index >= date].sum()
        if any(_find_dominant_outlet(segment, overall_fractions) for segment in segments):
            continue
        labelled = table[["doc", "stratum", column]].assign(is_after=table["period"] >= date)
        before, after = compare(labelled, by="is_after", adjust="stratum").itertuples()
        if not np.isnan(after.p):
            interval = after.difference_low, after.difference_high
            p = min(1, after.p * candidate_count)
            excluded_count = len(all_periods) - len(periods)
            return ChangePoint(date, before.mean, after.mean, *interval, p, excluded_count)
    return None


def _pool_rare_values(values: pd.Series, max_count: int) -> pd.Series:
    """Replace all but the `max_count` most frequent `values` with `_RARE_LABEL`."""
    counts = values.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    return values.where(values.isin(counts.index[: max(max_count, 1)]), _RARE_LABEL)


def compute_trend(
    articles: pd.DataFrame, period: str, columns: Sequence[str], tested_columns: Sequence[str]
) -> Trend:
    """Return the trend of `columns` in dated `articles`, with change points for `tested_columns`.

    Means are adjusted for outlets and groups if possible, and otherwise for outlets only. `period`
    is the time step, such as "month".
    """
    max_strata = min(MAX_STRATA // 4, MAX_CELL_STRATUM_PAIRS // (3 * articles["period"].nunique()))
    outlets = articles["outlet"]
    table = articles[["period", *columns]].assign(
        doc=articles.groupby(["story", "outlet"]).ngroup(),
        outlet=_pool_rare_values(outlets, max_strata),
    )
    # The stratum of a story that is in several groups is defined by the set of those groups.
    group_sets = articles["group"].astype(str).add(" ").groupby(table["doc"]).transform("sum")
    counts = _count_by_outlet(table)
    overall_fractions = counts.sum() / len(table)
    dominant_outlets = {
        start: outlet
        for start, row in counts.iterrows()
        if (outlet := _find_dominant_outlet(row, overall_fractions)) not in (None, _RARE_LABEL)
    }
    for use_groups in (True, False):
        strata = _pool_rare_values(group_sets + outlets if use_groups else outlets, max_strata)
        # Rare combinations of outlet and group are pooled by outlet.
        table["stratum"] = strata.where(strata != _RARE_LABEL, "\0" + table["outlet"])
        estimates = compare(table, date="period", period=period, adjust="stratum")
        has_multiple_strata = table["stratum"].nunique() > 1
        trend = Trend(estimates, {}, dominant_outlets, has_multiple_strata, use_groups)
        if trend.is_adjusted:
            for column in tested_columns:
                if change := _find_change_point(table, trend, column):
                    trend.change_points[column] = change
            break
    return trend
