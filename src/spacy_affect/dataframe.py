"""`score()`, which returns scores as a pandas DataFrame."""

from collections.abc import Iterable, Iterator, Mapping, Sized
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.internals import create_dataframe_from_blocks
lazy from tqdm.auto import tqdm

from spacy_affect import batching
from spacy_affect.analyzer import Analyzer, AnalyzerConfig
from spacy_affect.errors import InputError
from spacy_affect.lexicon.entries import LexiconSource
from spacy_affect.models.registry import ModelChoice
from spacy_affect.scores.columns import COLUMN_BUILDERS, Columns, Level, build_columns
from spacy_affect.text.targets import TargetSpec


def _validate_texts(texts: Iterable[object]) -> Iterator[str]:
    """Yield `texts`, with "" for a missing value. Raise InputError for another type or length."""
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            if pd.isna(text) is not True:
                raise InputError(f"Text {index} is of type {type(text).__name__}, not a string.")
            text = ""
        if len(text) > batching.MAX_CHARACTERS:
            batching.check_text_length(text, f"Text {index}")
        yield text


def _iter_batches(texts: Iterable[object], is_slow: bool) -> Iterator[list[str]]:
    """Yield `texts` in batches, which are small and have a progress bar if the model `is_slow`."""
    if not is_slow:
        yield from batching.iter_text_batches(_validate_texts(texts))
        return
    total = sum(map(len, _validate_texts(texts))) if isinstance(texts, Sized) else None
    batches = batching.iter_text_batches(_validate_texts(texts), batching.SLOW_BATCH_CHARACTERS)
    with tqdm(total=total, unit=" characters", unit_scale=True, delay=2, leave=False) as progress:
        for batch in batches:
            yield batch
            progress.update(sum(map(len, batch)))


def _iter_columns(analyzer: Analyzer, texts: Iterable[object], level: Level) -> Iterator[Columns]:
    """Yield the columns of each batch of `texts`, or of one empty batch if there are none."""
    text_count = 0
    for batch in _iter_batches(texts, analyzer.model.is_slow):
        columns = build_columns(analyzer.score_batch(batch, level), level)
        yield columns if level == "document" else columns | {"doc": columns["doc"] + text_count}
        text_count += len(batch)
    if not text_count:
        yield build_columns(analyzer.score_batch([]), level)


@lru_cache(maxsize=16)
def _compute_layout(names: tuple[str, ...], dtypes: tuple[Any, ...]) -> tuple[pd.Index, list[Any]]:
    """Return the column index, and each distinct dtype with the positions of its columns."""
    groups = [(key, np.flatnonzero([dtype == key for dtype in dtypes])) for key in set(dtypes)]
    return pd.Index(names), groups


def _build_dataframe(batches: Iterable[Columns], index: pd.Index | int) -> pd.DataFrame:
    """Concatenate `batches` into one block for each dtype. `index` may be the row count.

    The DataFrame constructor, which works column by column, takes longer than scoring a sentence.
    """
    index = pd.RangeIndex.from_range(range(index)) if isinstance(index, int) else index
    buffers: list[tuple[Any, Any]] = []
    row_count = 0
    for columns in batches:
        arrays = list(columns.values())
        header, groups = _compute_layout(tuple(columns), tuple([array.dtype for array in arrays]))
        if not buffers:
            buffers = [
                (np.empty((len(group), len(index)), dtype), group) for dtype, group in groups
            ]
        rows = slice(row_count, row_count := row_count + len(arrays[0]))
        for block, positions in buffers:
            block[:, rows] = [arrays[position] for position in positions.tolist()]
    if row_count != len(index):
        raise InputError(f"len(texts) was {len(index)}, but iterating gave {row_count} texts.")
    blocks: list[Any] = []
    for block, positions in buffers:
        if block.dtype == object:
            strings = map(partial(pd.array, dtype="str"), block)
            blocks += zip(strings, positions[:, None], strict=True)
        else:
            blocks.append((block, positions))
    return create_dataframe_from_blocks(blocks, index, header.view())


def score(
    texts: str | Iterable[str | None],
    level: Level = "document",
    model: ModelChoice = None,
    *,
    about: TargetSpec | None = None,
    lexicon: LexiconSource = None,
    voice: str = "all",
    check_language: bool = True,
) -> pd.DataFrame:
    """Score texts for valence, emotions and affect words.

    Args:
        texts: One string, or an iterable of strings such as a Series. None and NaN are blank texts.
        level: The unit of each row: "document", "sentence", "word" or "mention".
        model: "fast" (the default), "accurate", the directory of a trained or saved pipeline, or an
            object that implements `Model`.
        about: The targets whose tone to measure: a term, a list of terms, or a mapping from each
            target's name to its terms.
        lexicon: Your own terms and their valences: a mapping, a DataFrame or the path of a table.
        voice: The words to score: "all", "narration" (outside quotations) or "quoted".
        check_language: Whether to leave a text unscored if the model does not support its language.

    Returns:
        A row for each unit, with the index labels of `texts` if it is a Series. A blank or
            unsupported text has one row, with zero counts, NaN scores and the reason in `status`.
            At the mention level, only mentions have rows.

    Raises:
        InputError: An argument is invalid, a text is not a string or has over 5,000,000
            characters, or `level` is "mention" without `about`.
    """
    if level not in COLUMN_BUILDERS:
        raise InputError(f"level must be document, sentence, word or mention, not {level!r}.")
    if isinstance(texts, pd.DataFrame | Mapping | bytes):
        raise InputError(f"texts must be strings or one column, not a {type(texts).__name__}.")
    analyzer = Analyzer(AnalyzerConfig(model, lexicon, voice, about, check_language))
    texts = [texts] if isinstance(texts, str) else texts
    batches: Iterable[Columns] = _iter_columns(analyzer, texts, level)
    if level == "document" and isinstance(texts, Sized):
        # The row count is known, so no batch has to be retained. That halves the peak memory.
        index = texts.index.copy() if isinstance(texts, pd.Series) else len(texts)
        return _build_dataframe(batches, index)
    batches = list(batches)
    if isinstance(texts, pd.Series):
        text_indices = np.concatenate([columns["doc"] for columns in batches])
        return _build_dataframe(batches, texts.index.take(text_indices))
    return _build_dataframe(batches, sum(len(next(iter(columns.values()))) for columns in batches))
