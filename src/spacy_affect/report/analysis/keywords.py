"""Keyword analysis: the words that are more frequent in some stories than in the rest.

Frequencies are document frequencies, so a word counts once in each story.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import rel_entr

from spacy_affect.affects import BoolArray, FloatArray, IntArray
from spacy_affect.report.corpus.articles import SPAN_COLUMNS
from spacy_affect.scores.batch import ScoredBatch
from spacy_affect.text.tokens import SpellingIndexCache, Tokens

# Stories are sorted by their hashes, so the first ones are a random sample.
MAX_SAMPLED_STORIES = 20_000
_MAX_WORDS_PER_CATEGORY = 6
_MIN_ARTICLE_COUNT = 3
_MIN_FREQUENCY_RATIO = 1.5
# The critical value of the log-likelihood ratio at p = 0.01 (chi-squared, one degree of freedom).
_MIN_KEYNESS = 6.63
# An affect word is positive or negative if it has that sign in this fraction of its stories.
_MIN_SIGN_AGREEMENT = 0.75


def _compute_keyness(count: FloatArray, size: Any, rest_count: FloatArray, rest_size: Any) -> Any:
    """Return Dunning's log-likelihood ratio for `count` of `size` and `rest_count` of `rest_size`.

    The result is zero where the first frequency is under `_MIN_FREQUENCY_RATIO` times the second.
    """
    pooled = (count + rest_count) / (size + rest_size)
    statistic = 2 * sum(
        rel_entr(observed, total * pooled) + rel_entr(total - observed, total * (1 - pooled))
        for observed, total in ((count, size), (rest_count, rest_size))
    )
    return np.where(count * rest_size >= _MIN_FREQUENCY_RATIO * rest_count * size, statistic, 0)


def _match_strata(in_cell: BoolArray, strata: IntArray) -> tuple[BoolArray, FloatArray]:
    """Return `in_cell` limited to strata that occur outside it, and weights for the other stories.

    The weights give the other stories the cell's distribution of `strata`, and sum to their
    effective sample size. Stories in stratum -1 are excluded.
    """
    in_rest = ~in_cell & (strata >= 0)
    cell_sizes = np.bincount(strata + 1, in_cell)[strata + 1]
    rest_sizes = np.bincount(strata + 1, in_rest)[strata + 1]
    weights = in_rest * cell_sizes / np.maximum(rest_sizes, 1)
    scale = weights.sum() / (weights @ weights) if weights.any() else 0
    return in_cell & (rest_sizes > 0), weights * scale


class KeywordIndex:
    """An inverted index with a posting for each distinct word of each story.

    A posting has the word's contribution to the story's valence, and the offsets of the sentence in
    which that is largest. Add every batch before the first query.
    """

    def __init__(self) -> None:
        self._word_ids: dict[str, int] = {}
        self._word_id_cache = SpellingIndexCache()
        self._batches: list[dict[str, Any]] = []
        self._story_count = 0

    def _look_up_word_ids(self, tokens: Tokens, indices: IntArray) -> IntArray:
        def assign_ids(spelling_indices: IntArray) -> list[int]:
            spellings = tokens.spellings.get_spellings(spelling_indices)
            words = (spelling.lower().removesuffix("'s") for spelling in spellings)
            return [self._word_ids.setdefault(word, len(self._word_ids)) for word in words]

        return self._word_id_cache.look_up(tokens.spellings, tokens.spelling[indices], assign_ids)

    def add_batch(self, stories: IntArray, batch: ScoredBatch, is_scored: BoolArray) -> None:
        """Index the words of `batch` where `is_scored`. `stories` has the story of each text.

        This uses the token arrays, since a word-level table would take as long as the scoring.
        """
        tokens, is_indexed = batch.tokens, is_scored & batch.tokens.is_word
        indices = np.flatnonzero(is_indexed)
        if self._story_count >= MAX_SAMPLED_STORIES or not len(indices):
            return
        self._story_count += len(stories)
        contributions = batch.compute_contributions()[indices]
        sentence_texts = tokens.text_of(tokens.sentence_starts)
        word_ids = self._look_up_word_ids(tokens, indices)
        keys = sentence_texts[tokens.sentence[indices]].astype(np.int64) << 32 | word_ids
        # One packed key sorts by text, then by word, then by descending absolute contribution.
        inverse_magnitudes = (0xFFFF / (1 + np.abs(contributions))).astype(np.int64)
        order = np.argsort(keys << 16 | inverse_magnitudes, kind="stable")
        run_starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        top_tokens = indices[order[run_starts]]
        sentences = tokens.sentence[top_tokens]
        texts = sentence_texts[sentences]
        has_words = np.logical_or.reduceat(is_indexed, tokens.sentence_starts)
        sentence_counts = np.bincount(sentence_texts, has_words)
        totals = np.add.reduceat(contributions[order], run_starts)
        starts, ends = tokens.sentence_offsets()
        self._batches.append({
            "story": stories[texts].astype(np.int32),
            "word": word_ids[order[run_starts]].astype(np.int32),
            "start": (starts[sentences] - tokens.text_starts[texts]).astype(np.int32),
            "end": (ends[sentences] - tokens.text_starts[texts]).astype(np.int32),
            "contribution": (totals / sentence_counts[texts]).astype(np.float32),
            "is_tagged": np.isin(top_tokens, batch.find_tags()[0], kind="table"),
        })  # fmt: skip

    @cached_property
    def _postings(self) -> dict[str, Any]:
        """The columns of all batches, sorted by word. Batches are emptied to limit peak memory."""
        order = np.concatenate([batch["word"] for batch in self._batches]).argsort(kind="stable")
        return {
            name: np.concatenate([batch.pop(name) for batch in self._batches])[order]
            for name in list(self._batches[0])
        }

    @cached_property
    def _vocabulary(self) -> pd.DataFrame:
        """A row for each word id. `kind` is "positive", "negative" or "other"."""
        postings, words = self._postings, list(self._word_ids)
        word_ids, contributions = postings["word"], postings["contribution"]
        counts = np.bincount(word_ids, minlength=len(words))
        is_tagged = np.bincount(word_ids, postings["is_tagged"], len(words)) > counts / 2
        positive_fractions = np.bincount(word_ids, contributions > 0, len(words)) / counts
        is_positive = is_tagged & (positive_fractions >= _MIN_SIGN_AGREEMENT)
        is_negative = is_tagged & (1 - positive_fractions >= _MIN_SIGN_AGREEMENT)
        return pd.DataFrame({
            "word": words,
            "articles": counts,
            "first_posting": counts.cumsum() - counts,
            "total_contribution": np.bincount(word_ids, contributions, len(words)),
            "kind": np.select([is_positive, is_negative], ["positive", "negative"], "other"),
            "is_candidate": [len(word) > 1 and any(map(str.isalpha, word)) for word in words],
        })  # fmt: skip

    def _add_examples(self, words: pd.DataFrame, story_mask: BoolArray) -> pd.DataFrame:
        """Add the span of the sentence where each word contributes most, within `story_mask`."""
        postings, rows = self._postings, []
        ranges = self._vocabulary.loc[words.index, ["first_posting", "articles"]]
        for first, count in ranges.to_numpy():
            is_allowed = story_mask[postings["story"][first : first + count]]
            magnitudes = np.abs(postings["contribution"][first : first + count])
            rows.append(first + np.where(is_allowed, magnitudes, -1).argmax())
        return words.assign(**{name: postings[name][np.array(rows, int)] for name in SPAN_COLUMNS})

    def find_top_contributors(self) -> pd.DataFrame:
        """Return the affect words that most raise and lower the mean valence, with examples."""
        is_indexed = np.bincount(self._postings["story"]) > 0
        words = self._vocabulary[self._vocabulary["kind"] != "other"]
        words = words.assign(contribution=words["total_contribution"] / is_indexed.sum())
        words = words.sort_values(["contribution", "word"], ascending=[False, True])
        positive = words[words["contribution"] > 0].head(_MAX_WORDS_PER_CATEGORY)
        negative = words[words["contribution"] < 0].tail(_MAX_WORDS_PER_CATEGORY)
        words = pd.concat([positive, negative])[["word", "articles", "contribution"]]
        return self._add_examples(words, is_indexed)

    def find_keywords(self, cells: Mapping[Any, IntArray], strata: pd.Series) -> pd.DataFrame:
        """Return the top affect words and the top other words of each cell, with examples.

        A keyword must be more frequent in the cell both per story and per unit of length.
        Otherwise every word would be a keyword of an outlet whose articles are long.

        Args:
            cells: The stories of each group or period. Its keys become the column `cell`.
            strata: Each story's stratum. The rest is weighted to match a cell's strata.
        """
        stories, words = self._postings["story"], self._vocabulary
        story_count = max(stories.max(), strata.index.max()) + 1
        bounds = np.append(words["first_posting"], len(stories)).astype(np.int32)
        matrix = csr_array((np.ones(bounds[-1], "f4"), stories, bounds), (len(words), story_count))
        lengths = np.bincount(stories, minlength=story_count)
        story_strata = np.where(lengths, strata.reindex(range(story_count), fill_value=-1), -1)
        tables = []
        for cell, members in cells.items():
            in_cell, weights = _match_strata(np.isin(np.arange(story_count), members), story_strata)
            counts, rest_counts = matrix @ in_cell.astype("f4"), matrix @ weights.astype("f4")
            is_frequent = (counts >= _MIN_ARTICLE_COUNT) & words["is_candidate"].to_numpy()
            counts = counts[is_frequent].astype(float)
            rest_counts = np.minimum(rest_counts[is_frequent], weights.sum())
            keyness = np.minimum(
                _compute_keyness(counts, in_cell.sum(), rest_counts, weights.sum()),
                _compute_keyness(counts, lengths @ in_cell, rest_counts, lengths @ weights),
            )
            table = words[is_frequent].assign(
                cell=cell,
                articles=counts.astype(int),
                share_of_articles=counts / in_cell.sum(),
                share_elsewhere=rest_counts / weights.sum(),
                keyness=keyness,
            )[keyness >= _MIN_KEYNESS]
            table = table.sort_values(["keyness", "word"], ascending=[False, True])
            top_words = table.groupby(table["kind"] == "other").head(_MAX_WORDS_PER_CATEGORY)
            tables.append(self._add_examples(top_words, in_cell))
        columns = ["cell", "word", "kind", "articles", "share_of_articles", "share_elsewhere"]
        return pd.concat(tables, ignore_index=True)[columns + SPAN_COLUMNS]
