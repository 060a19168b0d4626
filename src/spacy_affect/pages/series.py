"""Line charts and scatter plots of named series, with a legend, for the `chart` macro.

After ten series the colours repeat, with another marker symbol. A click on a legend entry hides its
series, and a double click hides all the others.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from spacy_affect.pages import figure
from spacy_affect.pages.colours import SERIES_COLOURS
from spacy_affect.pages.figure import Chart, make_responsive, make_theme_colour, to_json_numbers
from spacy_affect.pages.formatting import MAX_LABEL_LENGTH, format_number, shorten_labels

_SYMBOLS = ("circle", "diamond", "square", "triangle-up", "x", "cross", "star", "triangle-down")
_PERIOD_HOURS = {"hour": 1, "day": 24, "week": 168, "month": 744, "quarter": 2208, "year": 8784}
_PERIOD_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_TICK_FORMATS = {"year": "%Y", "quarter": "Q%q\n%Y", "month": "%b\n%Y", "hour": "%H:%M\n%-d %b %Y"}


@dataclass(frozen=True)
class Series:
    """A named sequence of points. Each iterable has one item for each point.

    Attributes:
        name: The label in the legend and in tooltips.
        x: The x values, in drawing order.
        y: The y values.
        low: The lower bounds of the band around a line.
        high: The upper bounds of that band.
        hover_texts: Additional tooltip text.
        anchors: The ids of the page elements that a click on a point navigates to.
        colour: A name from `colours`. The default depends on the series' index.
        is_dashed: Whether a line is dotted instead of solid.
    """

    name: object
    x: Iterable[Any]
    y: Iterable[Any]
    low: Iterable[Any] | None = None
    high: Iterable[Any] | None = None
    hover_texts: Iterable[object] | None = None
    anchors: Iterable[str | None] | None = None
    colour: str | None = None
    is_dashed: bool = False


class _Point(NamedTuple):
    """One point of a `Series`. With the default values it is a gap in the line."""

    x: float | str | None = None
    y: float | None = None
    low: float | None = None
    high: float | None = None
    hover_text: object = None
    anchor: str | None = None

    def has_band(self) -> bool:
        return None not in (self.y, self.low, self.high)

    def format_hover(self, series_name: object) -> str:
        band = self.has_band() and f"{format_number(self.low)} to {format_number(self.high)}"
        value = f"{self.x}: {format_number(self.y)}"
        return figure.format_hover(series_name, value, band, self.hover_text)


def _iter_points(series: Series, period: str | None) -> Iterator[_Point]:
    """Yield the points of `series`, with a gap between two that are over 1.5 periods apart."""
    x_values: list[Any] = list(series.x)
    gap_mask = np.zeros(len(x_values), bool)
    if period:
        # Parsing the strings keeps each date's local time, whatever its type and time zone.
        times = np.array([str(date)[:16] for date in x_values], "datetime64[m]")
        gap_mask[1:] = np.diff(times) > np.timedelta64(_PERIOD_HOURS[period] * 90, "m")
        x_values = np.datetime_as_string(times, "m" if period == "hour" else "D").tolist()
    else:
        x_values = to_json_numbers(x_values)
    columns: list[Any] = [series.y, series.low, series.high, series.hover_texts, series.anchors]
    columns = [[None] * len(x_values) if column is None else column for column in columns]
    columns[:3] = map(to_json_numbers, columns[:3])
    for follows_gap, *values in zip(gap_mask, x_values, *columns, strict=True):
        if follows_gap:
            yield _Point()
        yield _Point(*values)


def _iter_traces(
    all_series: Sequence[Series], mode: str, period: str | None = None
) -> Iterator[tuple[Series, list[_Point], str, dict[str, Any]]]:
    """Yield (series, points, colour name, trace). Each trace has coordinates and a legend entry."""
    names = shorten_labels(series.name for series in all_series)
    for index, series in enumerate(all_series):
        symbol_index, colour_index = divmod(index, len(SERIES_COLOURS))
        colour = series.colour or SERIES_COLOURS[colour_index]
        symbol = _SYMBOLS[symbol_index % len(_SYMBOLS)]
        points = list(_iter_points(series, period))
        trace = {
            "name": figure.wrap_and_escape(names[index], 2 * MAX_LABEL_LENGTH),
            "legendgroup": str(index),
            "marker": {"color": make_theme_colour(colour), "symbol": symbol, "size": 6},
            "mode": mode,
            "x": [point.x for point in points],
            "y": [point.y for point in points],
        }
        yield series, points, colour, trace


def _build_chart_with_legend(
    all_series: Sequence[Series], traces: list[dict[str, Any]], height: int, **layout: Any
) -> Chart:
    """Return a chart of `traces`. With several series, a legend is added below and to `height`."""
    if len(all_series) < 2:
        return figure.build_chart(traces, height, **layout)
    names = shorten_labels(series.name for series in all_series)
    entry_width = 48 + 7 * max(map(len, names))
    row_counts = [math.ceil(len(names) / max(width // entry_width, 1)) for width in (540, 300)]
    legend = {
        "orientation": "h",
        "xref": "container",
        "yref": "container",
        "x": 0,
        "y": 0,
        "yanchor": "bottom",
        "maxheight": 10_000,
        "traceorder": "normal",
        "itemsizing": "constant",
    }
    heights = make_responsive(*(height + (figure.LINE_HEIGHT + 4) * count for count in row_counts))
    return figure.build_chart(traces, heights, showlegend=True, legend=legend, **layout)


def _build_band_trace(points: list[_Point], colour: str) -> dict[str, Any]:
    """Return a polygon for each run of `points` with bounds. One point gives a vertical line."""
    outline: list[tuple[Any, Any]] = []
    for has_band, group in groupby(points, _Point.has_band):
        if has_band:
            run = list(group)
            outline += [(point.x, point.low) for point in run]
            outline += [(point.x, point.high) for point in reversed(run)]
            outline.append((None, None))
    return {
        "mode": "lines",
        "x": [x for x, _ in outline],
        "y": [y for _, y in outline],
        "fill": "toself",
        "fillcolor": make_theme_colour(colour, 0.14),
        "line": {"color": make_theme_colour(colour, 0.25), "width": 1},
        "hoverinfo": "skip",
        "showlegend": False,
    }


def _build_period_ticks(traces: list[dict[str, Any]], period: str) -> dict[str, Any]:
    """Return axis attributes that put the ticks on period starts, if `traces` span few periods.

    On such a short axis, Plotly's automatic ticks would mark days between two months.
    """
    dates = np.array([x for trace in traces for x in trace["x"] if x], "datetime64[m]")
    hours, months = _PERIOD_HOURS[period], _PERIOD_MONTHS.get(period)
    period_count = np.ptp(dates) / np.timedelta64(hours, "h") if len(dates) else math.inf
    if period_count > 16:
        return {}
    steps = [int(period_count // max_ticks) + 1 for max_ticks in (8, 4)]
    # Plotly's `dtick` is a number of months, such as "M3", or of milliseconds.
    intervals = [f"M{step * months}" if months else step * hours * 3_600_000 for step in steps]
    return {
        "tick0": str(dates.min()),
        "dtick": make_responsive(*intervals),
        "tickformat": _TICK_FORMATS.get(period, "%-d %b\n%Y"),
    }


def plot_lines(
    all_series: Sequence[Series],
    *,
    y_title: str,
    period: str | None = None,
    y_range: tuple[float, float] | None = None,
    height: int = 300,
) -> Chart:
    """Plot lines with their bands. A missing value is a gap in its line.

    Args:
        all_series: One series for each line.
        y_title: The title of the y-axis.
        period: "hour", "day", "week", "month", "quarter" or "year" if each `x` is the first date of
            such a period. A missing period is then a gap too. None if the `x` values are numbers.
        y_range: Fixed limits for the y-axis, so that several charts can share them, or so that a
            wide band does not flatten its line.
        height: The height in CSS pixels, without the legend.
    """
    bands, traces = [], []
    for series, points, colour, trace in _iter_traces(all_series, "lines+markers", period):
        bands.append(_build_band_trace(points, colour) | {"legendgroup": trace["legendgroup"]})
        dash = "dot" if series.is_dashed else "solid"
        trace["marker"]["size"] = 6 if len(points) < 40 else 3
        trace["line"] = {"color": make_theme_colour(colour), "width": 2, "dash": dash}
        trace["customdata"] = [point.anchor for point in points]
        trace["hovertext"] = [point.format_hover(series.name) for point in points]
        traces.append(trace)
    axis_type = "date" if period else "linear"
    x_axis = figure.build_axis(type=axis_type, showgrid=False, nticks=make_responsive(9, 4))
    x_axis |= {"ticks": "outside", "tickcolor": make_theme_colour("neutral"), "zeroline": False}
    if period:
        x_axis |= _build_period_ticks(traces, period)
    y_axis = figure.build_axis(y_title) | ({"range": to_json_numbers(y_range)} if y_range else {})
    return _build_chart_with_legend(all_series, bands + traces, height, xaxis=x_axis, yaxis=y_axis)


def plot_scatter(all_series: Sequence[Series]) -> Chart:
    """Plot the points of `all_series` without axes, as suits a projection such as t-SNE."""
    traces = []
    for series, points, _, trace in _iter_traces(all_series, "markers"):
        trace["marker"]["opacity"] = 0.8
        trace["customdata"] = [point.anchor for point in points]
        trace["hovertext"] = [
            figure.format_hover(series.name, point.hover_text) for point in points
        ]
        traces.append(trace)
    axis = figure.build_axis(visible=False)
    return _build_chart_with_legend(all_series, traces, 380, xaxis=axis, yaxis=axis)
