"""The encoder's output for each feature id: precomputed for common words, cached for the rest."""

from dataclasses import dataclass

import numpy as np

from spacy_affect.affects import FloatArray, IntArray
from spacy_affect.archive import deserialize_archive, serialize_archive
from spacy_affect.cache import IndexCache, ensure_capacity
from spacy_affect.models.fast.features import PLAIN, STYLE_COUNT, FeatureIndex, compute_cache_keys
from spacy_affect.models.fast.network import Network
from spacy_affect.models.fast.vectors import WordVectors
from spacy_affect.text.tokens import SpellingIndexCache, Tokens
lazy from spacy_affect.models.fast.forward import ForwardPass

COMMON_WORDS_FILE = "common_words.npz"
FORMAT_VERSION = 1

_COMMON_WORD_COUNT = 30_000
# Blocks of this many words keep the hidden layer inside the CPU cache.
_BLOCK_WORDS = 192


@dataclass(frozen=True)
class CommonWords:
    """The precomputed initial states and context-free outputs of the most frequent words."""

    feature_ids: IntArray
    states: FloatArray
    outputs: FloatArray

    @classmethod
    def from_network(cls, network: Network, vectors: WordVectors) -> CommonWords:
        """Encode the first words of `vectors`, which are the most frequent, with `network`."""
        feature_ids = np.arange(min(_COMMON_WORD_COUNT, len(vectors.words))) * STYLE_COUNT + PLAIN
        cache = EncoderCache(network, FeatureIndex(vectors))
        rows = cache.look_up_features(feature_ids)
        states = cache.states[rows, : network.width]
        return cls(feature_ids, states, cache.outputs[rows, : network.output_count])

    def to_bytes(self) -> bytes:
        """Return the contents of `COMMON_WORDS_FILE`."""
        arrays = {"forms": self.feature_ids, "states": self.states, "outputs": self.outputs}
        return serialize_archive(FORMAT_VERSION, {}, arrays)

    @classmethod
    def from_bytes(cls, data: bytes) -> CommonWords:
        """Load the `data` that `to_bytes` returned. Raise InputError if it is damaged."""
        _, arrays = deserialize_archive(data, FORMAT_VERSION, COMMON_WORDS_FILE)
        return cls(arrays["forms"], arrays["states"], arrays["outputs"])


class EncoderCache:
    """A row of initial `states` and of context-free `outputs` for each feature id used so far.

    Rows are appended under `CACHE_LOCK` and never change, so they can be read without the lock.
    """

    def __init__(
        self, network: Network, feature_index: FeatureIndex, common: CommonWords | None = None
    ) -> None:
        self.feature_index, self.forward_pass = feature_index, ForwardPass(network)
        self.states, self.outputs = self.forward_pass.allocate_encoded(0)
        self._rows_by_id, self._rows_by_key = IndexCache(), SpellingIndexCache(variant_count=2)
        self._row_count = 0
        if common:
            id_count = len(feature_index)
            self._rows_by_id.look_up(common.feature_ids, id_count, lambda _: self._copy(common))

    def look_up_tokens(self, tokens: Tokens) -> IntArray:
        """Return the row of each of `tokens`, encoding those that are not cached."""

        def find_rows(keys: IntArray) -> IntArray:
            feature_ids = self.feature_index.compute_ids(tokens.spellings, keys)
            return self.look_up_features(np.array(feature_ids))

        return self._rows_by_key.look_up(tokens.spellings, compute_cache_keys(tokens), find_rows)

    def look_up_features(self, feature_ids: IntArray) -> IntArray:
        """Return the row of each of `feature_ids`, encoding those that are not cached."""
        return self._rows_by_id.look_up(feature_ids, len(self.feature_index), self._encode)

    def compute_outputs(self, rows: IntArray, sentence: IntArray) -> FloatArray:
        """Return the padded outputs of tokens with these `rows` and `sentence` indices."""
        return self.forward_pass.apply_context((self.states, self.outputs), rows, sentence)[0]

    def _reserve_rows(self, count: int) -> IntArray:
        self._row_count += count
        self.states = ensure_capacity(self.states, self._row_count)
        self.outputs = ensure_capacity(self.outputs, self._row_count)
        return np.arange(self._row_count - count, self._row_count)

    def _copy(self, common: CommonWords) -> IntArray:
        rows = self._reserve_rows(len(common.feature_ids))
        for table, values in ((self.states, common.states), (self.outputs, common.outputs)):
            table[: len(values), : values.shape[1]] = values
        return rows

    def _encode(self, feature_ids: IntArray) -> IntArray:
        first_row, rows = self._row_count, self._reserve_rows(len(feature_ids))
        for start in range(0, len(feature_ids), _BLOCK_WORDS):
            features = self.feature_index.build_features(feature_ids[start : start + _BLOCK_WORDS])
            block = slice(first_row + start, first_row + start + len(features))
            self.forward_pass.encode(features, self.states[block], self.outputs[block])
        return rows
