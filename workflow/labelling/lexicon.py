"""The NRC lexicon, extended to inflections and filtered with the teacher's rating of each word.

The teacher's rating of a word without context is the start of its vector: valence, then emotions.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from importlib import resources
from pathlib import Path
from typing import NamedTuple

import numpy as np
from spacy.lang.en.stop_words import STOP_WORDS

from spacy_affect.affects import AFFECTS, EMOTIONS, FloatArray
from spacy_affect.errors import require_extra
from spacy_affect.models.fast.vectors import (
    RATING_COLUMN_COUNT,
    RESERVED_WORDS,
    WordVectors,
    load_vectors,
)
from spacy_affect.text.identity import IDENTITY_TERMS
from workflow.labelling.neutral_senses import NON_AFFECT_WORDS
from workflow.schema import UNLABELLED

with require_extra("train"):
    import simplemma
    from nltk.stem.snowball import EnglishStemmer

# The affect names of each lower-case word.
LexiconEntries = Mapping[str, list[str]]

_FUNCTION_WORDS = STOP_WORDS - {"serious", "alone", "empty"}
_POSITIVE_AFFECTS = frozenset({"joy", "trust", "positive"})
_NEGATIVE_AFFECTS = frozenset({"anger", "disgust", "fear", "sadness", "negative"})
_NEUTRAL_EMOTIONS = ("anticipation", "surprise")

# The weight of a word's emotion probabilities in its valence.
_EMOTION_WEIGHT = 0.25
# Above this absolute valence, a word is positive or negative.
_POLAR_VALENCE = 0.18
# Above this absolute valence, a word with no affects is unlabelled instead of neutral.
_LIKELY_AFFECT_VALENCE = 0.33
# Above this probability, a word clearly conveys an emotion.
_CLEAR_EMOTION_PROBABILITY = 0.3
# Below this probability, an emotion that the lexicon lists is removed.
_MIN_EMOTION_PROBABILITY = 0.02
# Above this cosine similarity, a word inherits the entry of a word with the same stem.
_MIN_FAMILY_SIMILARITY = 0.55

# Few rated data sets label these emotions, so they also count as clear for a word whose cosine
# similarity to one of their seed words is above _MIN_SEED_SIMILARITY.
_SEED_WORDS = {
    "anticipation": "anticipate anticipation await eager expectation hope",
    "surprise": "surprise astonished amazed unexpected sudden",
    "trust": "trust reliable faith",
}
_MIN_SEED_SIMILARITY = 0.5

stem_word = cache(EnglishStemmer().stem)


@cache
def lemmatize_word(word: str) -> str:
    """Return the lower-case English lemma of `word`."""
    return str(simplemma.lemmatize(word, "en")).lower()


def load_nrc_entries() -> LexiconEntries:
    """Read the NRC lexicon from the installed nrclex package, since it may not be redistributed."""
    with require_extra("train"):
        file = resources.files("nrclex.data") / "nrc_en.json"
    entries: LexiconEntries = json.loads(file.read_text(encoding="utf-8"))
    return entries


def _normalize_vector(vector: FloatArray) -> FloatArray:
    return vector / np.linalg.norm(vector)


def encode_affect_mask(affects: Iterable[str]) -> int:
    """Return the bit mask of the names `affects`, in which bit i is `AFFECTS[i]`."""
    return sum(1 << AFFECTS.index(affect) for affect in set(affects))


class WordPrior(NamedTuple):
    """A word's labels and ratings without context.

    Attributes:
        mask: Its affect mask, or `UNLABELLED` if it probably has affects that the lexicon lacks.
        valence: The teacher's valence, adjusted by the emotion probabilities.
        strength: The maximum of the absolute valence and the emotion probabilities.
        neutral_emotion: The maximum probability or seed similarity of anticipation and surprise.
    """

    mask: int = 0
    valence: float = 0
    strength: float = 0
    neutral_emotion: float = 0


class Lexicon:
    """Lexicon `entries` with word `vectors`. `look_up(word)` returns a cached `WordPrior`."""

    def __init__(self, entries: LexiconEntries, vectors: WordVectors) -> None:
        self.entries, self.vectors = entries, vectors
        self._words_by_stem: defaultdict[str, list[str]] = defaultdict(list)
        for word in entries:
            self._words_by_stem[stem_word(word)].append(word)
        self._seed_vectors = {}
        for emotion, words in _SEED_WORDS.items():
            seeds = [vectors.get_vectors([vectors.rows[word]])[0] for word in words.split()]
            self._seed_vectors[emotion] = np.array(list(map(_normalize_vector, seeds)))
        self.look_up = cache(self._compute_prior)

    @classmethod
    def from_vectors_file(cls, entries: LexiconEntries, path: Path | None = None) -> Lexicon:
        """Create a lexicon of `entries` with the vectors in `path`, or with the bundled ones."""
        return cls(entries, load_vectors(path))

    def _find_vector(self, word: str) -> FloatArray | None:
        row = self.vectors.find_row(word)
        if row is None or row < len(RESERVED_WORDS):
            return None
        return self.vectors.get_vectors([row])[0]

    def _find_related_entry(self, word: str, vector: FloatArray) -> str | None:
        """Return the entry most similar to `vector` with the stem of `word` or of its lemma.

        Similarity is required, because unrelated words can have the same stem.
        """
        best_entry, best_similarity = None, _MIN_FAMILY_SIMILARITY
        for stem in (stem_word(word), stem_word(lemmatize_word(word))):
            for entry in self._words_by_stem.get(stem, ()):
                if (entry_vector := self._find_vector(entry)) is not None:
                    similarity = float(_normalize_vector(vector) @ _normalize_vector(entry_vector))
                    if similarity > best_similarity:
                        best_entry, best_similarity = entry, similarity
        return best_entry

    def _compute_prior(self, word: str) -> WordPrior:
        """Return the prior of the lower-case `word`."""
        word = word.removesuffix("'s") or word
        vector = self._find_vector(word)
        if word in IDENTITY_TERMS or word in NON_AFFECT_WORDS or word in _FUNCTION_WORDS:
            return WordPrior()
        lemma = lemmatize_word(word)
        if vector is None:
            return WordPrior(UNLABELLED if lemma in self.entries else 0)

        # An inflection's entry often has fewer affects than its lemma's, so both are used.
        matches = [form for form in (word, lemma) if form in self.entries]
        entry = matches[0] if matches else self._find_related_entry(word, vector)
        if entry in NON_AFFECT_WORDS or (lemma in NON_AFFECT_WORDS and entry != word):
            return WordPrior()
        affects = {*self.entries[form] for form in matches or filter(None, [entry])}

        emotions = dict(zip(EMOTIONS, vector[1:RATING_COLUMN_COUNT].tolist(), strict=True))
        # Without context, words for events ("shot", "died") have emotions but little valence.
        valence = float(vector[0]) + _EMOTION_WEIGHT * sum(
            probability * ((name in _POSITIVE_AFFECTS) - (name in _NEGATIVE_AFFECTS))
            for name, probability in emotions.items()
        )
        similarities = {
            name: (seeds @ _normalize_vector(vector)).max()
            for name, seeds in self._seed_vectors.items()
        }
        clear_emotions = {
            name
            for name, probability in emotions.items()
            if probability > _CLEAR_EMOTION_PROBABILITY
            or similarities.get(name, 0) > _MIN_SEED_SIMILARITY
        }
        affects -= {
            name
            for name in emotions.keys() - clear_emotions
            if emotions[name] < _MIN_EMOTION_PROBABILITY
        }
        if affects:
            affects |= clear_emotions
        if valence > _POLAR_VALENCE:
            affects -= _NEGATIVE_AFFECTS
        elif valence < -_POLAR_VALENCE:
            affects &= _NEGATIVE_AFFECTS | (clear_emotions - _POSITIVE_AFFECTS)
        else:
            affects &= clear_emotions
        is_likely_affect = abs(valence) > _LIKELY_AFFECT_VALENCE or bool(clear_emotions)
        return WordPrior(
            encode_affect_mask(affects) or (UNLABELLED if is_likely_affect else 0),
            valence,
            strength=max(abs(valence), *emotions.values()),
            neutral_emotion=max(
                max(float(similarities[name]), emotions[name]) for name in _NEUTRAL_EMOTIONS
            ),
        )
