"""`FastModel`, which implements the model protocol with word vectors and a small network."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np

from spacy_affect.affects import AFFECTS, EMOTIONS, BoolArray
from spacy_affect.archive import deserialize_archive, serialize_archive
from spacy_affect.errors import InputError
from spacy_affect.kernels.decorator import BoolMatrix, FloatMatrix, kernel
from spacy_affect.models.fast import network as layout
from spacy_affect.models.fast.encoder_cache import COMMON_WORDS_FILE, CommonWords, EncoderCache
from spacy_affect.models.fast.features import NAME_ID, STYLE_COUNT, FeatureIndex
from spacy_affect.models.fast.network import MAX_LOG_WEIGHT, Network
from spacy_affect.models.fast.vectors import (
    BUNDLED_DIRECTORY,
    VECTORS_FILE,
    WordVectors,
    load_vectors,
)
from spacy_affect.models.protocol import ENGLISH_ONLY, WordRatings
from spacy_affect.models.tone import convert_margins_to_tones
from spacy_affect.text.tokens import SpellingTableCache, Tokens
from spacy_affect.text.word_senses import substitute_senses

NETWORK_FILE = "network.npz"
FILES = (VECTORS_FILE, NETWORK_FILE)
FORMAT_VERSION = 2

# Blocks of this many tokens keep the convolutions inside the CPU cache.
_BLOCK_TOKENS = 2048
_AFFECT_COUNT, _EMOTION_COUNT = len(AFFECTS), len(EMOTIONS)
_FIRST_LOGIT = layout.EMOTION_LOGITS.start


@kernel
def _split_outputs(
    outputs: FloatMatrix, start: int, tags: BoolMatrix, logits: FloatMatrix, scalars: FloatMatrix
) -> None:
    """Fill the tokens from `start`. The rows of `scalars` are two log weights, value and tone."""
    for token in range(start, start + len(outputs)):
        row = outputs[token - start]
        for affect in range(_AFFECT_COUNT):
            tags[token, affect] = row[affect] > 0
        for emotion in range(_EMOTION_COUNT):
            logits[token, emotion] = row[_FIRST_LOGIT + emotion]
        for index, column in enumerate((layout.VALENCE_WEIGHT, layout.EMOTION_WEIGHT)):
            scalars[index, token] = max(min(row[column], MAX_LOG_WEIGHT), -MAX_LOG_WEIGHT)
        scalars[2, token], scalars[3, token] = row[layout.VALUE], row[layout.TONE]


class FastModel:
    """Word `vectors`, a `network`, and the `correctable` words, whose typos it was trained on."""

    is_slow = False
    languages = ENGLISH_ONLY

    def __init__(
        self, vectors: WordVectors, network: Network, correctable: Sequence[str] = ()
    ) -> None:
        self.vectors, self.network, self.correctable = vectors, network, correctable
        self.common_words: CommonWords | None = None
        self._cache = SpellingTableCache[EncoderCache]()

    def _create_cache(self) -> EncoderCache:
        feature_index = FeatureIndex(self.vectors, self.correctable)
        return EncoderCache(self.network, feature_index, self.common_words)

    def find_names(self, tokens: Tokens) -> BoolArray:
        """Return True for each of `tokens` that is a listed name, or unknown and capitalised."""
        feature_index = self._cache.get(tokens.spellings, self._create_cache).feature_index
        return np.asarray(feature_index.look_up_ids(tokens) == NAME_ID)

    def rate(self, tokens: Tokens) -> WordRatings:
        """Return the ratings of `tokens`. The network runs on blocks of whole sentences."""
        tokens = substitute_senses(tokens)
        encoder_cache = self._cache.get(tokens.spellings, self._create_cache)
        rows, count = encoder_cache.look_up_tokens(tokens), len(tokens)
        bounds = [0, count]
        if count > _BLOCK_TOKENS:
            block_starts = tokens.sentence_starts[tokens.sentence[::_BLOCK_TOKENS]]
            bounds = [*np.unique(block_starts).tolist(), count]
        tags = np.empty((count, _AFFECT_COUNT), bool)
        logits = np.empty((count, _EMOTION_COUNT), np.float32)
        scalars = np.empty((4, count), np.float32)
        for start, end in pairwise(bounds):
            outputs = encoder_cache.compute_outputs(rows[start:end], tokens.sentence[start:end])
            _split_outputs(outputs, start, tags, logits, scalars)
        weights, values = np.exp(scalars[:2]), np.tanh(scalars[2:])
        has_tone = self.network.output_count > layout.TONE
        tone = convert_margins_to_tones(values[1]) if has_tone else None
        return WordRatings(tags.T, values[0], weights[0], logits.T, weights[1], tone)

    def to_files(self) -> dict[str, bytes]:
        """Return the contents of `FILES`, by file name."""
        header = {"dilations": self.network.dilations, "correctable": list(self.correctable)}
        network = serialize_archive(FORMAT_VERSION, header, self.network.weights)
        return {VECTORS_FILE: self.vectors.to_bytes(), NETWORK_FILE: network}

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> FastModel:
        """Load the `files` that `to_files` returned. Raise InputError if one is damaged."""
        return cls.from_weights(WordVectors.from_bytes(files[VECTORS_FILE]), files[NETWORK_FILE])

    @classmethod
    def from_weights(cls, vectors: WordVectors, data: bytes) -> FastModel:
        """Load the network in `data`. Raise InputError if it does not match `vectors`."""
        header, weights = deserialize_archive(data, FORMAT_VERSION, NETWORK_FILE)
        try:
            network = Network(header["dilations"], weights)
        except KeyError as error:
            raise InputError(f"{NETWORK_FILE} lacks {error}. Restore it or retrain.") from None
        feature_count = vectors.width + STYLE_COUNT
        if network.feature_count != feature_count or network.output_count < layout.TONE:
            raise InputError(f"{NETWORK_FILE} has the wrong shape for its {VECTORS_FILE}. Retrain.")
        return cls(vectors, network, header.get("correctable", ()))

    def __reduce__(self) -> tuple[Any, ...]:
        return FastModel.from_files, (self.to_files(),)


@cache
def load_bundled_model() -> FastModel:
    """Return the fast model that the package contains. It is loaded once."""
    model = FastModel.from_weights(load_vectors(), (BUNDLED_DIRECTORY / NETWORK_FILE).read_bytes())
    common_words_path = BUNDLED_DIRECTORY / COMMON_WORDS_FILE
    model.common_words = CommonWords.from_bytes(common_words_path.read_bytes())
    return model
