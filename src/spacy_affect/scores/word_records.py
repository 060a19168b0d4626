"""The format in which a Doc stores its scores: a record for each word, and a row of totals.

Any span can be scored and explained from the records. Format version 1 has the same records
without `tone` and `quoted`.
"""

from collections.abc import Callable
from itertools import pairwise
from math import isnan
from struct import Struct
from typing import Any

import numpy as np
lazy from numpy.lib import recfunctions

from spacy_affect import affects
from spacy_affect.affects import AFFECTS, EMOTIONS, BoolArray, Evidence, FloatArray, IntArray
from spacy_affect.kernels.decorator import (
    BoolVector,
    FloatMatrix,
    FloatVector,
    Int32Matrix,
    IntVector,
    kernel,
)
from spacy_affect.scores import aggregation, pooling
from spacy_affect.text.flags import classify_token
from spacy_affect.text.quotations import compute_quotation_mask
from spacy_affect.text.scanner import scan_texts
from spacy_affect.text.tokens import Tokens

_LOCATION_FIELDS = [("start", "<i4"), ("end", "<i4"), ("sentence", "<i4")]
# One row of token scores, as `pooling` defines.
_SCORE_FIELDS = [
    ("affects", "<f4", len(AFFECTS)),
    ("weight", "<f4"),
    ("emotion_weight", "<f4"),
    ("weighted_value", "<f4"),
    ("weighted_emotion_logits", "<f4", len(EMOTIONS)),
    ("counts", "<f4"),
]
WORD_DTYPE = np.dtype([*_LOCATION_FIELDS, *_SCORE_FIELDS, ("tone", "<f4"), ("quoted", "<i4")])
_V1_WORD_DTYPE = np.dtype([*_LOCATION_FIELDS, *_SCORE_FIELDS])
_FIRST_SCORE, _RECORD_WIDTH = len(_LOCATION_FIELDS), WORD_DTYPE.itemsize // 4
_TOTALS_STRUCT = Struct(f"<{aggregation.COLUMN_COUNT}d")

# An array of WORD_DTYPE.
WordRecords = Any
# A row of totals. A list would give the garbage collector more to traverse than a short Doc does.
PackedTotals = bytes


def migrate_v1_attrs(attrs: dict[str, Any], text: str) -> tuple[WordRecords, PackedTotals]:
    """Return the records and totals in the version 1 `attrs` of a Doc with this `text`."""
    words = recfunctions.require_fields(np.frombuffer(attrs["words"], _V1_WORD_DTYPE), WORD_DTYPE)
    tokens = scan_texts([text])
    is_quoted = np.append(compute_quotation_mask(tokens), False)
    words["tone"], words["quoted"] = np.nan, is_quoted[tokens.starts.searchsorted(words["start"])]
    integers, floats = attrs["summary"]
    return words, _TOTALS_STRUCT.pack(*integers, *floats)


@kernel
def _fill_records(
    starts: IntVector,
    ends: IntVector,
    sentence: IntVector,
    is_quoted: BoolVector,
    tone: FloatVector,
    token_scores: FloatMatrix,
    text_starts: IntVector,
    int_view: Int32Matrix,
    float_view: FloatMatrix,
    end_indices: IntVector,
) -> None:
    """Both views share the records' memory. `end_indices` receives the end of each text's words."""
    token, word = 0, 0
    for text in range(len(end_indices)):
        while token < len(starts) and starts[token] < text_starts[text + 1]:
            if token_scores[token, pooling.WORDS]:
                text_start, record = text_starts[text], int_view[word]
                record[0], record[1] = starts[token] - text_start, ends[token] - text_start
                record[2], record[-1] = sentence[token], is_quoted[token]
                float_view[word, -2] = tone[token]
                for column in range(pooling.COLUMN_COUNT):
                    float_view[word, _FIRST_SCORE + column] = token_scores[token, column]
                word += 1
            token += 1
        end_indices[text] = word


def build_word_records(
    tokens: Tokens, token_scores: FloatArray, tone: FloatArray | None, is_quoted: BoolArray
) -> list[WordRecords]:
    """Return the records of the scored words in each text of `tokens`."""
    tone = np.full(len(tokens), np.nan if tone is None else tone, dtype=np.float32)
    buffer = np.empty((len(tokens), _RECORD_WIDTH), dtype=np.float32)
    bounds = np.zeros(len(tokens.text_starts), dtype=np.int64)
    columns = tokens.starts, tokens.ends, tokens.sentence, is_quoted, tone, token_scores
    _fill_records(*columns, tokens.text_starts, buffer.view(np.int32), buffer, bounds[1:])
    words = np.frombuffer(buffer, WORD_DTYPE)
    return [words[start:end] for start, end in pairwise(bounds.tolist())]


def extract_token_scores(words: WordRecords) -> FloatArray:
    """Return a contiguous copy of the token scores in `words`."""
    return np.array(words.view("<f4").reshape(len(words), _RECORD_WIDTH)[:, _FIRST_SCORE:-2])


def pack_totals(totals: FloatArray) -> list[PackedTotals]:
    """Return each row of `totals` as little-endian float64 bytes."""
    data, size = totals.astype("<f8", copy=False).tobytes(), _TOTALS_STRUCT.size
    return [data[start : start + size] for start in range(0, len(data), size)]


def _renumber_sentences(words: WordRecords) -> IntArray:
    """Return each word's sentence index, counting from 0 only the sentences that `words` are in."""
    is_sentence_start = np.zeros(len(words), dtype=bool)
    np.not_equal(words["sentence"][1:], words["sentence"][:-1], out=is_sentence_start[1:])
    return is_sentence_start.cumsum()


def build_evidence(words: WordRecords, text: str, offset: int = 0) -> list[Evidence]:
    """Return the contribution of each of `words` to their combined valence.

    `text` contains the words, and starts at `offset` in the text that their records index.
    """
    if not len(words):
        return []
    scores, sentence = extract_token_scores(words), _renumber_sentences(words)
    sums = pooling.sum_by_sentence(scores, sentence)
    starts, ends = words["start"].tolist(), words["end"].tolist()
    texts = [text[start - offset : end - offset] for start, end in zip(starts, ends, strict=True)]
    flags = np.array([classify_token(word)[1] for word in texts])
    values = (pooling.compute_contributions(scores, sums, sentence, flags) / len(sums)).tolist()
    tags = [pooling.AFFECTS_BY_MASK[mask] for mask in pooling.compute_tag_masks(scores).tolist()]
    is_quoted = (words["quoted"] > 0).tolist()
    return list(map(Evidence, texts, starts, ends, tags, values, is_quoted, strict=True))


def build_affect(
    totals: PackedTotals,
    find_evidence: Callable[[], list[Evidence]],
    status: str | None = None,
    tone: float | None = None,
) -> affects.Affect:
    """Return the `Affect` for `totals`. `status` defaults to "ok", or "blank" without words."""
    values = _TOTALS_STRUCT.unpack(totals)
    word_count, *counts = map(int, values[: aggregation.POLARITY])
    polarity, valence, *fractions = values[aggregation.POLARITY :]
    has_valence = not isnan(valence)
    return affects.Affect(
        dict(zip(AFFECTS, counts, strict=False)),
        dict(zip(AFFECTS, fractions[len(EMOTIONS) :], strict=False)),
        polarity if word_count else None,
        valence if has_valence else None,
        dict(zip(EMOTIONS, fractions, strict=False)) if has_valence else None,
        word_count,
        find_evidence,
        tone,
        status or (affects.OK if word_count else affects.BLANK),
    )


def build_span_affect(
    words: WordRecords, find_evidence: Callable[[], list[Evidence]], status: str | None
) -> affects.Affect:
    """Return the `Affect` of the span that consists of `words`, with their mean tone."""
    sums = pooling.sum_by_sentence(extract_token_scores(words), _renumber_sentences(words))
    (totals,) = pack_totals(aggregation.aggregate_scores(sums, np.array([0, len(sums)])))
    tone = float(words["tone"].sum(dtype=np.float64) / len(words)) if len(words) else np.nan
    return build_affect(totals, find_evidence, status, None if isnan(tone) else tone)
