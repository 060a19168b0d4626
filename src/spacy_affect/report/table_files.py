"""Saving a report's tables as CSV without overwriting files that the user created or edited."""

import hashlib
import json
from codecs import BOM_UTF8
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from spacy_affect.errors import InputError
from spacy_affect.files.atomic import write_atomically
from spacy_affect.files.outputs import check_output_path
from spacy_affect.files.source import Source
from spacy_affect.pages.export import to_csv_bytes
from spacy_affect.report.analysis.tables import TABLE_NAMES

# A hidden file with the SHA-256 of each table that a report wrote in its directory.
MANIFEST_FILE = ".affect-tables.json"
FORMAT_VERSION = 1


def _compute_checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _read_manifest(directory: Path) -> dict[str, str]:
    """Return the checksums by file name, or none if the manifest is missing or invalid."""
    try:
        manifest = json.loads((directory / MANIFEST_FILE).read_bytes())
        return dict(manifest["sha256"]) if manifest["version"] == FORMAT_VERSION else {}
    except OSError, ValueError, LookupError, TypeError:
        return {}


def _check_replaceable(path: Path, checksums: Mapping[str, str], header: bytes) -> None:
    """Raise InputError unless `path` is absent or is a report's table.

    A table matches its entry in `checksums` or, if it has none, starts with `header`.
    """
    if not path.exists():
        return
    data, checksum = path.read_bytes(), checksums.get(path.name)
    if not (_compute_checksum(data) == checksum if checksum else data.startswith(header)):
        raise InputError(
            f"{path} was edited or is not a report's table, and would be overwritten. Move it, or "
            "name another directory with --tables."
        )


def check_table_directory(directory: Path, input_sources: Sequence[Source]) -> None:
    """Create `directory`, and check it before any scoring is done.

    Raises InputError if a table would overwrite one of `input_sources` or a file of the user's.
    """
    directory.mkdir(parents=True, exist_ok=True)
    checksums = _read_manifest(directory)
    for name in TABLE_NAMES:
        check_output_path(directory / f"{name}.csv", input_sources)
        _check_replaceable(directory / f"{name}.csv", checksums, BOM_UTF8)


def write_tables(tables: Mapping[str, pd.DataFrame], directory: Path) -> list[str]:
    """Write `tables` as CSV files in `directory`, and return notes for the user.

    Raises InputError, before writing any file, if a table would overwrite a file of the user's.
    """
    contents = {directory / f"{name}.csv": to_csv_bytes(table) for name, table in tables.items()}
    checksums = _read_manifest(directory)
    for path, data in contents.items():
        _check_replaceable(path, checksums, data[: data.find(b"\n") + 1])
    try:
        for path, data in contents.items():
            with write_atomically(path) as temporary_path:
                temporary_path.write_bytes(data)
            checksums[path.name] = _compute_checksum(data)
    finally:
        with write_atomically(directory / MANIFEST_FILE) as temporary_path:
            temporary_path.write_text(json.dumps({"version": FORMAT_VERSION, "sha256": checksums}))
    other_paths = [directory / f"{name}.csv" for name in TABLE_NAMES if name not in tables]
    stale_notes = [f"{path} is not from this report." for path in other_paths if path.exists()]
    return [f"Wrote {len(tables)} tables in {directory}.", *stale_notes]
