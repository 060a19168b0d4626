"""The layout that all charts share. A chart is a Plotly figure as JSON data, drawn in the browser.

A figure may contain two types of placeholder, which `templates/charts.js` resolves: a theme colour
(`make_theme_colour`) and a value that depends on the chart's width (`make_responsive`).
"""

import html
import math
import textwrap
from collections.abc import Iterable
from typing import Any

from spacy_affect.errors import escape_control_characters

Chart = dict[str, Any]

LINE_HEIGHT = 16  # in CSS pixels
_MAX_HOVER_LENGTH = 240
_FONT = {"family": "system-ui, Arial, sans-serif", "size": 12}


def make_theme_colour(colour: str, opacity: float = 1) -> dict[str, Any]:
    """Return a placeholder for `colour`, a name from `colours`, in the browser's current theme."""
    return {"themed": colour, "opacity": opacity}


def make_responsive(wide: Any, narrow: Any) -> dict[str, Any]:
    """Return a placeholder that is `narrow` in a chart under 560 pixels wide, or else `wide`."""
    return {"wide": wide, "narrow": narrow}


def wrap_and_escape(text: object, width: int) -> str:
    """Wrap `text` at `width` characters and escape it, since Plotly parses tags and entities."""
    lines = textwrap.wrap(escape_control_characters(str(text)), width)
    return "<br>".join(html.escape(line, quote=False) for line in lines)


def format_hover(*lines: object) -> str:
    """Return a tooltip of the `lines` that are not falsy, each truncated, wrapped and escaped."""
    return "<br>".join(wrap_and_escape(str(line)[:_MAX_HOVER_LENGTH], 40) for line in lines if line)


def to_json_numbers(values: Iterable[Any]) -> list[float | None]:
    """Round `values` to six significant digits. Missing and non-finite values become None."""
    return [
        float(f"{value:z.6g}") if value is not None and math.isfinite(value) else None
        for value in values
    ]


def build_axis(title: str = "", **overrides: Any) -> dict[str, Any]:
    """Return the Plotly layout of an axis with `title`. `overrides` are Plotly axis attributes."""
    text = make_responsive(wrap_and_escape(title, 60), wrap_and_escape(title, 30))
    font = {"size": 12, "color": make_theme_colour("muted")}
    return {
        "title": {"text": text, "font": font, "standoff": 8},
        "automargin": True,
        "fixedrange": True,
        "gridcolor": make_theme_colour("rule"),
        "zerolinecolor": make_theme_colour("neutral"),
        "tickangle": 0,
        "ticks": "",
        "exponentformat": "none",
        "separatethousands": True,
    } | overrides


def build_chart(traces: list[dict[str, Any]], height: Any, **layout: Any) -> Chart:
    """Return a figure of the non-empty `traces`. `layout` overrides the default Plotly layout.

    `height` is in CSS pixels, and may be a `make_responsive` placeholder.
    """
    default_layout = {
        "height": height,
        "margin": {"l": 8, "r": 14, "t": 8, "b": 8, "pad": 4},
        "font": _FONT | {"color": make_theme_colour("ink")},
        "paper_bgcolor": make_theme_colour("paper"),
        "plot_bgcolor": make_theme_colour("paper"),
        # With Plotly's default, a chart of one or two rows would lose the margin for its labels.
        "minreducedheight": 10,
        "hovermode": "closest",
        "hoverlabel": {
            "align": "left",
            "bgcolor": make_theme_colour("panel"),
            "bordercolor": make_theme_colour("neutral"),
            "font": {"color": make_theme_colour("ink")},
        },
        "dragmode": False,
        "showlegend": False,
    }
    data = [{"hoverinfo": "text"} | trace for trace in traces if trace.get("y") or trace.get("z")]
    return {"data": data, "layout": default_layout | layout}
