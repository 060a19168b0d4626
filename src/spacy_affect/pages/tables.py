"""Convert a table to the formatted cells that the `table` macro renders."""

import math
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

from spacy_affect.pages import formatting
from spacy_affect.pages.export import to_column_lists, to_csv_bytes, to_data_uri

# A column with a longer value gets the CSS class "prose", which has a minimum width.
_MAX_SHORT_TEXT_LENGTH = 60


class Cell(NamedTuple):
    """A cell's text and link. `sort_key` is None unless the cell is a number."""

    text: str
    sort_key: float | None
    url: str | None


class Column(NamedTuple):
    """A visible column. `css_class` is "number", "text" or "prose"."""

    heading: str
    css_class: str
    cells: list[Cell]


class TableView(NamedTuple):
    """The visible part of a table, and the complete table as a CSV `data:` URI."""

    columns: list[Column]
    visible_row_count: int
    total_row_count: int
    csv_uri: str


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _build_cell(value: Any, formatter: Callable[[Any], str] | None, url: str | None) -> Cell:
    if value is None or (_is_number(value) and not math.isfinite(value)):
        return Cell(formatting.MISSING_PLACEHOLDER, None, None)
    if _is_number(value):
        return Cell((formatter or formatting.format_number)(value), float(f"{value:z.12g}"), url)
    if isinstance(value, bool):
        value = "yes" if value else "no"
    # str() would turn the `Markup` that a macro returns into text, which is then escaped.
    text = formatter(value) if formatter else value if isinstance(value, str) else str(value)
    return Cell(text, None, url)


def _infer_css_class(values: list[Any]) -> str:
    if all(value is None or _is_number(value) for value in values):
        return "number"
    return "prose" if any(len(str(value)) > _MAX_SHORT_TEXT_LENGTH for value in values) else "text"


def build_table_view(
    table: Any,
    *,
    visible_columns: Sequence[str] | Mapping[str, str] | None = None,
    formats: Mapping[str, str | Callable[[Any], str]] | None = None,
    links: Mapping[str, str] | None = None,
    anchors: Mapping[str, str] | None = None,
    max_rows: int = 200,
) -> TableView:
    """Format `table` for a page. The CSV also has the rows and columns that are not visible.

    Args:
        table: A DataFrame, or a mapping from column names to values.
        visible_columns: The columns to show, or a mapping from them to their headings. The
            default is all of them.
        formats: For each column name, a function or a key of `formatting.FORMATTERS`.
        links: For each column name, the column with the URLs that its cells link to.
        anchors: For each column name, the column with the ids of the page elements that its cells
            link to. Columns of ids are neither shown nor exported.
        max_rows: The maximum number of rows to show.
    """
    formats, links, anchors = formats or {}, links or {}, anchors or {}
    data = to_column_lists(table)
    exported = {name: values for name, values in data.items() if name not in anchors.values()}
    if not isinstance(visible_columns, Mapping):
        visible_columns = {name: name.replace("_", " ") for name in visible_columns or exported}
    columns = []
    for name, heading in visible_columns.items():
        values = data[name][:max_rows]
        urls: list[str | None] = [None] * len(values)
        if name in links:
            urls = list(map(formatting.parse_http_url, data[links[name]][:max_rows]))
        elif name in anchors:
            urls = [f"#{anchor}" if anchor else None for anchor in data[anchors[name]][:max_rows]]
        formatter = formats.get(name)
        formatter = formatting.FORMATTERS[formatter] if isinstance(formatter, str) else formatter
        cells = [
            _build_cell(value, formatter, url) for value, url in zip(values, urls, strict=True)
        ]
        columns.append(Column(heading, _infer_css_class(values), cells))
    row_count = max(map(len, data.values()), default=0)
    csv_uri = to_data_uri(to_csv_bytes(exported), "text/csv;charset=utf-8")
    return TableView(columns, min(row_count, max_rows), row_count, csv_uri)
