"""Apply a function to batches of input rows, and write its results in order and atomically.

`run_job` is generic. `score_files` runs it with the function behind `affect score`.
"""

import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from threadpoolctl import threadpool_limits

from spacy_affect.analyzer import Analyzer, detect_statuses
from spacy_affect.files.atomic import write_atomically
from spacy_affect.files.outputs import check_output_path
from spacy_affect.files.parquet import read_column_types
from spacy_affect.files.rows import PART_SEPARATOR, RowBatch
from spacy_affect.files.source import Source
from spacy_affect.files.spool import SerializedBatch, Spool, serialize_batch
from spacy_affect.files.writers import Writer
from spacy_affect.jobs.progress import open_progress_bar, read_batches_with_total
from spacy_affect.jobs.workers import map_in_processes
from spacy_affect.scores.columns import Columns, Level, build_columns

type BatchResult = tuple[SerializedBatch, Counter[str]]


@dataclass(frozen=True)
class ScoringConfig:
    """The `analyzer`, the `level` of the output rows, and the `doc` of the first input row."""

    analyzer: Analyzer
    level: Level = "document"
    first_doc: int = 0


def limit_blas_threads() -> Any:
    """Return a context manager that limits BLAS to one thread.

    The matrices are too small to parallelize, and idle BLAS threads busy-wait.
    """
    return threadpool_limits(1, "blas")


def iter_with_progress(batches: Iterable[RowBatch]) -> Iterator[RowBatch]:
    """Yield `batches`, while a progress bar counts the rows that the caller has processed."""
    with open_progress_bar(None) as advance:
        for rows in batches:
            yield rows
            advance(rows)


def count_statuses(rows: RowBatch, statuses: NDArray[Any], snippet_count: int = 0) -> Counter[str]:
    """Count `statuses`, "snippets", and a key "column NAME" for each text column of `rows`."""
    column_keys = [f"column {name}" for name in rows.list_used_columns()]
    return Counter([*statuses.tolist(), *column_keys]) + Counter(snippets=snippet_count)


def _iter_with_row_offsets(batches: Iterable[RowBatch]) -> Iterator[tuple[RowBatch, int]]:
    row_offset = 0
    for rows in batches:
        yield rows, row_offset
        row_offset += len(rows.texts)


def _read_common_types(sources: Sequence[Source]) -> dict[str, Any]:
    """Return the Arrow type of each column that has the same one in all `sources`."""
    first, *others = map(read_column_types, sources)
    names = [name for name in first if all(types.get(name) == first[name] for types in others)]
    return {name: first[name] for name in names}


def run_job(
    sources: Sequence[Source],
    batches: Iterable[RowBatch],
    process_batch: Callable[[RowBatch, int], BatchResult],
    write: Writer,
    output_path: Path | None,
    worker_count: int = 1,
    character_count: int | None = None,
) -> Counter[str]:
    """Process `batches`, write the results, and return the sum of their counts.

    Args:
        sources: The input files.
        batches: The rows of `sources`.
        process_batch: Takes a batch and the number of rows before it. Returns its output rows and
            its counts from `count_statuses`.
        write: The writer for the output format.
        output_path: The file to replace atomically, or None for standard output.
        worker_count: The number of processes.
        character_count: The total for the progress bar, from `read_batches_with_total`.

    Raises:
        InputError: `output_path` is one of `sources`, or a worker process exited.
    """
    check_output_path(output_path, sources)
    total_counts: Counter[str] = Counter()
    with ExitStack() as stack:
        if output_path is None:
            stream = sys.stdout.buffer
        else:
            temporary_path = stack.enter_context(write_atomically(output_path))
            stream = stack.enter_context(temporary_path.open("wb"))
        spool_directory = output_path and output_path.parent
        spool = Spool(stack.enter_context(tempfile.TemporaryFile(dir=spool_directory)))
        stack.enter_context(limit_blas_threads())
        results = map_in_processes(process_batch, _iter_with_row_offsets(batches), worker_count)
        stack.enter_context(closing(results))
        with open_progress_bar(character_count) as advance:
            for (rows, _), (serialized_batch, counts) in results:
                spool.add_batch(serialized_batch)
                total_counts += counts
                advance(rows)
        if not total_counts:  # An empty batch supplies the output's columns.
            spool.add_batch(process_batch(RowBatch(sources[0]), 0)[0])
        write(stream, spool.resolve_column_types(_read_common_types(sources)), spool)
    return total_counts


def _convert_to_field_offsets(table: Columns, rows: RowBatch) -> Columns:
    """Add `field`, the input column of each row of `table`, and make offsets relative to it.

    `start` and `end` are initially offsets into the joined text columns of an input row.
    """
    names, keys = [], []
    for row_index, parts in enumerate(rows.text_parts):
        offset = 0
        for name, text in parts or [("", "")]:
            names.append(name)
            keys.append((row_index, offset))
            offset += len(text) + len(PART_SEPARATOR)
    row_indices, offsets = np.array(keys, dtype=np.int64).reshape(-1, 2).T
    # With (row index, offset) packed into one integer, a binary search finds the enclosing part.
    queries = table["doc"].astype(np.int64) << 32 | table["start"]
    part_indices = (row_indices << 32 | offsets).searchsorted(queries, side="right") - 1
    shifts = offsets[part_indices]
    leading = {"doc": table["doc"], "field": np.array(names, dtype=object)[part_indices]}
    return leading | table | {"start": table["start"] - shifts, "end": table["end"] - shifts}


def _score_rows(
    config: ScoringConfig, has_input_column: bool, rows: RowBatch, row_offset: int
) -> BatchResult:
    """Score `rows`, which follow `row_offset` others. The `input` column names their file."""
    batch = config.analyzer.score_batch(rows.texts, config.level)
    table, statuses = build_columns(batch, config.level), batch.statuses
    is_snippet = np.array(rows.detect_snippets(), dtype=bool)
    metadata = {"status": statuses, "is_snippet": is_snippet}
    if has_input_column:
        metadata = {"input": np.full(len(statuses), rows.source.name, dtype=object)} | metadata
    # Below the document level, `doc` is the index of each output row's input row.
    if (row_indices := table.get("doc")) is not None:
        metadata = {name: values[row_indices] for name, values in metadata.items()}
        table = _convert_to_field_offsets(table, rows)
        table["doc"] = row_indices + row_offset + config.first_doc
    serialized_batch = serialize_batch(rows, metadata | table, row_indices)
    return serialized_batch, count_statuses(rows, statuses, int(is_snippet.sum()))


def score_files(
    sources: Sequence[Source],
    config: ScoringConfig,
    write: Writer,
    output_path: Path | None,
    worker_count: int = 1,
) -> Counter[str]:
    """Score the rows of `sources` with `config`. See `run_job` for the rest.

    Raises InputError also if `output_path` is one of the lexicon's files.
    """
    # The model is loaded before the workers fork, so that they share it and a wrong path fails
    # once. A slow model loads its transformer on first use, and so in each worker.
    batches, character_count = read_batches_with_total(sources, config.analyzer.model.is_slow)
    if worker_count > 1:
        # This loads Numba before the fork too. It is a third of a worker's memory.
        detect_statuses([], check_language=True)
    check_output_path(output_path, config.analyzer.list_sources())
    score_rows = partial(_score_rows, config, len(sources) > 1)
    return run_job(sources, batches, score_rows, write, output_path, worker_count, character_count)
