"""Compares groups and periods in a table of scores.

A *unit* is one article in one cell. `estimates` defines cells, families and strata.
"""

import warnings
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from spacy_affect.affects import FloatArray, IntArray
from spacy_affect.errors import InputError
from spacy_affect.files.columns import build_missing_column_error
from spacy_affect.statistics import articles
from spacy_affect.statistics.estimates import ESTIMATE_COLUMNS, estimate_cells, find_comparable_rows
from spacy_affect.statistics.groups import get_label_sort_key, resolve_group_labels
from spacy_affect.statistics.measures import compute_article_measures, get_measure_bounds
from spacy_affect.statistics.periods import compute_period_starts, infer_period, parse_timestamps

RESULT_COLUMNS = ("period", "measure", "n", *ESTIMATE_COLUMNS)
# Adjustment takes O(strata ** 3) time and O(strata * cells) memory.
MAX_STRATA = 2000
MAX_CELL_STRATUM_PAIRS = 10_000_000


def _check_columns(table: pd.DataFrame, arguments: dict[str, Sequence[str | None]]) -> None:
    """Raise InputError unless `table` has exactly one of each column that `arguments` name."""
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"table must be a DataFrame of scores, not {type(table).__name__}.")
    for hint, names in arguments.items():
        if missing := [name for name in names if name is not None and name not in table]:
            description = f"column {missing[0]!r}"
            raise build_missing_column_error("The table", description, map(str, table), hint)
    used = {*names for names in arguments.values()} | {"doc", "valence"}
    if duplicates := [name for name in table.columns[table.columns.duplicated()] if name in used]:
        raise InputError(f"The table has two columns named {duplicates[0]!r}. Drop or rename one.")


def _assign_periods(table: pd.DataFrame, date: str, period: str | None) -> pd.Series:
    """Return the start of each row's period. Rows without a date get NaT and a warning."""
    timestamps = parse_timestamps(table[date])
    if timestamps.isna().all():
        raise InputError(f"The column {date!r} holds no dates. Pass another column as date=.")
    if count := int(timestamps.isna().sum()):
        warnings.warn(f"{count:,} rows have no date in {date!r}, and are left out.", stacklevel=3)
    return compute_period_starts(timestamps, period or infer_period(timestamps))


def _encode_labels(labels: Sequence[Hashable]) -> tuple[IntArray, list[Any]]:
    """Return (codes, categories): the index of each label in the sorted distinct `labels`."""
    categories = sorted(set(labels), key=get_label_sort_key)
    codes = {label: code for code, label in enumerate(categories)}
    return np.array([codes[label] for label in labels], dtype=np.intp), categories


def _assign_strata(column: pd.Series, rows: IntArray, units: IntArray) -> IntArray:
    """Return each unit's stratum code: that of the set of values that its rows have in `column`."""
    row_labels = resolve_group_labels(column.tolist())
    label_sets: list[set[Hashable]] = [set() for _ in range(units.max() + 1)]
    for unit, row in zip(units.tolist(), rows.tolist(), strict=True):
        label_sets[unit].update(row_labels[row])
    keys = [tuple(sorted(labels, key=get_label_sort_key)) for labels in label_sets]
    return _encode_labels(keys)[0]


def _estimate_measure(name: str, values: FloatArray, design: IntArray) -> dict[str, Any]:
    """Return the result columns of the measure `name`, for each cell that has a value.

    The four rows of `design` are the cell, family, stratum and article of each of `values`.
    """
    has_value = ~np.isnan(values)
    values, design = values[has_value], design[:, has_value]
    cells, sizes = np.unique(design[0], return_counts=True)
    result = {column: np.full(len(cells), np.nan) for column in ESTIMATE_COLUMNS}
    is_usable = np.ones(len(values), bool)
    if design[2].any():
        is_usable = find_comparable_rows(design[0], design[2])
    if is_usable.any():
        cell_mask = np.isin(cells, design[0, is_usable])
        for column, estimates in estimate_cells(values[is_usable], *design[:, is_usable]).items():
            result[column][cell_mask] = estimates
    for bound in ("low", "high"):
        result[bound] = result[bound].clip(*get_measure_bounds(name, values))
    return {"cell": cells, "measure": np.full(len(cells), name), "n": sizes, **result}


def compare(
    table: pd.DataFrame,
    by: str | Sequence[str] | None = None,
    date: str | None = None,
    period: str | None = None,
    adjust: str | None = None,
) -> pd.DataFrame:
    """Estimate each measure's mean by group and period, and test the differences.

    The article is the unit: rows that share `doc` are averaged first, and each article counts once
    however long it is. Rows that share `doc` but differ in outlet, date, link or title are
    different articles, unless they repeat the same scores. Duplicate articles and boilerplate are
    not removed.

    The result has these columns:

    - The `by` columns: the group. A name that is also a result column gets the prefix `by_`.
    - `period`: the start of the period, or NaT without `date`.
    - `measure`: `valence`, `polarity`, an emotion, `tone`, `tone_NAME`, `mentions_NAME`, or a
      rate such as `fear_per_1000`, depending on the columns of `table`.
    - `n`: the number of articles that have a value for the measure.
    - `mean`, `low`, `high`: the mean and its 95% confidence interval.
    - `difference`: the difference from the other groups in the same period or, without `by`,
      from the other periods. It is NaN if there are none.
    - `p`: the p-value of `difference`, with Holm's correction over all the groups and periods
      of the measure. The test is Welch's, or Student's where that is more conservative and a
      side has fewer than eight articles or the values are skewed.
    - `difference_low`, `difference_high`: the uncorrected 95% interval of `difference`.

    Args:
        table: Scores at any level, joined to your own columns. Where `affect score` had to prefix
            a column, as in `affect_valence`, the prefixed column is used.
        by: The column, or list of columns, that defines the groups. Labels that differ only in
            case, spacing, Unicode form or a trailing period are one group. A cell that is a list,
            or the JSON text of one, belongs to each group in it. Missing values form the group
            `(none)`.
        date: The column of dates, which are interpreted in UTC. Rows without a date are dropped,
            with a `UserWarning`.
        period: `"hour"`, `"day"`, `"week"` (from Monday), `"month"`, `"quarter"` or `"year"`.
            It requires `date`. By default it is inferred from the span of the dates.
        adjust: A column of at most 2,000 values whose distribution is held fixed, so that a change
            in the mix of outlets, for example, is not reported as a change in valence. Groups and
            periods that no shared value connects to the bulk of the articles get NaN estimates.

    Returns:
        A row for each group, period and measure. A single article has no intervals and no `p`.
            An empty `table` gives an empty result.

    Raises:
        InputError: If `table` is not a DataFrame or has no score column; a named column is missing
            or duplicated; `period` is unknown or passed without `date`; the `date` column has no
            dates, or ambiguous ones; `adjust` has too many values; rows that share `doc` come from
            different texts, as after `pd.concat` of two results of `score()`; or a join has left
            an input column under the name `valence`.
    """
    by_names = list(dict.fromkeys([by] if isinstance(by, str) else [] if by is None else by))
    _check_columns(table, {"by=": by_names, "date=": [date], "adjust=": [adjust]})
    if period is not None and date is None:
        raise InputError(f"period={period!r} needs a column of dates. Pass one as date=.")
    reserved_names = RESULT_COLUMNS if date else RESULT_COLUMNS[1:]
    by_headings = [f"by_{name}" if name in reserved_names else name for name in by_names]
    header = list(dict.fromkeys([*by_headings, *RESULT_COLUMNS]))
    table = table.loc[:, ~table.columns.duplicated()].reset_index(drop=True)
    if table.empty:
        return pd.DataFrame(columns=header)
    key_columns = {name for name in (*by_names, date, adjust) if name is not None}
    table = articles.resolve_score_columns(table, key_columns)

    # `rows` repeats a row index of the table for each group that the row belongs to.
    starts = _assign_periods(table, date, period) if date else None
    rows = np.arange(len(table)) if starts is None else np.flatnonzero(starts.notna())
    group_codes: list[IntArray] = []
    group_labels = []
    for name in by_names:
        groups = resolve_group_labels(table[name].tolist())
        repeats = [len(groups[row]) for row in rows]
        new_codes, categories = _encode_labels([*groups[row] for row in rows])
        rows = rows.repeat(repeats)
        group_codes = [*(codes.repeat(repeats) for codes in group_codes), new_codes]
        group_labels.append(pd.Series(categories))
    period_codes, periods = np.zeros(len(rows), dtype=np.intp), pd.DatetimeIndex([pd.NaT])
    if starts is not None:
        period_codes, periods = pd.factorize(starts.iloc[rows], sort=True)
    row_keys = [*group_codes, period_codes, articles.assign_article_ids(table)[rows]]
    units = articles.combine_codes(row_keys)
    expanded_table = table.iloc[rows].reset_index(drop=True)
    articles.check_article_ids(expanded_table, units)
    first_rows = np.unique(units, return_index=True)[1]
    *cell_keys, article_ids = (codes[first_rows] for codes in row_keys)
    cells = articles.combine_codes(cell_keys)

    strata = np.zeros_like(cells)
    if adjust is not None and adjust not in by_names:
        strata = _assign_strata(table[adjust], rows, units)
        stratum_count = strata.max() + 1
        if stratum_count > MAX_STRATA or stratum_count * (cells.max() + 1) > MAX_CELL_STRATUM_PAIRS:
            raise InputError(
                f"adjust={adjust!r} has too many values ({stratum_count:,}) to hold their "
                "distribution fixed. Merge the rare ones, or compare fewer groups or periods."
            )
    families = period_codes[first_rows] * bool(by_names)
    design = np.stack([cells, families, strata, article_ids])
    measures = compute_article_measures(expanded_table, units, key_columns)
    parts = [_estimate_measure(str(name), measures[name].to_numpy(), design) for name in measures]

    result = {column: np.concatenate([part[column] for part in parts]) for column in parts[0]}
    first_units = cells.searchsorted(result["cell"])
    result["period"] = periods[cell_keys[-1][first_units]]
    for heading, labels, codes in zip(by_headings, group_labels, cell_keys[:-1], strict=True):
        result[heading] = labels.array[codes[first_units]]
    order = np.argsort(result["cell"], kind="stable")
    return pd.DataFrame({column: result[column][order] for column in header})
