"""The first pass over the input: store each row's text, and collect its metadata in a table."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile
from typing import Any, NamedTuple

import pandas as pd

from spacy_affect.errors import InputError
from spacy_affect.files import columns
from spacy_affect.files.dates import parse_dates
from spacy_affect.files.rows import PART_SEPARATOR, RowBatch, TextParts, format_cell_value
from spacy_affect.report.config import ReportConfig
from spacy_affect.report.corpus import text_store
from spacy_affect.report.corpus.text_store import Fragment, TextStore
from spacy_affect.statistics.groups import NO_GROUP, normalize_label, parse_labels
from spacy_affect.text.links import extract_link_host, redact_link, redact_links
from spacy_affect.text.markup import replace_surrogates

type Labels = tuple[str, ...]
# A fragment, its location in the input, and whether it is a snippet.
type _FragmentRow = tuple[Fragment, str, bool]

_HTTP_URL_PATTERN = re.compile(r"https?://[^/?#\s]", re.IGNORECASE)
_PAGE_URL_PATTERN = re.compile(r"(?:https?://)?[^/?#\s]+\.[^/?#\s]+/?[/?][^/]", re.IGNORECASE)
_POSITION_COLUMNS = ("doc", "field", "sentence", "start", "end")
_KEYS_BY_ROLE = {"date": columns.DATE_KEYS, "link": columns.LINK_KEYS, "title": columns.TITLE_KEYS}


class _Metadata(NamedTuple):
    """A row's metadata. `groups` has labels for each --by. `is_selected` means it meets --where."""

    file: str
    outlet: Labels
    groups: tuple[Labels, ...]
    raw_date: str
    link: str
    is_selected: bool


@dataclass
class RowCollection:
    """The input rows, with those that share a `doc` joined into one.

    Attributes:
        text_store: The texts of `rows`.
        rows: The fields of `_Metadata`, and `date`, `location`, `snippet`, `title_length`, `text`
            (an index in `text_store`), `story` (a fingerprint that duplicates share) and `digest`
            (a hash that only exact duplicates share).
        input_row_count: The number of rows before joining.
        input_columns: The name of every input column, as an ordered set.
        text_columns: The columns that text was read from, as an ordered set.
        outlet_column: The first outlet column that was detected, if any.
        date_column: The first date column that was named or detected, if any.
    """

    text_store: TextStore
    rows: pd.DataFrame = field(default_factory=pd.DataFrame)
    input_row_count: int = 0
    input_columns: dict[str, None] = field(default_factory=dict)
    text_columns: dict[str, None] = field(default_factory=dict)
    outlet_column: str | None = None
    date_column: str | None = None


def _format_cell(value: Any) -> str:
    return replace_surrogates(format_cell_value(value))


def _parse_cell(value: Any, column: str | None) -> Labels:
    """Return the labels in `value`. A URL, or any label in a link `column`, becomes its host."""
    is_link_column = columns.normalize_name(column or "") in columns.LINK_KEYS
    labels = []
    for item in parse_labels(value):
        label = _format_cell(int(item) if isinstance(item, float) and item.is_integer() else item)
        is_link = _HTTP_URL_PATTERN.match(label) or (is_link_column and label != NO_GROUP)
        labels.append(extract_link_host(label) if is_link else redact_links(label))
    return tuple(labels)


def _list_filter_keys(value: Any, column: str) -> list[Any]:
    """Return the keys by which --where can match `value`: its labels, and its whole URLs."""
    links = [redact_links(_format_cell(item)) for item in parse_labels(value)]
    return list(map(normalize_label, [*_parse_cell(value, column), *links]))


def _parse_position(value: Any) -> float:
    """Return the non-negative integer in the cell `value`, or -1 if there is none."""
    return float(text) if re.fullmatch(r"\d+(\.0)?", text := format_cell_value(value)) else -1


def _match_column(names: Iterable[str], keys: Sequence[str]) -> str | None:
    return next(iter(columns.match_columns(names, keys)), None)


def _strip_common_directory(locations: pd.Series, files: Iterable[str]) -> pd.Series:
    """Remove the directory common to `files`, so that a shared page does not disclose the path."""
    levels = zip(*(file.split(os.sep)[:-1] for file in files), strict=False)  # noqa: PTH206
    common_levels = takewhile(lambda names: len(set(names)) == 1, levels)
    return locations.str.removeprefix("".join(names[0] + os.sep for names in common_levels))


def _check_positions(doc: str, rows: Sequence[_FragmentRow]) -> None:
    """Raise InputError if two `rows` of one `doc` hold different texts at one offset."""
    first_by_position: dict[tuple[str, float], Fragment] = {}
    for fragment, location, _ in rows:
        first = first_by_position.setdefault((fragment.field, fragment.start), fragment)
        # A subset is allowed, since `affect score` writes a long cell in the first row only.
        if min(fragment.sentence, fragment.start) >= 0 and set(fragment.parts) - set(first.parts):
            raise InputError(
                f"{location}: doc {doc} has two different texts at offset {fragment.start:.0f}, as "
                "after joining two scored tables. Make the column doc unique, or keep them as "
                "separate files."
            )


class _Collector:
    """A builder of a `RowCollection`."""

    def __init__(self, config: ReportConfig, store: TextStore) -> None:
        self._config = config
        self._result = RowCollection(store)
        self._records: list[dict[str, Any]] = []
        # The key is (metadata, doc, title).
        self._fragments: dict[tuple[_Metadata, str, str], list[_FragmentRow]] = defaultdict(list)
        self._filters: dict[str, set[Any]] = defaultdict(set)
        for column, value in config.where:
            # The URL of a page selects only that page, and the URL of a site selects all its pages.
            is_page = _PAGE_URL_PATTERN.match(value := value.strip())
            labels = (redact_links(value),) if is_page else _parse_cell(value, column)
            self._filters[column].update(map(normalize_label, labels))

    def add_batch(self, batch: RowBatch) -> None:
        """Add the rows of `batch`. Those that have a `doc` are buffered until `finish`."""
        self._result.input_row_count += len(batch.records)
        self._result.text_columns |= dict.fromkeys(batch.list_used_columns())
        roles_by_schema: dict[tuple[str, ...], dict[Any, str | None]] = {}
        for record, parts, location, is_snippet in zip(
            batch.records, batch.text_parts, batch.locations, batch.detect_snippets(), strict=True
        ):
            if (names := columns.list_columns(record)) not in roles_by_schema:
                roles_by_schema[names] = self._resolve_roles(names)
            roles = roles_by_schema[names]
            cells = {role: columns.get_value(record, name or "") for role, name in roles.items()}
            metadata = self._build_metadata(batch.source.name, cells, roles["outlet"])
            if doc := format_cell_value(cells["doc"]):
                position = (_parse_position(cells[name]) for name in ("sentence", "start", "end"))
                fragment = Fragment(*position, parts, format_cell_value(cells["field"]))  # type: ignore
                key = metadata, doc, format_cell_value(cells["title"])
                self._fragments[key].append((fragment, location, is_snippet))
            else:
                self._add_row(metadata, parts, location, is_snippet)

    def _resolve_roles(self, names: tuple[str, ...]) -> dict[Any, str | None]:
        """Map each role to one of the column `names`, and record the columns in the result.

        A role is a string such as "date", or ("option", NAME) for a NAME in --by or --where.
        """
        config, result = self._config, self._result
        roles: dict[Any, str | None] = {"outlet": columns.find_outlet_column(names)}
        roles |= {role: _match_column(names, keys) for role, keys in _KEYS_BY_ROLE.items()}
        if config.date:
            roles["date"] = columns.find_column(names, config.date)
        prefixed = columns.find_prefixed_columns(names)
        for role in _POSITION_COLUMNS:
            roles[role] = prefixed.get(role) or _match_column(names, [role])
        for name in (*config.by, *self._filters):
            roles["option", name] = columns.find_column(names, name)
        result.input_columns |= dict.fromkeys(names)
        result.outlet_column = result.outlet_column or roles["outlet"]
        result.date_column = result.date_column or roles["date"]
        return roles

    def _build_metadata(self, file: str, cells: Mapping, outlet_column: str | None) -> _Metadata:
        """Return the metadata of a row of `file`, whose `cells` are keyed by role."""
        is_selected = all(
            not values.isdisjoint(_list_filter_keys(cells["option", name], name))
            for name, values in self._filters.items()
        )
        outlet = _parse_cell(cells["outlet"], outlet_column)
        groups = tuple(_parse_cell(cells["option", name], name) for name in self._config.by)
        link = redact_link(_format_cell(cells["link"]).strip())
        raw_date = _format_cell(cells["date"]).strip()
        return _Metadata(file, outlet, groups, raw_date, link, is_selected)

    def _add_row(self, metadata: _Metadata, parts: TextParts, location: str, snippet: bool) -> None:
        text = PART_SEPARATOR.join(part for _, part in parts)
        has_title = bool(parts) and columns.normalize_name(parts[0][0]) in columns.TITLE_KEYS
        record = {
            "location": replace_surrogates(location),
            "snippet": snippet,
            "text": self._result.text_store.add(text),
            "title_length": len(parts[0][1]) if has_title else 0,
            "story": text_store.compute_fingerprint(text),
            "digest": text_store.compute_digest(text),
        }
        self._records.append(metadata._asdict() | record)

    def _check_columns(self) -> None:
        """Raise InputError if the input lacks a column that an option needs."""
        config, names = self._config, self._result.input_columns
        build_error = partial(columns.build_missing_column_error, "The input")
        date_names = [config.date] if config.date else []
        options = {"--by": config.by, "--where": self._filters, "--date": date_names}
        for option, requested_names in options.items():
            for name in requested_names:
                if columns.find_column(names, name) is None:
                    raise build_error(f"column {name!r}", names, option)
        if config.period and self._result.date_column is None:
            raise build_error("column of dates for --period", names, "--date")

    def finish(self) -> RowCollection:
        """Join the buffered fragments, parse the dates, and return the collection."""
        config, result = self._config, self._result
        for (metadata, doc, _), fragment_rows in self._fragments.items():
            _check_positions(doc, fragment_rows)
            fragments, locations, snippets = zip(*fragment_rows, strict=True)
            parts = text_store.join_fragments(fragments)
            self._add_row(metadata, parts, locations[0], any(snippets))
        if not self._records:
            raise InputError("The input has no rows to report on.")
        self._check_columns()
        result.rows = rows = pd.DataFrame(self._records)
        # Each file is parsed separately, since files can differ in the order of day and month.
        dates = [
            pd.Series(parse_dates(list(values), str(file), config.date_order), values.index, object)
            for file, values in rows.groupby("file")["raw_date"]
        ]
        rows["date"] = pd.to_datetime(pd.concat(dates), utc=True).dt.tz_localize(None)
        if (config.date or config.period) and rows["date"].isna().all():
            column = result.date_column
            raise InputError(f"The column {column!r} holds no dates. Name another with --date.")
        rows["location"] = _strip_common_directory(rows["location"], rows["file"].unique())
        return result


def collect_rows(
    batches: Iterable[RowBatch], config: ReportConfig, store: TextStore
) -> RowCollection:
    """Write the texts in `batches` to `store`, and return the rows' metadata.

    Raises:
        InputError: There are no rows, a column that `config` needs is missing or has no dates, a
            date is ambiguous, or rows that share a `doc` conflict.
    """
    collector = _Collector(config, store)
    for batch in batches:
        collector.add_batch(batch)
    return collector.finish()
