"""Mean plots, bar charts, histograms and heat maps, for the `chart` macro.

Rows are drawn from top to bottom in input order. Values may be lists, arrays or Series, with NaN or
None for a missing value. Long labels are shortened but stay distinct, and tooltips show them in
full. These parameters mean the same in every function:

- `colour`: a name from `colours`, or one for each row. By default the value's sign selects it.
- `anchors`: for each row, the id of the page element that a click on the row navigates to.
- `formatter`: the function that formats a value for tooltips and cells.
"""

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any

import numpy as np

from spacy_affect.pages import figure
from spacy_affect.pages.colours import get_sign_colour
from spacy_affect.pages.figure import Chart, make_responsive, make_theme_colour, to_json_numbers
from spacy_affect.pages.formatting import format_count, format_number, shorten_labels

ValueIterable = Iterable[Any]
Formatter = Callable[[Any], str]
ColourSpec = str | Iterable[str] | None

_AXIS_HEIGHT = 64
# The characters per line of a row label, in a wide chart and in a narrow one.
_LABEL_WIDTHS = (34, 18)


def _compute_label_height(labels: list[str]) -> int:
    """Return the height in pixels of the tallest of the wrapped `labels`."""
    return figure.LINE_HEIGHT * max((label.count("<br>") + 1 for label in labels), default=1)


def _build_row_axis(
    labels: list[str], title: str = "", padding: int = _AXIS_HEIGHT
) -> tuple[dict[str, Any], dict[str, int]]:
    """Return a y-axis with a row for each of `labels`, and the chart's responsive height."""
    rows = range(len(labels))
    texts = [[figure.wrap_and_escape(label, width) for label in labels] for width in _LABEL_WIDTHS]
    heights = [padding + len(rows) * (10 + _compute_label_height(wrapped)) for wrapped in texts]
    axis = figure.build_axis(title, tickvals=list(rows), ticktext=make_responsive(*texts))
    axis |= {"range": [len(rows) - 0.5, -0.5], "zeroline": False, "showgrid": False}
    return axis, make_responsive(*heights)


def _resolve_colours(colour: ColourSpec, values: list[float | None]) -> list[str]:
    if colour is None:
        return [get_sign_colour(value or 0) for value in values]
    return [colour] * len(values) if isinstance(colour, str) else list(colour)


def _build_bar_marker(colour: ColourSpec, values: list[float | None]) -> dict[str, Any]:
    colours = _resolve_colours(colour, values)
    return {"color": list(map(make_theme_colour, colours)), "line": {"width": 0}}


def plot_means(
    labels: ValueIterable,
    values: ValueIterable,
    low: ValueIterable,
    high: ValueIterable,
    *,
    axis_title: str,
    counts: ValueIterable | None = None,
    reference_value: float | None = None,
    colour: ColourSpec = None,
    anchors: Iterable[str | None] | None = None,
    formatter: Formatter = format_number,
) -> Chart:
    """Plot each of `values` as a dot on its interval from `low` to `high`, in a labelled row.

    `counts` are sample sizes to append to `labels`. `reference_value`, such as the overall mean,
    is drawn as a dotted line. With the default `colour`, the x-axis always includes zero.
    """
    labels, means, lows, highs = list(labels), *map(to_json_numbers, (values, low, high))
    names = shorten_labels(labels)
    if counts is not None:
        sample_sizes = zip(names, map(format_count, counts), strict=True)
        names = [f"{name} (n\xa0=\xa0{size})" for name, size in sample_sizes]
    colours = _resolve_colours(colour, means)
    # A Plotly line has one colour, so each colour gets a trace, with None between its intervals.
    intervals = [
        {
            "mode": "lines",
            "x": [*(lows[row], highs[row], None) for row in rows],
            "y": [*(row, row, None) for row in rows],
            "line": {"color": make_theme_colour(name, 0.6), "width": 3},
            "hoverinfo": "skip",
        }
        for name in dict.fromkeys(colours)
        if (rows := [row for row, row_colour in enumerate(colours) if row_colour == name])
    ]
    interval_texts = [
        None not in bounds and " to ".join(map(formatter, bounds))
        for bounds in zip(lows, highs, strict=True)
    ]
    hover_texts = map(
        figure.format_hover, labels, map(formatter, means), interval_texts, strict=True
    )
    markers = {
        "mode": "markers",
        "x": means,
        "y": list(range(len(means))),
        "marker": {"size": 10, "color": list(map(make_theme_colour, colours))},
        "hovertext": list(hover_texts),
        "customdata": [] if anchors is None else list(anchors),
    }
    dotted = {"color": make_theme_colour("muted"), "dash": "dot", "width": 1.5}
    (x,) = to_json_numbers([reference_value])
    line = {"type": "line", "x0": x, "x1": x, "y0": 0, "y1": 1, "yref": "paper", "line": dotted}
    shapes = [] if x is None else [line]
    range_mode = "tozero" if colour is None else "normal"
    x_axis = figure.build_axis(axis_title, showgrid=False, rangemode=range_mode, ticks="outside")
    x_axis |= {"tickcolor": make_theme_colour("neutral"), "nticks": make_responsive(9, 4)}
    y_axis, height = _build_row_axis(names)
    y_axis["showgrid"] = True
    traces = [*intervals, markers]
    return figure.build_chart(traces, height, xaxis=x_axis, yaxis=y_axis, shapes=shapes)


def plot_bars(
    labels: ValueIterable,
    values: ValueIterable,
    *,
    axis_title: str,
    colour: ColourSpec = None,
    anchors: Iterable[str | None] | None = None,
    formatter: Formatter = format_number,
) -> Chart:
    """Plot each of `values` as a horizontal bar from zero, in a row named by `labels`."""
    labels, lengths = list(labels), to_json_numbers(values)
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": lengths,
        "y": list(range(len(lengths))),
        "width": 0.68,
        "marker": _build_bar_marker(colour, lengths),
        "hovertext": list(map(figure.format_hover, labels, map(formatter, lengths), strict=True)),
        "customdata": [] if anchors is None else list(anchors),
    }
    x_axis = figure.build_axis(axis_title, nticks=make_responsive(9, 4))
    y_axis, height = _build_row_axis(shorten_labels(labels))
    return figure.build_chart([trace], height, xaxis=x_axis, yaxis=y_axis)


def plot_histogram(
    edges: ValueIterable,
    counts: ValueIterable,
    *,
    x_title: str,
    y_title: str,
    colour: ColourSpec = None,
) -> Chart:
    """Plot the `edges` and `counts` of `numpy.histogram`. `y_title` names what is counted."""
    bin_edges, heights = np.fromiter(edges, float), to_json_numbers(counts)
    centres = to_json_numbers((bin_edges[:-1] + bin_edges[1:]) / 2)
    bin_texts = map(" to ".join, pairwise(format_number(edge, 2) for edge in bin_edges))
    count_texts = [f"{y_title}: {format_count(height)}" for height in heights]
    trace = {
        "type": "bar",
        "x": centres,
        "y": heights,
        "width": to_json_numbers(0.9 * np.diff(bin_edges)),
        "marker": _build_bar_marker(colour, centres),
        "hovertext": list(map(figure.format_hover, bin_texts, count_texts, strict=True)),
    }
    x_axis, y_axis = figure.build_axis(x_title), figure.build_axis(y_title)
    return figure.build_chart([trace], 240, xaxis=x_axis, yaxis=y_axis)


def plot_heat_map(
    rows: ValueIterable,
    columns: ValueIterable,
    values: Any,
    *,
    colour_values: Any = None,
    is_diverging: bool = False,
    colour_limit: float | None = None,
    y_title: str = "",
    x_title: str = "",
    formatter: Formatter = format_number,
) -> Chart:
    """Plot a matrix. If too wide, it scrolls horizontally on screen and is scaled down in print.

    Args:
        rows: The row labels.
        columns: The column labels.
        values: The matrix of values that the cells show as text.
        colour_values: The matrix that sets the cells' colours. The default is `values`.
        is_diverging: Whether the colour scale starts at `-colour_limit` instead of zero.
        colour_limit: The end of the colour scale. The default is the largest absolute colour value.
        y_title: The title of the row axis.
        x_title: The title of the column axis.
        formatter: The function that formats each of `values`.
    """
    rows, columns = list(rows), list(columns)
    texts = [list(map(formatter, row)) for row in np.asarray(values).tolist()]
    colour_matrix = np.asarray(values if colour_values is None else colour_values, float)
    z_values = list(map(to_json_numbers, colour_matrix))
    colour_limit = colour_limit or max((abs(z) for row in z_values for z in row if z), default=1)
    stops = {0.0: "low", 0.5: "panel", 1.0: "high"} if is_diverging else {0.0: "panel", 1.0: "high"}
    trace = {
        "type": "heatmap",
        "z": z_values,
        "zmin": -colour_limit if is_diverging else 0,
        "zmax": colour_limit,
        "colorscale": [[position, make_theme_colour(name)] for position, name in stops.items()],
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
        "text": [[figure.wrap_and_escape(text, 20) for text in row] for row in texts],
        "texttemplate": "%{text}",
        "textfont": {"size": 11, "color": make_theme_colour("ink")},
        "hovertext": [
            [figure.format_hover(row, *cell) for cell in zip(columns, row_texts, strict=True)]
            for row, row_texts in zip(rows, texts, strict=True)
        ],
    }
    # Sizes are estimated in pixels, at 7 or 8 for a character.
    headings = [figure.wrap_and_escape(name, 24) for name in shorten_labels(columns)]
    heading_length = max(map(len, "<br>".join(headings).split("<br>")))
    headings_width = 8 * heading_length * len(columns)
    angles = make_responsive(*(-90 if headings_width > width else 0 for width in (440, 190)))
    x_axis = figure.build_axis(x_title, side="top", tickvals=list(range(len(columns))))
    x_axis |= {"ticktext": headings, "tickangle": angles, "showgrid": False, "zeroline": False}
    names = shorten_labels(rows)
    y_axis, heights = _build_row_axis(names, y_title, _AXIS_HEIGHT // (1 if x_title else 2))
    for size, angle in angles.items():
        heights[size] += 7 * heading_length if angle else 0
    text_length = max((len(text) for row in texts for text in row), default=0)
    cell_width = max(8 + 7 * text_length, 4 + _compute_label_height(headings))
    grid_width = 24 + 24 * bool(y_title) + cell_width * len(columns)
    name_length = max(map(len, names), default=0)
    min_widths = [grid_width + 7 * min(name_length, width) for width in _LABEL_WIDTHS]
    chart = figure.build_chart([trace], heights, xaxis=x_axis, yaxis=y_axis)
    return chart | {"leastWidth": make_responsive(*min_widths)}
