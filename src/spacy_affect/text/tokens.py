"""The words and punctuation of a batch of texts, as arrays."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from spacy_affect.affects import BoolArray, IntArray
from spacy_affect.cache import CACHE_LOCK, ComputeValues, IndexCache


class SpellingTable(list[str]):
    """An append-only list of normalized token strings, so an index into it can key a cache."""

    def __init__(self) -> None:
        super().__init__()
        self.index_by_spelling: dict[str, int] = {}

    def get_spellings(self, indices: IntArray) -> list[str]:
        """Return the spellings at `indices`."""
        return list(map(self.__getitem__, indices.tolist()))

    def intern_spelling(self, spelling: str) -> int:
        """Return the index of `spelling` in `index_by_spelling`, appending it if it is absent."""
        with CACHE_LOCK:
            index = self.index_by_spelling.setdefault(spelling, len(self))
            if index == len(self):
                self.append(spelling)
            return index

    def add_spelling(self, spelling: str) -> int:
        """Return an index for `spelling`. The caller holds `CACHE_LOCK` if the table is shared.

        Words are appended without interning, since only punctuation is looked up by its string.
        """
        if not spelling.isalnum():
            return self.intern_spelling(spelling)
        self.append(spelling)
        return len(self) - 1


@dataclass(slots=True)
class Tokens:
    """The input of a model: the tokens of a batch of texts, without markup and links.

    Attributes:
        joined: The original texts, separated by one space. All offsets index this string.
        text_starts: The offset of each text, followed by the offset of the end.
        spellings: Normalized token strings: encoding errors repaired, and accents removed.
        starts: Each token's start offset.
        ends: Each token's end offset.
        spelling: Each token's index in `spellings`.
        traits: Each token's bit flags, which `spacy_affect.text.flags` defines.
        is_word: False for each token that is punctuation.
        capital_counts: True for each token whose capital is not explained by its position or by
            its sentence's letter case.
        sentence: Each token's sentence index.
        sentence_starts: The index of each sentence's first token.
        in_ordinary_case: False for each sentence in Title Case or upper case.
        is_placeholder: True for each token whose spelling replaces a lexicon term, or None if
            there is no such token.
    """

    joined: str
    text_starts: IntArray
    spellings: SpellingTable
    starts: IntArray
    ends: IntArray
    spelling: IntArray
    traits: IntArray
    is_word: BoolArray
    capital_counts: BoolArray
    sentence: IntArray
    sentence_starts: IntArray
    in_ordinary_case: BoolArray
    is_placeholder: BoolArray | None = None

    def __len__(self) -> int:
        return len(self.starts)

    def words(self) -> list[str]:
        """Return each token's normalized spelling."""
        return self.spellings.get_spellings(self.spelling)

    def list_original_words(self) -> list[str]:
        """Return each token as it is written in the text, with its accents and script.

        A lexicon term is still returned as its placeholder, so that lexicons apply to every model.
        """
        offsets = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        words = [self.joined[start:end] for start, end in offsets]
        for index in () if self.is_placeholder is None else self.is_placeholder.nonzero()[0]:
            words[index] = self.spellings[self.spelling[index]]
        return words

    def text_of(self, tokens: IntArray) -> IntArray:
        """Return the index of the text that contains each of the token indices `tokens`."""
        return self.text_starts.searchsorted(self.starts[tokens], side="right") - 1

    def text_bounds(self) -> IntArray:
        """Return the index of each text's first token, followed by the token count."""
        return self.starts.searchsorted(self.text_starts)

    def sentence_bounds(self) -> IntArray:
        """Return the index of each text's first sentence, followed by the sentence count."""
        return self.starts[self.sentence_starts].searchsorted(self.text_starts)

    def sentence_offsets(self) -> tuple[IntArray, IntArray]:
        """Return the start offsets and the end offsets of the sentences."""
        return self.starts[self.sentence_starts], self.ends[np.roll(self.sentence_starts, -1) - 1]

    def select(self, kept: IntArray) -> Tokens:
        """Return only the tokens at the ascending indices `kept`, with sentences renumbered."""
        sentence = self.sentence[kept]
        is_sentence_start = np.diff(sentence, prepend=-1) > 0
        return replace(
            self,
            starts=self.starts[kept],
            ends=self.ends[kept],
            spelling=self.spelling[kept],
            capital_counts=self.capital_counts[kept],
            traits=self.traits[kept],
            is_word=self.is_word[kept],
            sentence=is_sentence_start.cumsum() - 1,
            sentence_starts=is_sentence_start.nonzero()[0],
            in_ordinary_case=self.in_ordinary_case[sentence[is_sentence_start]],
            is_placeholder=None if self.is_placeholder is None else self.is_placeholder[kept],
        )


class SpellingTableCache[Value]:
    """One cached value, which is discarded with its `SpellingTable`. That bounds its memory."""

    def __init__(self) -> None:
        self._entry: tuple[SpellingTable, Value] | None = None

    def get(self, spellings: SpellingTable, create_value: Callable[[], Value]) -> Value:
        """Return the value for `spellings`, calling `create_value` if the table has changed."""
        with CACHE_LOCK:
            if self._entry is None or self._entry[0] is not spellings:
                self._entry = spellings, create_value()
            return self._entry[1]


class SpellingIndexCache:
    """An `IndexCache` whose keys are `spelling_index * variant_count + variant`."""

    def __init__(self, variant_count: int = 1) -> None:
        self._variant_count = variant_count
        self._cache = SpellingTableCache[IndexCache]()

    def look_up(self, spellings: SpellingTable, keys: IntArray, compute: ComputeValues) -> IntArray:
        """Return the value for each of `keys`, calling `compute` with the distinct new ones."""
        cache = self._cache.get(spellings, IndexCache)
        return cache.look_up(keys, len(spellings) * self._variant_count, compute)

    def __reduce__(self) -> tuple[type[SpellingIndexCache], tuple[int]]:
        return SpellingIndexCache, (self._variant_count,)
