"""Parses date columns, and bins timestamps into periods from hours to years."""

import numpy as np
import pandas as pd

from spacy_affect.affects import BoolArray
from spacy_affect.errors import InputError
from spacy_affect.files.dates import parse_dates

# Each period's pandas frequency, and the span in days below which it is the default.
PERIODS = {
    "hour": ("h", 3),
    "day": ("D", 45),
    "week": ("W", 300),
    "month": ("M", 1900),
    "quarter": ("Q", 5500),
    "year": ("Y", np.inf),
}
# The minimum gap that isolates outliers, in a small and in a large sample of dates.
_MIN_GAP_DAYS, _LARGE_SAMPLE_MIN_GAP_DAYS, _LARGE_SAMPLE_SIZE = 180, 60, 500
_TAIL_FRACTION = 0.02
_MAX_OUTLIER_RUN = 4


def parse_timestamps(column: pd.Series) -> pd.Series:
    """Convert `column`, of any date type or format, to timezone-naive UTC timestamps."""
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.start_time
    if not pd.api.types.is_datetime64_any_dtype(column):
        date_strings = column.astype(str).fillna("").tolist()
        hint = "Convert the column with pandas.to_datetime first."
        dates = parse_dates(date_strings, f"The column {column.name!r}", hint=hint)
        column = pd.Series(dates, column.index, object)
    return pd.to_datetime(column, utc=True).dt.tz_localize(None)


def detect_date_outliers(timestamps: pd.Series) -> BoolArray:
    """Return a mask of the few `timestamps` that lie far from the rest, as a mistyped year does."""
    dates = np.sort(timestamps.dropna().to_numpy())
    if len(dates) <= _MAX_OUTLIER_RUN:
        return np.zeros(len(timestamps), dtype=bool)
    tail_size = max(1, int(_TAIL_FRACTION * len(dates)))
    gap_days = _MIN_GAP_DAYS if len(dates) < _LARGE_SAMPLE_SIZE else _LARGE_SAMPLE_MIN_GAP_DAYS
    min_gap = max((dates[-1 - tail_size] - dates[tail_size]) * 0.75, np.timedelta64(gap_days, "D"))
    runs = np.split(dates, np.flatnonzero(np.diff(dates) > min_gap) + 1)
    outliers = [*run for run in runs if len(run) <= min(tail_size, _MAX_OUTLIER_RUN)]
    return timestamps.isin(outliers).to_numpy()


def infer_period(timestamps: pd.Series) -> str:
    """Return the key of `PERIODS` that divides the bulk of `timestamps` into a readable chart."""
    dates = timestamps[~detect_date_outliers(timestamps)].dropna()
    start, end = dates.quantile([_TAIL_FRACTION, 1 - _TAIL_FRACTION], interpolation="nearest")
    name = next(name for name, (_, max_days) in PERIODS.items() if (end - start).days < max_days)
    return "day" if name == "hour" and (dates == dates.dt.normalize()).all() else name


def compute_period_starts(timestamps: pd.Series, period: str) -> pd.Series:
    """Return the start of the `period` that contains each of `timestamps`. Weeks start on Monday.

    Raises InputError if `period`, in lower case, is not a key of `PERIODS`.
    """
    if (name := str(period).lower()) not in PERIODS:
        raise InputError(f"period must be one of {', '.join(PERIODS)}, not {period!r}.")
    return timestamps.dt.to_period(PERIODS[name][0]).dt.start_time
