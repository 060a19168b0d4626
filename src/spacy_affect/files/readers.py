"""Resolve input paths to sources, and read a source of any supported format as records."""

import os
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

from spacy_affect.errors import InputError
from spacy_affect.files.formats import FORMATS_BY_SUFFIX, Reader, select_reader
from spacy_affect.files.parquet import parse_partition
from spacy_affect.files.records import RecordIterator
from spacy_affect.files.source import STANDARD_INPUT_NAME, InputOptions, Source

STANDARD_INPUT_PATH = "-"
# A missing zip member raises KeyError, and malformed XML raises SyntaxError.
_CORRUPTION_ERRORS = (EOFError, zlib.error, zipfile.BadZipFile, KeyError, SyntaxError)
# Hidden files, Office lock files, and the marker files of a Parquet data set.
_IGNORED_PREFIXES = (".", "~$", "_SUCCESS", "_metadata", "_common_metadata")


def read_records(source: Source, reader: Reader | None = None) -> RecordIterator:
    """Yield (location, record) pairs from `source`, using `reader` or else the detected format.

    Raises InputError if the file is corrupt or cannot be decoded.
    """
    try:
        yield from (reader or select_reader(source))(source)
    except UnicodeError as error:
        excerpt = getattr(error, "object", b"")[max(0, getattr(error, "start", 0) - 30) :][:40]
        raise InputError(
            f"{source.name} is not valid {source.encoding} near {excerpt!r}. Save it as UTF-8, "
            "or pass its encoding, as in --encoding cp1252."
        ) from None
    except _CORRUPTION_ERRORS as error:
        message = f"{source.name} is damaged or truncated. Save or copy it again."
        raise InputError(message) from error


def list_files(directory: Path) -> list[Path]:
    """Return the files at any depth under `directory`, sorted.

    Hidden files, lock files, data set markers and the attachments of saved web pages are excluded.
    """
    paths = []
    for parent, children, names in os.walk(directory):
        pages = {Path(name).stem for name in names if name.lower().endswith((".html", ".htm"))}
        attachments = {f"{page}_files" for page in pages}
        children[:] = [name for name in children if name[0] != "." and name not in attachments]
        paths += [Path(parent, name) for name in names if not name.startswith(_IGNORED_PREFIXES)]
    return sorted(filter(Path.is_file, paths))


def _has_supported_suffix(source: Source) -> bool:
    # Dumps such as RC_2026-01.zst have only a compression suffix.
    return source.suffix in FORMATS_BY_SUFFIX or (source.is_compressed and not source.suffix)


def _list_sources(
    directory: Path, notify: Callable[[str], None], options: InputOptions
) -> list[Source]:
    """Return a source for each supported file under `directory`, and report the other files."""
    sources = [
        Source(path, str(path), options, notify, parse_partition(path.relative_to(directory)))
        for path in list_files(directory)
    ]
    if not (supported := list(filter(_has_supported_suffix, sources))):
        suffixes = " ".join(FORMATS_BY_SUFFIX)
        raise InputError(f"Directory {directory} has no file with a supported suffix ({suffixes}).")
    if skipped := [source.path.name for source in sources if not _has_supported_suffix(source)]:
        notify(f"Left out {len(skipped)} of another kind in {directory}: {', '.join(skipped[:5])}")
    return supported


@contextmanager
def open_sources(
    inputs: Sequence[str | Path],
    notify: Callable[[str], None],
    options: InputOptions = InputOptions(),  # noqa: B008
) -> Iterator[list[Source]]:
    """Yield the sources for `inputs`: files, directories, pipes, or "-" for standard input.

    Each source gets `notify` and `options`. Pipes are copied to temporary files, because format
    detection reads a file more than once. Raises InputError if a path does not exist.
    """
    with tempfile.TemporaryDirectory() as temporary_directory:
        sources = []
        for index, name in enumerate(map(str, inputs)):
            path, is_stdin = Path(name), name == STANDARD_INPUT_PATH
            if not is_stdin and not path.exists():
                raise InputError(f"{name} does not exist. Check the path.")
            if not is_stdin and path.is_dir():
                sources += _list_sources(path, notify, options)
                continue
            if is_stdin or not path.is_file():
                opened = nullcontext(sys.stdin.buffer) if is_stdin else path.open("rb")
                path = Path(temporary_directory, str(index))
                with opened as pipe, path.open("wb") as file:
                    shutil.copyfileobj(pipe, file)
            sources.append(Source(path, STANDARD_INPUT_NAME if is_stdin else name, options, notify))
        yield sources
