"""The columns of `score()`, with a row for each document, sentence, word or mention."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from spacy_affect import affects
from spacy_affect.affects import AFFECTS, EMOTIONS, FloatArray, IntArray
from spacy_affect.errors import InputError
from spacy_affect.scores import pooling
from spacy_affect.scores.aggregation import POLARITY, VALENCE, aggregate_scores
from spacy_affect.scores.batch import ScoredBatch
from spacy_affect.text.markup import replace_surrogates

Columns = dict[str, Any]
Level = Literal["document", "sentence", "word", "mention"]

COUNT_COLUMNS = [f"n_{affect}" for affect in AFFECTS]
FREQUENCY_COLUMNS = [f"freq_{affect}" for affect in AFFECTS]
LABEL_COLUMNS = ["valence_label", "top_emotion"]
SCORE_COLUMNS = ["valence", *LABEL_COLUMNS, *EMOTIONS, "words", "polarity"]
SCORE_COLUMNS += COUNT_COLUMNS + FREQUENCY_COLUMNS

# The names of the values in a row of totals. Those before "polarity" are integers.
_TOTALS_COLUMNS = ["words", *COUNT_COLUMNS, "polarity", "valence", *EMOTIONS, *FREQUENCY_COLUMNS]
_AFFECT_STRINGS = np.array([" ".join(names) for names in pooling.AFFECTS_BY_MASK], dtype=object)
# The values in the row of a text without scored words. Columns that are not listed get 0.
_FILL_VALUES: dict[str, Any] = {"text": "", "affects": "", **dict.fromkeys(LABEL_COLUMNS)}
_FILL_VALUES |= dict.fromkeys(["polarity", "valence", *EMOTIONS, "contribution"], np.nan)


def build_score_columns(totals: FloatArray) -> Columns:
    """Return `SCORE_COLUMNS` for the rows of `totals`."""
    integers, floats = totals.T[:POLARITY].astype(np.int64, order="C"), totals.T[POLARITY:].copy()
    columns: Columns = dict.fromkeys(SCORE_COLUMNS)
    columns.update(zip(_TOTALS_COLUMNS, [*integers, *floats], strict=True))
    columns["valence_label"] = affects.label_valences(columns["valence"])
    probabilities = np.array([columns[emotion] for emotion in EMOTIONS])
    return columns | {"top_emotion": affects.find_top_emotions(probabilities)}


def _locate(batch: ScoredBatch, sentences: IntArray, starts: IntArray, ends: IntArray) -> Columns:
    """Return the location columns of character ranges. Only sentences with words are numbered."""
    tokens, numbered = batch.tokens, batch.sentence_has_words.nonzero()[0]
    bounds = tokens.sentence_bounds()
    doc = bounds.searchsorted(sentences, side="right") - 1
    slices = map(slice, starts.tolist(), ends.tolist(), strict=True)
    strings = map(replace_surrogates(tokens.joined).__getitem__, slices)
    return {
        "doc": doc,
        "sentence": numbered.searchsorted(sentences) - numbered.searchsorted(bounds)[doc],
        "start": starts - tokens.text_starts[doc],
        "end": ends - tokens.text_starts[doc],
        "text": np.fromiter(strings, object, len(starts)),
    }


def _add_missing_texts(columns: Columns, batch: ScoredBatch) -> Columns:
    """Insert one row, at offset 0, for each text that has none, and add the status column."""
    if len(missing := np.setdiff1d(np.arange(len(batch)), columns["doc"])):
        indices, fill_values = columns["doc"].searchsorted(missing), _FILL_VALUES | {"doc": missing}
        for name, values in columns.items():
            fill_value = np.nan if name.startswith("tone_") else fill_values.get(name, 0)
            columns[name] = np.insert(values, indices, fill_value)
    return columns | {"status": batch.statuses[columns["doc"]]}


def _compute_mention_tones(batch: ScoredBatch) -> FloatArray:
    """Return the tone toward each mention: the mean over its words, as for a span."""
    assert batch.mentions is not None
    matches = batch.mentions.matches
    if batch.tone is None:
        return np.full(len(matches), np.nan)
    token_indices, match_indices = matches.expand_ranges()
    is_word = batch.tokens.is_word[token_indices]
    sums = np.bincount(match_indices, batch.tone[token_indices] * is_word, len(matches))
    return np.asarray(sums / np.bincount(match_indices, is_word, len(matches)), dtype=np.float64)


def _build_target_columns(
    batch: ScoredBatch, find_rows: Callable[[IntArray], IntArray], row_count: int
) -> Columns:
    """Return each target's mention count and mean tone. `find_rows` maps tokens to their rows."""
    if (mentions := batch.mentions) is None:
        return {}
    shape = len(mentions.names), row_count
    cells = mentions.matches.term_indices * row_count + find_rows(mentions.matches.start_indices)
    cells, inverse, cell_counts = np.unique(cells, return_inverse=True, return_counts=True)
    counts, means = np.zeros(shape, dtype=np.int64), np.full(shape, np.nan)
    counts.flat[cells] = cell_counts
    means.flat[cells] = np.bincount(inverse, _compute_mention_tones(batch)) / cell_counts
    return {
        f"{prefix}_{name}": values[target]
        for target, name in enumerate(mentions.names)
        for prefix, values in (("mentions", counts), ("tone", means))
    }


def _build_document_columns(batch: ScoredBatch) -> Columns:
    targets = _build_target_columns(batch, batch.tokens.text_of, len(batch))
    return build_score_columns(batch.compute_totals()) | targets | {"status": batch.statuses}


def _build_sentence_columns(batch: ScoredBatch) -> Columns:
    scored = np.flatnonzero(batch.sentence_sums[:, pooling.WORDS])
    starts, ends = batch.tokens.sentence_offsets()
    columns = _locate(batch, scored, starts[scored], ends[scored])
    columns |= build_score_columns(aggregate_scores(batch.sentence_sums[scored]))
    columns |= _build_target_columns(
        batch, lambda indices: scored.searchsorted(batch.tokens.sentence[indices]), len(scored)
    )
    return _add_missing_texts(columns, batch)


def _build_word_columns(batch: ScoredBatch) -> Columns:
    tokens, words = batch.tokens, np.flatnonzero(batch.token_scores[:, pooling.WORDS])
    columns = _locate(batch, tokens.sentence[words], tokens.starts[words], tokens.ends[words])
    columns["affects"] = _AFFECT_STRINGS[pooling.compute_tag_masks(batch.token_scores)[words]]
    columns["contribution"] = batch.compute_contributions()[words]
    return _add_missing_texts(columns | {"quoted": batch.is_quoted[words]}, batch)


def _build_mention_columns(batch: ScoredBatch) -> Columns:
    if (mentions := batch.mentions) is None:
        raise InputError("The mention level needs targets. Name them with about= or --about.")
    sentences = batch.tokens.sentence[mentions.matches.start_indices]
    return _locate(batch, sentences, *mentions.compute_offsets(batch.tokens)) | {
        "target": np.array(mentions.names, dtype=object)[mentions.matches.term_indices],
        "tone": _compute_mention_tones(batch),
        "valence": aggregate_scores(batch.sentence_sums[sentences])[:, VALENCE],
        "quoted": batch.is_quoted[mentions.matches.start_indices],
    }


COLUMN_BUILDERS = {
    "document": _build_document_columns,
    "sentence": _build_sentence_columns,
    "word": _build_word_columns,
    "mention": _build_mention_columns,
}


def build_columns(batch: ScoredBatch, level: Level = "document") -> Columns:
    """Return the columns of `batch` at `level`, as arrays by name.

    Raises InputError if `level` is "mention" and `batch` was scored without targets.
    """
    return COLUMN_BUILDERS[level](batch)
