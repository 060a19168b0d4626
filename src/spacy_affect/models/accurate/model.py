"""`AccurateModel`, which implements the model protocol. It imports PyTorch on first use."""

from collections.abc import Mapping
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from spacy_affect.cache import create_fork_safe_lock
from spacy_affect.models.accurate.attribution import compute_values_and_weights
from spacy_affect.models.accurate.masking import mask_passage
from spacy_affect.models.fast import model as fast
from spacy_affect.models.protocol import ENGLISH_ONLY, WordRatings
from spacy_affect.models.tone import convert_margins_to_tones
from spacy_affect.text.sentences import compute_passage_indices
from spacy_affect.text.tokens import Tokens
from spacy_affect.text.word_senses import substitute_senses
lazy from spacy_affect.models.accurate.adapted import AdaptedTransformer

ADAPTER_FILE = "adapter.safetensors"
FILES = (*fast.FILES, ADAPTER_FILE)
BUNDLED_DIRECTORY = Path(__file__).parent / "shipped"
# Loading takes seconds, so it has its own lock, which does not block the fast model's callers.
_LOAD_LOCK = create_fork_safe_lock()


class AccurateModel:
    """The transformer with `adapter` rates the text, and `recognizer` finds tags and names."""

    is_slow = True
    languages = ENGLISH_ONLY

    def __init__(self, recognizer: fast.FastModel, adapter: bytes) -> None:
        self.recognizer, self._adapter = recognizer, adapter
        self._transformer: AdaptedTransformer | None = None

    @property
    def transformer(self) -> AdaptedTransformer:
        """The transformer, which is loaded once, on first use."""
        with _LOAD_LOCK:
            self._transformer = self._transformer or AdaptedTransformer(self._adapter)
        return self._transformer

    def rate(self, tokens: Tokens) -> WordRatings:
        """Return the ratings of `tokens`. The transformer scores each passage separately."""
        tokens = substitute_senses(tokens)
        is_name = self.recognizer.find_names(tokens)
        sentence, is_word = tokens.sentence, tokens.is_word
        passage = compute_passage_indices(tokens)[sentence]
        bounds = passage.searchsorted(np.arange(passage[-1] + 2)).tolist()
        inputs = [mask_passage(tokens, is_name, start, end) for start, end in pairwise(bounds)]
        by_unit, by_passage = self.transformer.rate([masked.units for masked in inputs])
        unit_counts = np.array([len(masked.units) for masked in inputs])
        unit = np.concatenate([masked.unit_indices for masked in inputs])
        unit += (unit_counts.cumsum() - unit_counts)[passage]

        # The words of a name share the effect of its unit equally.
        effects = by_unit.effect[unit] / np.bincount(unit)[unit]
        valences = by_passage.valence[passage[tokens.sentence_starts]].clip(-1, 1)
        value, weight = compute_values_and_weights(effects, valences, sentence, is_word)
        # Shift the words' logits so that their mean in each sentence equals the passage's logits.
        logits = by_unit.emotion_logits[:, unit]
        sums = np.array([np.bincount(sentence, row * is_word) for row in logits])
        logits += by_passage.emotion_logits[:, passage]
        logits -= (sums / np.bincount(sentence, is_word).clip(1e-9))[:, sentence]
        odds = np.exp(by_unit.tone_logits - by_unit.tone_logits.max(axis=0))
        tone = convert_margins_to_tones((odds[2] - odds[0]) / odds.sum(axis=0))[unit]
        tags = self.recognizer.rate(tokens).affects
        return WordRatings(tags, value, weight, logits, np.ones(len(tokens), np.float32), tone)

    def to_files(self) -> dict[str, bytes]:
        """Return the contents of `FILES`, by file name. The base model is not included."""
        return self.recognizer.to_files() | {ADAPTER_FILE: self._adapter}

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> AccurateModel:
        """Load the `files` that `to_files` returned."""
        return cls(fast.FastModel.from_files(files), files[ADAPTER_FILE])

    def __reduce__(self) -> tuple[Any, ...]:
        return AccurateModel, (self.recognizer, self._adapter)


@cache
def load_bundled_model() -> AccurateModel:
    """Return the accurate model that the package contains. It is loaded once."""
    return AccurateModel(fast.load_bundled_model(), (BUNDLED_DIRECTORY / ADAPTER_FILE).read_bytes())
