"""Read records in batches, and assemble the text to score from each record's text columns."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import length_hint

from spacy_affect import batching
from spacy_affect.errors import InputError
from spacy_affect.files import articles, columns
from spacy_affect.files.cells import format_cell_value
from spacy_affect.files.documents import DocumentRecord, mark_sentence_breaks
from spacy_affect.files.formats import Reader
from spacy_affect.files.prose import find_prose_columns, find_unread_prose_columns
from spacy_affect.files.readers import read_records
from spacy_affect.files.records import HEADER_LOCATION, Record
from spacy_affect.files.source import NO_HEADER, Source
from spacy_affect.text.placeholders import is_placeholder

# A blank line ends a sentence, so a title and its body never share one.
PART_SEPARATOR = "\n\n"

# The (column, text) pairs that make up one row's text.
TextParts = list[tuple[str, str]]
ColumnNames = tuple[str, ...]
# One item for each of the lists in `RowBatch`, in field order.
_Row = tuple[str, Record, str, TextParts, ColumnNames]


@dataclass
class RowBatch:
    """Consecutive rows of one source. Each list has one item for each row.

    Attributes:
        source: The file that contains the rows.
        header: The column names, or () if the format has no header.
        texts: The text to score: the row's `text_parts`, joined by `PART_SEPARATOR`.
        records: The values of all columns.
        locations: The file and line, row or record number, for messages.
        text_parts: The (column, text) pairs that were used.
        text_columns: The columns that were selected, including blank and duplicate ones.
    """

    source: Source
    header: ColumnNames = ()
    texts: list[str] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)
    locations: list[str] = field(default_factory=list)
    text_parts: list[TextParts] = field(default_factory=list)
    text_columns: list[ColumnNames] = field(default_factory=list)

    def list_used_columns(self) -> list[str]:
        """Return the columns that contributed text to any row, in order of first use."""
        return list(dict.fromkeys(column for parts in self.text_parts for column, _ in parts))

    def detect_snippets(self) -> list[bool]:
        """Return, for each row, whether it contains only an excerpt of its article."""
        return list(map(articles.is_snippet, self.records, self.text_columns, strict=True))


def _estimate_size(row: _Row) -> int:
    """Return the text's length, plus a small amount for the memory that the other cells use."""
    text, record = row[:2]
    return len(text) + len(record) + sum(map(length_hint, record.values())) // 64


class _SourceReader:
    """The state of reading one source. In JSON, each record can have different columns."""

    def __init__(self, source: Source, reader: Reader | None) -> None:
        self._source, self._reader = source, reader
        self._requested = source.options.text_columns
        self._text_columns_cache: dict[ColumnNames, ColumnNames] = {}
        self._all_columns: dict[str, None] = {}
        self._reported_columns: set[str] = set()
        self._header: ColumnNames = ()
        self._has_text = False
        # Maps each requested path that no record has had yet to the sibling paths that did occur.
        self._unresolved_paths: dict[str, dict[str, None]] = {
            name: {} for name in self._requested if "." in name
        }

    def iter_batches(self, batch_characters: int) -> Iterator[RowBatch]:
        """Yield batches of about `batch_characters`. A header without rows yields an empty one."""
        batch = None
        limits = batch_characters, batching.BATCH_TEXTS
        for rows in batching.iter_batches(self._iter_rows(), _estimate_size, *limits):
            batch = RowBatch(self._source, self._header, *map(list, zip(*rows, strict=True)))
            # Without a header, a later record may still have a text column.
            if self._header:
                self._check_text_columns(batch)
            self._check_unread_prose(batch)
            yield batch
        if batch is None and self._header:
            yield (batch := RowBatch(self._source, self._header))
        if batch is not None:
            self._check_text_columns(batch)
            self._check_paths(batch)

    def _iter_rows(self) -> Iterator[_Row]:
        for location, record in read_records(self._source, self._reader):
            names = tuple(record) if self._requested else columns.list_columns(record)
            if (text_columns := self._text_columns_cache.get(names)) is None:
                text_columns = self._text_columns_cache[names] = self._select_text_columns(names)
            if location == HEADER_LOCATION:
                self._header = names
                continue
            if self._unresolved_paths:
                self._resolve_paths(record)
            parts = []
            for column in text_columns:
                part = record.get(column)
                if type(part) is not str or type(record) is DocumentRecord:
                    part = self._extract_text(record, column, location)
                if part and not part.isspace() and not is_placeholder(part):
                    parts.append((column, part))
            if len(parts) > 1 and not self._requested:
                parts = articles.deduplicate_text_parts(parts)
            text = PART_SEPARATOR.join([part for _, part in parts])
            batching.check_text_length(text, location)
            yield text, record, location, parts, text_columns

    def _select_text_columns(self, names: ColumnNames) -> ColumnNames:
        """Add `names` to the columns of this source, and return the text columns among them."""
        self._all_columns |= dict.fromkeys(names)
        if len(self._all_columns) > columns.MAX_COLUMNS:
            raise columns.build_column_limit_error(self._source.name)
        if self._requested:
            selected = columns.select_text_columns(names, self._requested)
        elif names == (columns.format_default_name(1),):
            selected = list(names)
        elif articles.INPUT_COLUMNS_KEY in names:
            selected = [name for name in articles.TEXT_FIELDS if name in names]
        else:
            selected = columns.select_text_columns(names, ())
        self._has_text |= len(selected) >= max(1, len(self._requested))
        return tuple(selected)

    def _extract_text(self, record: Record, column: str, location: str) -> str:
        """Return the text of a cell that is nested, is not a string, or contains a document."""
        value = columns.get_value(record, column)
        is_document = type(record) is DocumentRecord and self._reader is None
        if is_document and len(value) <= batching.MAX_CHARACTERS:
            return mark_sentence_breaks(value)
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            return PART_SEPARATOR.join(value)
        if not isinstance(value, dict | list):
            return format_cell_value(value)
        if self._requested:
            raise InputError(f"{location}: {column!r} is nested. Name a key in it: {column}.KEY.")
        self._report_unread([f"{column} (where it is nested)"])
        return ""

    def _resolve_paths(self, record: Record) -> None:
        """Remove the paths that `record` has from the unresolved ones, and collect siblings."""
        for path, siblings in list(self._unresolved_paths.items()):
            parent = path.partition(".")[0]
            if columns.find_column(record, path) or columns.get_value(record, path, ...) is not ...:
                del self._unresolved_paths[path]
            elif isinstance(record.get(parent), dict) and len(siblings) < columns.MAX_COLUMNS:
                siblings |= dict.fromkeys(f"{parent}.{key}" for key in record[parent])

    def _check_paths(self, batch: RowBatch) -> None:
        """Raise InputError if no record had one of the requested paths."""
        if batch.records and self._unresolved_paths:
            path, siblings = next(iter(self._unresolved_paths.items()))
            raise columns.build_missing_column_error(
                self._source.name, f"column {path!r}", siblings | self._all_columns, "--text-column"
            )

    def _check_text_columns(self, batch: RowBatch) -> None:
        """Raise InputError unless a record had all requested columns, or else any text column."""
        if self._has_text:
            return
        names, requested = list(self._all_columns), self._requested
        absent = [name for name in requested if not columns.select_text_columns(names, [name])]
        description = f"column {absent[0]!r}" if absent else "text column"
        hint = "--text-column"
        if lengths := find_prose_columns(batch.records):
            hint += f" (the longest prose is in {max(lengths, key=lengths.__getitem__)[:40]!r})"
        if self._header and self._source.options.header != NO_HEADER:
            hint += "; if that is not its header, pass --header ROW, --no-header or --delimiter"
        raise columns.build_missing_column_error(self._source.name, description, names, hint)

    def _check_unread_prose(self, batch: RowBatch) -> None:
        if self._has_text and not self._requested:
            groups = defaultdict(list)
            for text_columns, record in zip(batch.text_columns, batch.records, strict=True):
                groups[text_columns].append(record)
            for text_columns, records in groups.items():
                self._report_unread(find_unread_prose_columns(self._source, records, text_columns))

    def _report_unread(self, names: Sequence[str]) -> None:
        """Report those of the column `names` that have not been reported yet."""
        if new_names := [name for name in names if name not in self._reported_columns]:
            self._reported_columns.update(new_names)
            name_list = ", ".join(name[:40] for name in new_names[:10])
            message = f"did not read the prose in {name_list}. See --text-column."
            self._source.notify(f"{self._source.name}: {message}")


def read_rows(
    sources: Sequence[Source],
    *,
    reader: Reader | None = None,
    batch_characters: int = batching.BATCH_CHARACTERS,
) -> Iterator[RowBatch]:
    """Yield every record of `sources` in order, in batches of about `batch_characters`.

    `reader` overrides format detection. Raises InputError if a source is malformed, or if its text
    columns are missing or ambiguous.
    """
    for source in sources:
        yield from _SourceReader(source, reader).iter_batches(batch_characters)
