"""Formatting of numbers, lists and dates for the sentences of a report."""

from collections.abc import Sequence

import pandas as pd

from spacy_affect.pages.formatting import format_p_value


def choose_precision(difference: float) -> int:
    """Return the number of decimals, 2 or 3, that makes `difference` visible."""
    return 2 if abs(difference) >= 0.03 else 3


def format_significance(p: float) -> str:
    """Format the p-value `p` as "p = 0.012" or "p < 0.001", with non-breaking spaces."""
    text = format_p_value(p)
    return (f"p {text}" if text.startswith("<") else f"p = {text}").replace(" ", "\xa0")


def format_enumeration(items: Sequence[str], max_count: int = 4) -> str:
    """Join `items` as "a, b and c", or as "a, b, c and 7 more" if there are over `max_count`."""
    if len(items) > max_count:
        items = [*items[: max_count - 1], f"{len(items) - max_count + 1:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def capitalize_first(text: str) -> str:
    """Capitalize the first character of `text`. Unlike `str.capitalize`, keep the others."""
    return text[:1].upper() + text[1:]


def format_long_date(timestamp: pd.Timestamp) -> str:
    """Format `timestamp` as "4 March 2026"."""
    return f"{timestamp.day} {timestamp.month_name()} {timestamp.year}"


def format_period(start: pd.Timestamp, period: str) -> str:
    """Return the name of the `period` that begins at `start`, such as "March 2026" or "Q1 2026"."""
    return {
        "hour": f"{start:%H:%M} on {format_long_date(start)}",
        "day": format_long_date(start),
        "week": f"the week of {format_long_date(start)}",
        "month": f"{start.month_name()} {start.year}",
        "quarter": f"Q{start.quarter} {start.year}",
        "year": str(start.year),
    }[period]
