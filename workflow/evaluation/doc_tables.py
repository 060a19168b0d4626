"""Format results as Markdown tables, and write them between markers in the docs."""

import re
from pathlib import Path

import pandas as pd

from spacy_affect.errors import InputError


def format_markdown_table(table: pd.DataFrame) -> str:
    """Return `table` as Markdown, with floats to three decimals and missing values blank."""
    cells = table.map(lambda cell: f"{cell:.3f}" if isinstance(cell, float) else str(cell))
    return str(cells.mask(table.isna(), "").to_markdown(index=False, disable_numparse=True))


def write_table(page_path: Path, name: str, table: pd.DataFrame) -> None:
    """Write `table` between `<!-- table: NAME -->` and the next `<!-- end -->` in `page_path`.

    Raises InputError if the page lacks those markers.
    """
    start_marker = f"<!-- table: {name} -->"
    pattern = re.compile(rf"(?<={re.escape(start_marker)}\n).*?(?=<!-- end -->)", re.DOTALL)
    text, match_count = pattern.subn(
        lambda _: format_markdown_table(table) + "\n", page_path.read_text(encoding="utf-8"), 1
    )
    if not match_count:
        raise InputError(f"{page_path} has no marker {start_marker} followed by <!-- end -->.")
    page_path.write_text(text, encoding="utf-8")
