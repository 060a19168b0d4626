"""Export a page: validate its output path, and serialize its tables as CSV."""

import base64
import codecs
import io
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from spacy_affect.errors import InputError
from spacy_affect.files.atomic import write_atomically
from spacy_affect.files.outputs import check_output_path
from spacy_affect.files.source import Source
from spacy_affect.files.writers import write_csv


def prepare_page_output(output: Path, sources: Sequence[Source]) -> AbstractContextManager[Path]:
    """Return a context manager that yields a temporary path, and moves it to `output` on success.

    Raises InputError at once, before any page is built, if `output` is one of `sources` or does
    not end in .html or .htm.
    """
    check_output_path(output, sources)
    if output.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"Output path {output} is not an HTML file name. End it with .html.")
    return write_atomically(output)


def to_column_lists(table: Any) -> dict[str, list[Any]]:
    """Return the columns of `table`, a DataFrame or mapping, as lists. A Series' NaN is None."""
    columns = {}
    for name, values in table.items():
        if hasattr(values, "notna"):
            values = values.astype(object).where(values.notna(), None)
        columns[str(name)] = values.tolist() if hasattr(values, "tolist") else list(values)
    return columns


def to_csv_bytes(table: Any) -> bytes:
    """Return `table`, a DataFrame or mapping, as CSV for Excel: a UTF-8 BOM, formulas escaped."""
    columns = to_column_lists(table)
    stream = io.BytesIO()
    write_csv(stream, dict.fromkeys(columns), [list(columns.values())])
    return codecs.BOM_UTF8 + stream.getvalue().removeprefix(codecs.BOM_UTF8)


def to_data_uri(data: bytes, media_type: str) -> str:
    """Return `data` as a base64 `data:` URI of `media_type`."""
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"
