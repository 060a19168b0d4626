"""Bag-of-words features, with optional TF-IDF weighting."""

import unicodedata
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from spacy_affect.affects import FloatArray
from spacy_affect.errors import InputError, require_extra
from spacy_affect.text.markup import to_plain_text

with require_extra("classify"):
    from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
    from sklearn.preprocessing import normalize

# For each text, the contribution of each word to the logit of one label.
type WordContributions = list[dict[str, float]]

WORD_PATTERN = r"\b\w\w+\b"


def _preprocess_text(text: str) -> str:
    # Without NFC, a combining accent would split its word in two.
    return unicodedata.normalize("NFC", to_plain_text(text)).lower()


_create_counter = partial(
    CountVectorizer, preprocessor=_preprocess_text, token_pattern=WORD_PATTERN, dtype=np.float64
)


class BagOfWords:
    """A vectorizer that counts the terms in `vocabulary`, which are words or word pairs.

    With `idf`, the counts are log-scaled, multiplied by it and L2-normalized.
    """

    def __init__(self, vocabulary: list[str], idf: FloatArray | None) -> None:
        self.vocabulary, self.idf = vocabulary, idf
        max_ngram_length = 2 if any(" " in term for term in vocabulary) else 1
        self._counter = _create_counter(ngram_range=(1, max_ngram_length), vocabulary=vocabulary)

    @classmethod
    def fit_transform(
        cls, texts: Sequence[str], *, use_tfidf: bool, max_ngram_length: int = 1
    ) -> tuple[BagOfWords, Any]:
        """Return a vectorizer that is fitted to `texts`, and their sparse feature matrix.

        `max_ngram_length` is 1 or 2. Raises InputError if `texts` contain no words.
        """
        counter = _create_counter(ngram_range=(1, max_ngram_length))
        try:
            counts = counter.fit_transform(texts)
        except ValueError:
            raise InputError("The texts contain no words. Check --text-column.") from None
        terms = counter.get_feature_names_out()
        # Most word pairs occur in only one text, and those do not generalize.
        term_mask = (counts.getnnz(axis=0) > 1) | np.array([" " not in term for term in terms])
        counts = counts[:, term_mask].sorted_indices()
        idf = TfidfTransformer().fit(counts).idf_ if use_tfidf else None
        vectorizer = cls(list(terms[term_mask]), idf)
        return vectorizer, vectorizer._apply_tfidf(counts)

    def transform(self, texts: Sequence[str]) -> Any:
        """Return the sparse (text, term) feature matrix of `texts`."""
        return self._apply_tfidf(self._counter.transform(texts))

    def _apply_tfidf(self, counts: Any) -> Any:
        if self.idf is None:
            return counts
        counts.data = (1 + np.log(counts.data)) * self.idf[counts.indices]
        return normalize(counts)

    def compute_word_contributions(
        self, matrix: Any, weights: FloatArray, label_indices: Sequence[int]
    ) -> WordContributions:
        """Return what each word of each row of `matrix` adds to a linear model's logit.

        `weights` is the (label, term) matrix, and `label_indices` has the label to explain for each
        row. The contribution of a word pair is divided equally between its words.
        """
        result: WordContributions = [{} for _ in label_indices]
        for row, (label_index, by_word) in enumerate(zip(label_indices, result, strict=True)):
            entries = slice(matrix.indptr[row], matrix.indptr[row + 1])
            term_indices = matrix.indices[entries]
            products = matrix.data[entries] * weights[label_index, term_indices]
            for term_index, product in zip(term_indices.tolist(), products.tolist(), strict=True):
                for word in (words := self.vocabulary[term_index].split()):
                    by_word[word] = by_word.get(word, 0) + product / len(words)
        return result
