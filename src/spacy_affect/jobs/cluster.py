"""Score Parquet files on a Dask cluster, with one task and one output file for each input file.

Each output records in its metadata how it was produced, so that a later run can skip it.
"""

import glob
import hashlib
import os
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from tqdm import tqdm

from spacy_affect.errors import InputError, require_extra
from spacy_affect.files.readers import list_files
from spacy_affect.files.source import InputOptions, Source
from spacy_affect.files.writers import write_parquet
from spacy_affect.jobs.runner import ScoringConfig, score_files
from spacy_affect.models.registry import is_model_directory
from spacy_affect.text.markup import replace_surrogates

with require_extra("cluster"):
    from distributed import Client, KilledWorker, as_completed

# Metadata keys: an output's digest, its input's path, and the start and stop of its `doc` values.
_DIGEST_KEY = "spacy_affect_job"
_INPUT_KEY = "spacy_affect_input"
_DOC_RANGE_KEY = "spacy_affect_docs"
_CONNECT_TIMEOUT_SECONDS = 10
_POLL_INTERVAL_SECONDS = 0.1


def _list_parquet_files(directory: Path) -> list[Path]:
    return [path for path in list_files(directory) if path.suffix == ".parquet"]


def _map_output_paths(inputs: Sequence[str], directory: Path) -> dict[Path, Path]:
    """Map each Parquet file in `inputs` to the same relative path in the output `directory`."""
    output_paths: dict[Path, Path] = {}
    for path in (Path(name).resolve() for name in inputs):
        if not path.exists():
            raise InputError(f"{path} does not exist. Check the path.")
        root, files = (path, _list_parquet_files(path)) if path.is_dir() else (path.parent, [path])
        if directory == root or (path.is_dir() and directory.is_relative_to(root)):
            raise InputError(f"{directory} is inside an input directory. Pass another --output.")
        output_paths |= {file: directory / file.relative_to(root) for file in files}
    names = ", ".join(inputs)
    if not output_paths or any(path.suffix != ".parquet" for path in output_paths):
        raise InputError(f"--scheduler needs .parquet files or directories of them, not {names!r}.")
    if len({*output_paths.values(), *output_paths}) < 2 * len(output_paths):
        raise InputError(f"File names from {names} collide in {directory}. Score them separately.")
    return output_paths


def _compute_digest(input_path: Path, job_key: str) -> str:
    """Return a digest of `job_key` and the size and modification time of `input_path`."""
    stat = input_path.stat()
    return hashlib.sha256(f"{stat.st_size} {stat.st_mtime_ns} {job_key}".encode()).hexdigest()


def _read_metadata(path: Path) -> dict[str, str] | None:
    """Return the schema metadata of `path`, or None if the file is missing or corrupt."""
    try:
        metadata = pq.read_schema(path).metadata or {}
    except pa.ArrowException, FileNotFoundError:
        return None
    return {os.fsdecode(key): os.fsdecode(value) for key, value in metadata.items()}


def _is_up_to_date(path: Path, digest: str) -> bool:
    """Return True if the output `path` has `digest`. Raise InputError if it is a user's file."""
    if (metadata := _read_metadata(path)) is not None and _DIGEST_KEY not in metadata:
        raise InputError(f"{path} was not written by this command. Pass an empty directory to -o.")
    return metadata is not None and metadata[_DIGEST_KEY] == digest


def _hide_orphans(directory: Path, output_paths: dict[Path, Path]) -> list[str]:
    """Hide the outputs whose input is missing or maps to another path, and return their names.

    They are renamed and not deleted, since they may be the only copy of their rows.
    """
    names = []
    for path in sorted({*_list_parquet_files(directory)} - {*output_paths.values()}):
        metadata = _read_metadata(path) or {}
        input_path = Path(metadata.get(_INPUT_KEY, ""))
        if _DIGEST_KEY in metadata and (input_path in output_paths or not input_path.is_file()):
            path.replace(path.with_name(f".{path.name}.{metadata[_DIGEST_KEY][:8]}.old"))
            names.append(path.name)
    return names


def _count_rows(path: Path) -> int:
    """Return the row count of `path`, or 0 if it is corrupt. Its task reports that error."""
    try:
        return int(pq.read_metadata(path).num_rows)
    except pa.ArrowException, OSError:
        return 0


def _allocate_doc_ranges(directory: Path, pending: dict[Path, Path]) -> dict[Path, range]:
    """Return `doc` values for each input in `pending` that no other output in `directory` uses.

    Each input takes the first free range, so a complete run numbers its rows as one process does,
    and a later run leaves finished outputs unchanged.
    """
    finished = {*_list_parquet_files(directory)} - {*pending.values()}
    stored_ranges = ((_read_metadata(path) or {}).get(_DOC_RANGE_KEY) for path in finished)
    used_ranges = deque(sorted(tuple(map(int, text.split())) for text in stored_ranges if text))
    ranges, start = {}, 0
    for input_path in pending:
        row_count = _count_rows(input_path)
        while used_ranges and used_ranges[0][0] < start + row_count:
            start = max(start, used_ranges.popleft()[1])
        ranges[input_path] = range(start, start + row_count)
        start += row_count
    return ranges


def _score_file(
    options: InputOptions, config: ScoringConfig, path: Path, output: Path, digest: str, docs: range
) -> tuple[Counter[str], list[str]]:
    """Score `path` into `output` on a Dask worker, with `docs` as its `doc` values.

    Returns the status counts, and the notes for the user.
    """
    output.parent.mkdir(parents=True, exist_ok=True)
    metadata = {
        _DIGEST_KEY: digest,
        _INPUT_KEY: replace_surrogates(str(path)),
        _DOC_RANGE_KEY: f"{docs.start} {docs.stop}",
    }
    write = partial(write_parquet, metadata=metadata)
    notes: list[str] = []
    source = Source(path, str(path), options, notes.append)
    return score_files([source], replace(config, first_doc=docs.start), write, output), notes


def _iter_results(
    client: Any, futures: list[Any], address: str, notify: Callable[[str], None]
) -> Iterator[Any]:
    """Yield the results of `futures` as they finish. Call `notify` when no workers are left.

    That is not an error, since an adaptive cluster starts workers only for waiting tasks.
    """
    completed, had_workers = as_completed(futures, loop=client.loop), True
    while not completed.is_empty():
        if completed.has_ready():
            yield next(completed).result()
            continue
        if not (has_workers := bool(client.nthreads())) and had_workers:
            notify(
                f"The Dask scheduler at {address} has no workers. Waiting for one: start it with "
                f"`dask worker {address}`, or press Ctrl+C."
            )
        had_workers = has_workers
        time.sleep(_POLL_INTERVAL_SECONDS)


def score_on_cluster(
    inputs: Sequence[str],
    options: InputOptions,
    output_directory: Path,
    config: ScoringConfig,
    address: str,
    notify: Callable[[str], None],
) -> tuple[Counter[str], int]:
    """Score each input file whose output is missing or stale. Workers must see the same paths.

    Args:
        inputs: Parquet files, or directories of them.
        options: How to read the files.
        output_directory: Receives one output for each input, under the same relative path.
        config: How to score the rows.
        address: The address of the Dask scheduler.
        notify: Called with each note for the user.

    Returns:
        The status counts of the scored rows, and the number of outputs that were up to date.

    Raises:
        InputError: A path is invalid, the scheduler is unreachable, or a task lost its workers.
    """
    directory = output_directory.resolve()
    outputs = _map_output_paths(inputs, directory)
    if is_model_directory(model := config.analyzer.config.model):
        config = replace(config, analyzer=config.analyzer.replace(model=Path(model).resolve()))
    job_key = f"{config.level} {options.text_columns} {config.analyzer.compute_fingerprint()}"
    digests = {path: _compute_digest(path, job_key) for path in outputs}
    stale = [path for path in outputs if not _is_up_to_date(outputs[path], digests[path])]
    try:
        client = Client(address, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except OSError, ValueError:
        raise InputError(f"No Dask scheduler answers at {address}. Check --scheduler.") from None
    total_counts: Counter[str] = Counter()
    with client:
        if orphans := _hide_orphans(directory, outputs):
            notify(
                f"Hid {len(orphans):,} outputs whose inputs are gone, as .NAME.*.old files in "
                f"{output_directory}: {', '.join(orphans[:5])}"
            )
        submit = partial(client.submit, _score_file, options, config, pure=False)
        doc_ranges = _allocate_doc_ranges(directory, {path: outputs[path] for path in stale})
        futures = [submit(path, outputs[path], digests[path], doc_ranges[path]) for path in stale]
        results = _iter_results(client, futures, address, notify)
        try:
            for counts, notes in tqdm(results, total=len(futures), unit=" files", disable=None):
                total_counts += counts
                for note in notes:
                    notify(note)
        except KilledWorker, CancelledError:
            raise InputError("The cluster lost its workers. Run again to resume.") from None
    # A killed worker leaves the temporary file that it was writing.
    for path in outputs.values():
        for temporary_path in path.parent.glob(f".{glob.escape(path.name)}.*.partial"):
            temporary_path.unlink(missing_ok=True)
    return total_counts, len(outputs) - len(stale)
