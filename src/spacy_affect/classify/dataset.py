"""The labelled dataset, and the functions that read one from a user's files."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Protocol

import numpy as np

from spacy_affect.affects import BoolArray, IntArray
from spacy_affect.classify.label_columns import find_label_columns, parse_indicator_columns
from spacy_affect.classify.label_parsing import compute_label_key, parse_label_cells
from spacy_affect.errors import InputError
from spacy_affect.files.columns import normalize_name, select_text_columns
from spacy_affect.files.documents import read_lines
from spacy_affect.files.readers import read_records
from spacy_affect.files.records import Record
from spacy_affect.files.rows import RowBatch, read_rows
from spacy_affect.files.source import Source

_MAX_LISTED_LABELS = 10
_LABELLED_LINE_PATTERN = re.compile(r".*;\s*-?\w[\w.-]{0,29}(?<!\.)(?:, ?\w[\w-]{0,29})*\s*")


class LabelSet(Protocol):
    """The labels and task type, which both `Classifier` and `LabelledDataset` have."""

    @property
    def labels(self) -> list[str]:
        """The label names, in column order."""

    @property
    def multilabel(self) -> bool:
        """Whether a row may have any number of labels instead of exactly one."""


@dataclass(frozen=True)
class LabelledDataset:
    """Texts and their labels. `targets` has a row for each text and a column for each label."""

    texts: list[str]
    labels: list[str]
    targets: BoolArray
    multilabel: bool

    def select_rows(self, rows: IntArray) -> LabelledDataset:
        """Return the subset at the indices `rows`, with the same label columns."""
        return replace(self, texts=[self.texts[row] for row in rows], targets=self.targets[rows])

    @classmethod
    def from_label_lists(
        cls, texts: list[str], label_lists: Sequence[Sequence[str]], multilabel: bool
    ) -> LabelledDataset:
        """Build a dataset from `label_lists`, which has the labels of each of `texts`.

        Labels with the same `compute_label_key` are merged under their most frequent spelling.
        """
        counts = Counter(*labels for labels in label_lists)
        spellings = {compute_label_key(label): label for label, _ in reversed(counts.most_common())}
        indices = {key: index for index, key in enumerate(sorted(spellings))}
        targets = np.zeros((len(texts), len(indices)), dtype=bool)
        for row, labels in enumerate(label_lists):
            targets[row, [indices[compute_label_key(label)] for label in labels]] = True
        return cls(texts, [spellings[key] for key in indices], targets, multilabel)

    def describe_task(self) -> str:
        """Return a phrase that states the task type and the most frequent labels with counts."""
        counts = self.targets.sum(axis=0)
        order = np.argsort(-counts, kind="stable")
        items = [f"{self.labels[index][:40]!r} ({counts[index]:,})" for index in order]
        if (omitted_count := len(items) - _MAX_LISTED_LABELS) > 0:
            items[_MAX_LISTED_LABELS:] = [f"and {omitted_count:,} more"]
        if not self.multilabel:
            return f"one label a row, out of {', '.join(items)}"
        sizes = self.targets.sum(axis=1)
        return (
            f"several labels a row ({(sizes > 1).sum():,} of {len(sizes):,} rows have more "
            f"than one, and {(sizes == 0).sum():,} none), out of {', '.join(items)}"
        )

    def align_labels(self, label_set: LabelSet, location: str) -> LabelledDataset:
        """Return the same rows with the label columns and task type of `label_set`.

        Raises InputError, naming `location`, if a row has a label that `label_set` lacks, or does
        not have exactly one label where `label_set` is single-label.
        """
        labels, multilabel = label_set.labels, label_set.multilabel
        indices = {compute_label_key(label): index for index, label in enumerate(labels)}
        if unknown := [label for label in self.labels if compute_label_key(label) not in indices]:
            raise InputError(
                f"{location} has the label {unknown[0]!r}, which the classifier was not trained "
                f"on. Expected one of: {', '.join(labels)}."
            )
        if not multilabel and (self.targets.sum(axis=1) != 1).any():
            raise InputError(f"{location} has multi-label rows; the classifier is single-label.")
        targets = np.zeros((len(self.texts), len(labels)), dtype=bool)
        targets[:, [indices[compute_label_key(label)] for label in self.labels]] = self.targets
        return LabelledDataset(self.texts, list(labels), targets, multilabel)


def _read_labelled_lines(source: Source) -> Iterator[tuple[str, Record]]:
    """Yield (location, record) for each `text;label` line of `source`, except a header."""
    for location, record in read_lines(source):
        text, separator, label = record["text"].rpartition(";")
        if not separator:
            raise InputError(f"{location} has no ';'. Expected text;label, as on the other lines.")
        if (normalize_name(text), normalize_name(label)) != ("text", "label"):
            yield location, {"text": text, "label": label.strip()}


def _has_labelled_lines(source: Source) -> bool:
    """Return whether the first lines of `source` are `text;label` pairs instead of a table."""
    options = source.options
    if source.suffix not in (".txt", ".csv", "") or options.delimiter or options.header is not None:
        return False
    try:
        lines = [record["text"] for _, record in islice(read_records(source, read_lines), 30)]
    except InputError:
        return False
    match_count = sum(bool(_LABELLED_LINE_PATTERN.fullmatch(line)) for line in lines)
    # In a table of three or more columns, the last one is not necessarily the label.
    if match_count <= 0.8 * len(lines) or all(line.count(";") > 1 for line in lines):
        return False
    if source.suffix == ".txt" and lines[0].count(";") == 1:
        return True
    # A header that names a text column marks an ordinary table.
    return not any(select_text_columns(line.split(";"), options.text_columns) for line in lines[:5])


def read_classifier_rows(sources: Sequence[Source]) -> Iterator[RowBatch]:
    """Yield the rows of `sources` as `read_rows` does, and also accept `text;label` lines."""
    for source in sources:
        reader = _read_labelled_lines if _has_labelled_lines(source) else None
        yield from read_rows([source], reader=reader)


def read_labelled_dataset(
    sources: Sequence[Source],
    notify: Callable[[str], None],
    label_columns: Sequence[str] = (),
    separator: str | None = None,
    label_set: LabelSet | None = None,
) -> LabelledDataset:
    """Read the rows of `sources` that have a text and a label.

    Args:
        sources: The input files.
        notify: Receives notes on the columns used, the task type and the dropped rows.
        label_columns: The values of `--label-column`. If empty, the columns are inferred.
        separator: The value of `--label-separator`. If None, it is inferred.
        label_set: The labels and task type to conform to, such as a trained classifier's.

    Raises:
        InputError: If no row is usable, or the labels are missing, ambiguous or malformed.
    """
    batches = list(read_classifier_rows(sources))
    records = [*batch.records for batch in batches]
    location = ", ".join(source.name for source in sources[:3])
    if not records:
        raise InputError(f"{location} has no rows.")
    if len(records) == 1 and set(records[0]) == {"file", "text"}:
        raise InputError(
            f"{location} was read as one text without labels. If it is a table, pass --delimiter, "
            "and --no-header if it has no header."
        )
    header = dict.fromkeys(*record for record in records)
    table = {name: [record.get(name) for record in records] for name in header}
    known_labels = label_set.labels if label_set else ()
    label_columns = find_label_columns(table, label_columns, location, known_labels)
    text_columns = dict.fromkeys(*batch.list_used_columns() for batch in batches)
    if overlap := [name for name in label_columns if name in text_columns]:
        raise InputError(
            f"{location}: column {overlap[0]!r} would be read as both text and label. "
            "Select the text with --text-column."
        )
    if len(label_columns) == 1:
        column_location = f"{location}, column {label_columns[0]!r}"
        parsed = parse_label_cells(
            table[label_columns[0]], column_location, separator, known_labels
        )
    else:
        indicators = {name: table[name] for name in label_columns}
        parsed = parse_indicator_columns(indicators, [*batch.locations for batch in batches])

    pairs = zip((*batch.texts for batch in batches), parsed, strict=True)
    rows = [(text, labels) for text, labels in pairs if text.strip() and labels is not None]
    sizes = {len(set(map(compute_label_key, labels))) for _, labels in rows}
    is_multilabel = max(sizes, default=0) > 1 or (len(label_columns) > 1 and 0 in sizes)
    is_multilabel = label_set.multilabel if label_set else is_multilabel
    rows = [(text, labels) for text, labels in rows if labels or is_multilabel]
    if not rows:
        raise InputError(f"{location} has no row with both a text and a label.")
    texts, label_lists = zip(*rows, strict=True)
    dataset = LabelledDataset.from_label_lists(list(texts), label_lists, is_multilabel)
    if label_set:
        dataset = dataset.align_labels(label_set, location)

    notify(
        f"{location}: text from {', '.join(map(repr, text_columns))}; "
        f"labels from {', '.join(map(repr, label_columns))}. Task: {dataset.describe_task()}."
    )
    if count := len(records) - len(rows):
        notify(f"Left out {count:,} of its {len(records):,} rows, which lack a text or a label.")
    return dataset
