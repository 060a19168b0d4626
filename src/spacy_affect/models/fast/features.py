"""Feature ids, which identify the network's context-free input for a token.

An id is `row * STYLE_COUNT + style`, where `row` is in the table of word vectors. An out-of-
vocabulary word is composed of known subwords, and gets a row past the end of the table.
"""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np

from spacy_affect.affects import FloatArray, IntArray
from spacy_affect.kernels.decorator import FloatMatrix, FloatVector, Int8Matrix, IntVector, kernel
from spacy_affect.models.fast.spelling import SpellingCorrector
from spacy_affect.models.fast.vectors import NAME_ROW, WordVectors
from spacy_affect.text.identity import AMBIGUOUS_NAMES, IDENTITY_TERMS, LIKELY_NAMES
from spacy_affect.text.tokens import SpellingIndexCache, SpellingTable, Tokens

PLAIN, CAPITALISED, UPPER_CASE, COMPOSED = range(4)
STYLE_COUNT = 4
NAME_ID = NAME_ROW * STYLE_COUNT + PLAIN

_CAMEL_CASE_PART = re.compile(r"[A-Z][a-z]+")
_CASE_INSENSITIVE = IDENTITY_TERMS | {"i"}


def compute_cache_keys(tokens: Tokens) -> IntArray:
    """Return a key that determines each token's feature id: its spelling and `capital_counts`."""
    return 2 * tokens.spelling + tokens.capital_counts


@kernel
def _fill_features(
    feature_ids: IntVector,
    part_rows: IntVector,
    codes: Int8Matrix,
    scales: FloatVector,
    features: FloatMatrix,
) -> None:
    """`part_rows` holds, for each composed id in order, its subword count and then their rows."""
    cursor = 0
    for index, feature_id in enumerate(feature_ids):
        is_composed, row = feature_id % STYLE_COUNT == COMPOSED, features[index]
        count = part_rows[cursor] if is_composed else 1
        for part in range(count):
            vector = codes[
                part_rows[cursor + 1 + part] if is_composed else feature_id // STYLE_COUNT
            ]
            for column in range(len(scales)):
                row[column] += np.float32(vector[column]) * scales[column] / np.float32(count)
        row[len(scales) + feature_id % STYLE_COUNT] = 1
        cursor += is_composed * (1 + count)


class FeatureIndex:
    """Maps tokens to feature ids. Typos of the `correctable` words get the ids of those words."""

    def __init__(self, vectors: WordVectors, correctable: Sequence[str] = ()) -> None:
        self.vectors = vectors
        self._corrector = SpellingCorrector(correctable)
        self._ids = SpellingIndexCache(variant_count=2)
        self._vector_count = len(vectors.words)
        self._compositions: list[tuple[int, ...]] = []
        self._composed_rows: dict[tuple[int, ...], int] = {}

    def __len__(self) -> int:
        return (self._vector_count + len(self._compositions)) * STYLE_COUNT

    def _intern_composition(self, parts: tuple[int, ...]) -> int:
        if (row := self._composed_rows.get(parts)) is None:
            self._compositions.append(parts)
            row = self._composed_rows[parts] = self._vector_count + len(self._compositions) - 1
        return row * STYLE_COUNT + COMPOSED

    def _compute_unknown_id(self, word: str, lower: str) -> int:
        """Return the id of an out-of-vocabulary `word`, whose lower-case form is `lower`."""
        vectors = self.vectors
        if word == lower:
            if corrected := self._corrector.correct_word(word):
                return vectors.rows[corrected] * STYLE_COUNT
            return self._intern_composition(vectors.find_subword_rows(word))
        # Known words joined in camel case, as in a hashtag, are not a name.
        if not word[1:].islower() and 1 < len(parts := _CAMEL_CASE_PART.findall(word)) < 10:
            rows = tuple(vectors.rows.get(part.lower(), NAME_ROW) for part in parts)
            if NAME_ROW not in rows:
                return self._intern_composition(rows)
        return NAME_ID

    def _compute_id(self, word: str, has_informative_capital: int) -> int:
        if word[0] == "@" and len(word) > 1:
            return NAME_ID
        if (row := self.vectors.find_row(lower := word.lower())) is None:
            return self._compute_unknown_id(word, lower)
        if word == lower or row == NAME_ROW:
            return row * STYLE_COUNT
        stem = lower.partition("'")[0]
        if stem in self.vectors.names_if_capitalised or stem in LIKELY_NAMES:
            return NAME_ID
        if not has_informative_capital or stem in _CASE_INSENSITIVE:
            return row * STYLE_COUNT
        if word.isupper():
            return row * STYLE_COUNT + UPPER_CASE
        return NAME_ID if stem in AMBIGUOUS_NAMES else row * STYLE_COUNT + CAPITALISED

    def compute_ids(self, spellings: SpellingTable, keys: IntArray) -> list[int]:
        """Return the id for each of the `keys` that `compute_cache_keys` gives, without caching."""
        return [self._compute_id(spellings[key >> 1], key & 1) for key in keys.tolist()]

    def look_up_ids(self, tokens: Tokens) -> IntArray:
        """Return the feature id of each of `tokens`."""
        compute_ids = partial(self.compute_ids, tokens.spellings)
        return self._ids.look_up(tokens.spellings, compute_cache_keys(tokens), compute_ids)

    def build_features(self, feature_ids: IntArray) -> FloatArray:
        """Return a row for each id: its vector or its subwords' mean, then its one-hot style."""
        vectors, feature_ids = self.vectors, np.asarray(feature_ids, np.int64)
        part_rows: list[int] = []
        for feature_id in feature_ids[feature_ids % STYLE_COUNT == COMPOSED].tolist():
            parts = self._compositions[feature_id // STYLE_COUNT - self._vector_count]
            part_rows += len(parts), *parts
        features = np.zeros((len(feature_ids), vectors.width + STYLE_COUNT), dtype=np.float32)
        _fill_features(
            feature_ids, np.array(part_rows, np.int64), vectors.codes, vectors.scales, features
        )
        return features
