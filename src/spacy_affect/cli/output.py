"""Print tables to a terminal, and select the writer for a command's output."""

import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import IO, Any

import click
lazy from rich.console import Console
lazy from rich.table import Table
lazy from rich.text import Text

from spacy_affect.errors import escape_control_characters
from spacy_affect.files.cells import format_cell_value
from spacy_affect.files.columns import COLLISION_PREFIX, select_text_columns
from spacy_affect.files.writers import ColumnBatch, Writer, iter_rows, select_writer, write_csv

_MAX_PREVIEW_ROWS = 200
_PIPE_WIDTH = 160
_PREVIEW_COLUMNS = (
    *("status", "target", "tone", "valence", "valence_label", "top_emotion"),
    *("affects", "contribution", "predicted", "evidence"),
)


def _format_cell(value: Any) -> str:
    if isinstance(value, float) and not math.isnan(value):
        return f"{value:.3f}"
    return " ".join(format_cell_value(value)[:300].split())


def print_table(names: Sequence[str], rows: Iterable[Sequence[Any]], caption: str = "") -> None:
    """Print `rows` under the column `names`, one line each, followed by `caption`."""
    table = Table(box=None, caption=caption or None, caption_justify="left", pad_edge=False)
    formatted_rows = [list(map(_format_cell, row)) for row in rows]
    for index, name in enumerate(names):
        is_narrow = all(len(row[index]) <= 20 for row in formatted_rows)
        header = Text(escape_control_characters(name))
        table.add_column(header, no_wrap=is_narrow, overflow="ellipsis")
    for row in formatted_rows:
        table.add_row(*(Text(escape_control_characters(cell), no_wrap=True) for cell in row))
    Console(width=None if sys.stdout.isatty() else _PIPE_WIDTH).print(table)


def print_dataframe(title: str, frame: Any) -> None:
    """Print `title` in bold, and then the pandas DataFrame `frame` without its index."""
    click.secho(f"\n{title}", bold=True)
    print_table(list(map(str, frame)), frame.to_dict("split")["data"])


def _print_preview(
    stream: IO[bytes], types: Mapping[str, Any], batches: Iterable[ColumnBatch]
) -> None:
    """Print the text and main scores of the first rows. This is a `Writer` for a terminal."""
    names = list(types)
    # Score columns come last, from `status` on. One that collides with an input has a prefix.
    base_names = [name.replace(COLLISION_PREFIX, "") for name in names]
    status_index = max(index for index, name in enumerate(base_names) if name == "status")
    score_indices = {name: index for index, name in enumerate(base_names) if index >= status_index}
    text_columns = select_text_columns(names, ()) or names
    indices = [score_indices.get("text", names.index(text_columns[0]))]
    for name, index in score_indices.items():
        if name in _PREVIEW_COLUMNS or name.startswith("tone_"):
            indices.append(index)
    rows = list(islice(iter_rows(batches), _MAX_PREVIEW_ROWS + 1))
    truncation_note = f"The first {_MAX_PREVIEW_ROWS} rows. " * (len(rows) > _MAX_PREVIEW_ROWS)
    caption = f"{truncation_note}Add -o FILE for every row and column."
    preview_rows = ([row[index] for index in indices] for row in rows[:_MAX_PREVIEW_ROWS])
    print_table([names[index] for index in indices], preview_rows, caption)


def select_output_writer(output: Path | None) -> Writer:
    """Return the writer for the suffix of `output`.

    If `output` is None, that is a table for a terminal, and CSV for a pipe.
    """
    if output is not None:
        return select_writer(output)
    return _print_preview if sys.stdout.isatty() else write_csv
