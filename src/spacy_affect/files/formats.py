"""The registry of input formats, and format detection.

To add a format, write a module with a `Reader` function, and add it to `FORMATS`.
"""

import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass

from spacy_affect.errors import InputError
from spacy_affect.files import captions, documents, excel, feeds, html_files, parquet, rtf
from spacy_affect.files.delimited import is_delimited_table, read_csv
from spacy_affect.files.json_files import read_json, read_json_lines
from spacy_affect.files.records import RecordIterator
from spacy_affect.files.source import WIDE_BYTE_ORDER_MARKS, Source
from spacy_affect.files.word_files import read_word

type Reader = Callable[[Source], RecordIterator]

_SAMPLE_BYTES = 4096
_ZIP_SIGNATURE = b"PK\x03\x04"
# Zip archives that match no format, PDF, .doc and .xls, and PNG.
_UNSUPPORTED_SIGNATURES = (_ZIP_SIGNATURE, b"%PDF", b"\xd0\xcf\x11\xe0", b"\x89PNG")
_CONTROL_BYTE_PATTERN = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")


@dataclass(frozen=True)
class FileFormat:
    """A reader, and the rules that select it.

    Attributes:
        reader: The function that reads the format.
        suffixes: The format's file name suffixes.
        signature: A pattern for the first bytes. A match overrides the suffix.
        zip_member: A pattern for a member name in a zip archive. A match overrides the suffix.
        content_pattern: A pattern for the start of the text, used if the suffix is unknown or .txt.
        is_markup: Whether the content declares its encoding. If so, the suffix alone selects the
            reader, and --lines does not apply.
    """

    reader: Reader
    suffixes: tuple[str, ...]
    signature: bytes | None = None
    zip_member: str | None = None
    content_pattern: str | None = None
    is_markup: bool = False


FORMATS = (
    FileFormat(read_csv, (".csv", ".tsv", ".tab")),
    FileFormat(read_word, (".docx",), zip_member=r"word/[^/]+\.xml"),
    FileFormat(excel.read_xlsx, (".xlsx", ".xlsm"), zip_member=r"xl/.+\.xml"),
    FileFormat(
        read_json_lines, (".jsonl", ".ndjson"), content_pattern=r'\s*+\{\s*".*(\}\s*\n\s*\{)'
    ),
    FileFormat(
        read_json,
        (".json",),
        content_pattern=r'\s*+(\{\s*"[^"\n]*"\s*:|\[\s*(\{|"[^\n]*"\s*(,|\]\s*$)|\]\s*$))',
    ),
    FileFormat(parquet.read_parquet, (".parquet", ".pq"), signature=parquet.MAGIC_BYTES),
    FileFormat(rtf.read_rtf, (".rtf",), signature=rb"\s*+\{\\rtf"),
    FileFormat(
        html_files.read_html,
        (".html", ".htm", ".xhtml"),
        content_pattern=r"(?i)\s*+(<\?xml.*?>|<!--.*?-->|\s)*+<(!doctype )?html",
        is_markup=True,
    ),
    FileFormat(
        feeds.read_feed,
        (".rss", ".atom", ".xml"),
        content_pattern=r"\s*+<(\?xml|rss|feed|rdf)",
        is_markup=True,
    ),
    FileFormat(
        captions.read_captions,
        (".vtt", ".srt"),
        content_pattern=r"\s*+(WEBVTT\b|\d+\s*\n\d+:\d\d:\d\d,\d+ +--> )",
    ),
    FileFormat(documents.read_text_or_export, (".txt",)),
)
FORMATS_BY_SUFFIX = {suffix: entry for entry in FORMATS for suffix in entry.suffixes}


def _build_format_error(source: Source) -> InputError:
    return InputError(
        f"{source.name} is not in a format that can be read. Save it as UTF-8 CSV or text, or as "
        ".xlsx or .docx. For UTF-16 without a byte-order mark, pass --encoding."
    )


def _match_binary_format(source: Source) -> FileFormat | None:
    """Return the format that the first bytes match, or None for text. Reject other binary data."""
    with source.open_binary() as stream:
        sample = stream.read(_SAMPLE_BYTES)
        members = zipfile.ZipFile(stream).namelist() if sample.startswith(_ZIP_SIGNATURE) else []
    for entry in FORMATS:
        if entry.signature and re.match(entry.signature, sample):
            return entry
        if entry.zip_member and any(re.fullmatch(entry.zip_member, name) for name in members):
            return entry
    # UTF-16 and UTF-32 contain control bytes, so they are tested after decoding.
    if source.options.encoding or sample.startswith(WIDE_BYTE_ORDER_MARKS):
        sample = source.read_sample().encode(errors="replace")
    # Control bytes are about 10% of compressed data. In text they are rare, and NULs are rarer.
    max_count, control_count = len(sample) // 20, len(_CONTROL_BYTE_PATTERN.findall(sample))
    is_binary = sample.count(0) > max_count + 1 or control_count > max_count + 20
    if is_binary or sample.startswith(_UNSUPPORTED_SIGNATURES):
        raise _build_format_error(source)
    return None


def _match_text_format(sample: str) -> FileFormat | None:
    for entry in FORMATS:
        if entry.content_pattern and re.match(entry.content_pattern, sample):
            return entry
    return None


def _select_text_reader(source: Source) -> Reader:
    """Return the reader that the options, the suffix or the content of a text file select."""
    options, sample = source.options, source.read_sample()
    is_txt_file = source.suffix == ".txt"
    suffix_format = None if is_txt_file else FORMATS_BY_SUFFIX.get(source.suffix)
    file_format = suffix_format or _match_text_format(sample)
    if options.lines and not (file_format and file_format.reader is captions.read_captions):
        return documents.read_lines
    if suffix_format:
        # The file has already failed to match any signature.
        if suffix_format.signature:
            raise _build_format_error(source)
        is_array = suffix_format.reader is read_json_lines and re.match(r"\s*\[\s*\{", sample)
        return read_json if is_array else suffix_format.reader
    if options.delimiter or options.header is not None:
        return read_csv
    if options.single_text and (is_txt_file or not file_format):
        return documents.read_single_text
    if file_format:
        return file_format.reader
    return read_csv if is_delimited_table(source) else documents.read_text_or_export


def select_reader(source: Source) -> Reader:
    """Return the reader for `source`, by its signature, or else its suffix, or else its content.

    Raises InputError if the format is unsupported.
    """
    suffix_format = FORMATS_BY_SUFFIX.get(source.suffix)
    if suffix_format and suffix_format.is_markup:
        return suffix_format.reader
    binary_format = _match_binary_format(source)
    return binary_format.reader if binary_format else _select_text_reader(source)
