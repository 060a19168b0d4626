"""Show a job's progress on standard error, if that is a terminal."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

lazy from tqdm import tqdm

from spacy_affect.batching import SLOW_BATCH_CHARACTERS
from spacy_affect.files.rows import RowBatch, read_rows
from spacy_affect.files.source import Source


def _count_characters(rows: RowBatch) -> int:
    return sum(map(len, rows.texts))


def _discard_note(note: str) -> None:
    """Do nothing. Unlike a lambda, this can be pickled with the batches that go to workers."""


def read_batches_with_total(
    sources: Sequence[Source], is_slow: bool
) -> tuple[Iterator[RowBatch], int | None]:
    """Return the batches of `sources`, and their character count if `is_slow`, or else None.

    Counting takes an extra pass, which is cheap compared with a slow model. That pass emits the
    notes, and raises any input error before scoring starts.
    """
    if not is_slow:
        return read_rows(sources), None
    character_count = sum(map(_count_characters, read_rows(sources)))
    silent_sources = [replace(source, notify=_discard_note) for source in sources]
    return read_rows(silent_sources, batch_characters=SLOW_BATCH_CHARACTERS), character_count


@contextmanager
def open_progress_bar(character_count: int | None) -> Iterator[Callable[[RowBatch], object]]:
    """Yield a function to call with each finished batch.

    With the total `character_count`, the bar shows the remaining time. With None, it counts rows.
    """
    if not sys.stderr.isatty():
        yield lambda rows: None
    elif character_count is None:
        with tqdm(unit=" rows", delay=1, leave=False) as bar:
            yield lambda rows: bar.update(len(rows.texts))
    else:
        bar_format = "{l_bar}{bar}| {elapsed} gone, {remaining} left"
        with tqdm(total=character_count, bar_format=bar_format, smoothing=0.1, leave=False) as bar:
            yield lambda rows: bar.update(_count_characters(rows))
