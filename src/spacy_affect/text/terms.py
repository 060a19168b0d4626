"""Match many words and phrases at once, in time that is independent of their number.

Terms are stored in a trie whose edges are word ids. A token can match several words, through case,
inflections and wildcards, so each spelling is mapped to the id of a set of word ids.
"""

import re
from array import array
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from spacy_affect.affects import IntArray
from spacy_affect.cache import CACHE_LOCK
from spacy_affect.errors import InputError
from spacy_affect.kernels.decorator import BoolVector, IntMatrix, IntVector, kernel
from spacy_affect.text.boundaries import MAX_SENTENCE_TOKENS
from spacy_affect.text.scanner import scan_texts
from spacy_affect.text.tokens import SpellingIndexCache, Tokens

WILDCARD = "*"
_CLITIC_PATTERN = re.compile(r"'(?:s|ll|d|re|ve)$", re.IGNORECASE)
_MAX_INITIALISM_LENGTH = 3


def tokenize_terms(terms: Sequence[str]) -> list[tuple[str, ...]]:
    """Return the normalized tokens of each of `terms`, or () for a term without a word.

    Hyphens are dropped, and a trailing wildcard stays on the last token.
    """
    tokens = scan_texts([term.strip().removesuffix(WILDCARD) for term in terms], use_cache=False)
    spellings, is_word = tokens.words(), tokens.is_word.tolist()
    term_words = []
    for term, (start, end) in zip(terms, pairwise(tokens.text_bounds().tolist()), strict=True):
        words = [word.removesuffix(".") or word for word in spellings[start:end] if word != "-"]
        if words and term.strip().endswith(WILDCARD):
            words[-1] += WILDCARD
        term_words.append(tuple(words) if any(is_word[start:end]) else ())
    return term_words


def check_term(term: str, words: tuple[str, ...], location: str) -> None:
    """Raise InputError, naming `location`, if `term` has no `words` or has an inner wildcard."""
    if not words or WILDCARD in term.strip()[:-1]:
        raise InputError(f"{location}: a term must have a word, with {WILDCARD} only at its end.")


@kernel
def _select_disjoint(
    starts: IntVector, ends: IntVector, groups: IntVector, group_ends: IntVector, order: IntVector
) -> int:
    """Select each match in `order` that starts after the last selected match of its group.

    The selected matches are moved to the front of `order`, and their count is returned.
    """
    count = 0
    for match in order:
        if starts[match] >= group_ends[groups[match]]:
            group_ends[groups[match]], order[count] = ends[match], match
            count += 1
    return count


@dataclass(slots=True)
class TermMatches:
    """Token ranges in ascending order, with exclusive ends, and the term that each one matches."""

    start_indices: IntArray
    end_indices: IntArray
    term_indices: IntArray

    def __len__(self) -> int:
        return len(self.start_indices)

    def take(self, rows: IntArray) -> TermMatches:
        """Return the matches at the indices `rows`."""
        starts, ends = self.start_indices[rows], self.end_indices[rows]
        return TermMatches(starts, ends, self.term_indices[rows])

    def drop_overlaps(self, groups: IntArray | None = None) -> TermMatches:
        """Return the leftmost-longest matches, so that none overlaps another of its group.

        `groups` holds each match's group index. By default all matches are in one group.
        """
        starts, ends = self.start_indices, self.end_indices
        groups = np.zeros_like(starts) if groups is None else groups
        group_ends = np.zeros(groups.max(initial=0) + 1, dtype=np.int64)
        # One combined key sorts several times faster than three keys.
        keys = (starts * len(group_ends) + groups) * MAX_SENTENCE_TOKENS + starts - ends
        order = keys.argsort(kind="stable")
        return self.take(order[: _select_disjoint(starts, ends, groups, group_ends, order)])

    def expand_ranges(self) -> tuple[IntArray, IntArray]:
        """Return the index of every token in a match, and the index of that match."""
        sizes = self.end_indices - self.start_indices
        rows = np.arange(len(sizes)).repeat(sizes)
        return np.arange(len(rows)) + (self.end_indices - sizes.cumsum())[rows], rows


class _Trie(NamedTuple):
    """A trie in compressed sparse row form. Node 0 is the root, which has an edge for every word.

    Attributes:
        edge_starts: The index of each node's first edge, followed by the edge count.
        edge_words: Each edge's word id, ascending within a node.
        edge_nodes: Each edge's child node.
        term_starts: The index in `term_indices` of each node's first term, followed by the count.
        term_indices: The terms, ordered by the node at which they end.
    """

    edge_starts: IntVector
    edge_words: IntVector
    edge_nodes: IntVector
    term_starts: IntVector
    term_indices: IntVector


def _build_trie(terms: Sequence[tuple[str, ...]], word_ids: dict[str, int]) -> _Trie:
    edges = {(0, word_id): word_id + 1 for word_id in range(len(word_ids))}
    end_nodes = []
    for words in terms:
        node = 0
        for word in words:
            node = edges.setdefault((node, word_ids[word]), len(edges) + 1)
        end_nodes.append(node)
    parents, edge_words = np.array(list(edges), dtype=np.int64).reshape(-1, 2).T
    edge_order, term_order = np.lexsort((edge_words, parents)), np.argsort(end_nodes, kind="stable")
    nodes = np.arange(len(edges) + 2)
    edge_starts = parents[edge_order].searchsorted(nodes)
    term_starts = np.sort(end_nodes).searchsorted(nodes)
    return _Trie(edge_starts, edge_words[edge_order], edge_order + 1, term_starts, term_order)


@kernel
def _search_trie(
    trie: _Trie,
    set_ids: IntVector,
    set_starts: IntVector,
    set_words: IntVector,
    is_hyphen: BoolVector,
    sentence: IntVector,
    queue: IntVector,
    matches: IntMatrix,
) -> int:
    """Return the match count, and write as many matches as fit into the columns of `matches`.

    The rows of `matches` are the fields of `TermMatches`. A token whose set id is k can be any word
    in `set_words[set_starts[k] : set_starts[k + 1]]`, and set 0 is empty. `queue` is the buffer of
    nodes for the breadth-first search from each token.
    """
    edge_starts, edge_words, edge_nodes, term_starts, term_indices = trie

    def find_child(parent: int, word: int) -> int:
        """Return the child for `word`, or 0 if none. Numba's searchsorted would import SciPy."""
        low, high = (edge_starts[parent], edge_starts[parent + 1] - 1) if parent else (word, word)
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if edge_words[middle] < word else (low, middle)
        return edge_nodes[low] if edge_words[low] == word else 0

    count = 0
    for start in range(len(set_ids)):
        token, head, tail, queue[0] = start, 0, int(set_ids[start] > 0), 0
        while head < tail and token < len(set_ids) and sentence[token] == sentence[start]:
            level, head = range(head, tail), tail
            for queue_index in level:
                for member in range(set_starts[set_ids[token]], set_starts[set_ids[token] + 1]):
                    node = find_child(queue[queue_index], set_words[member])
                    if not node:
                        continue
                    if edge_starts[node] < edge_starts[node + 1]:
                        queue[tail], tail = node, tail + 1
                    for index in range(term_starts[node], term_starts[node + 1]):
                        if count < matches.shape[1]:
                            matches[0, count], matches[1, count] = start, token + 1
                            matches[2, count] = term_indices[index]
                        count += 1
            token += 2 if token + 1 < len(set_ids) and is_hyphen[token + 1] else 1
    return count


def _is_case_compatible(spelling: str, word: str) -> bool:
    """Return whether `spelling` has the first capital of `word`, or all those of a short `word`.

    So "Nato" matches "NATO", but "Who" does not match "WHO".
    """
    offsets = [offset for offset, letter in enumerate(word) if letter.isupper()]
    is_short = len(word.removesuffix(WILDCARD)) <= _MAX_INITIALISM_LENGTH
    return all(spelling[i : i + 1].isupper() for i in (offsets if is_short else offsets[:1]))


class TermMatcher:
    """A matcher for sequences of whole words within a sentence.

    A hyphen matches a space, and a clitic such as "'s" is ignored. A word with a capital requires
    one in the text. If several terms match the same tokens, those that need no variant are listed
    first, and ties are in the order of `terms`.

    Args:
        terms: The words of each term, from `tokenize_terms`.
        list_variants: A function that returns the additional spellings of a word.
    """

    def __init__(
        self,
        terms: Sequence[tuple[str, ...]],
        list_variants: Callable[[str], Iterable[str]] | None = None,
    ) -> None:
        self._arguments = terms, list_variants
        self._words = list(dict.fromkeys([*words for words in terms]))
        self._trie = _build_trie(terms, {word: index for index, word in enumerate(self._words)})
        self._ids_by_spelling: dict[str, tuple[int, ...]] = {}
        self._ids_by_prefix: dict[str, tuple[int, ...]] = {}
        for word_id, word in enumerate(self._words):
            is_prefix = word.endswith(WILDCARD) and word != WILDCARD
            table = self._ids_by_prefix if is_prefix else self._ids_by_spelling
            key = word[: -1 if is_prefix else None].lower()
            table[key] = (*table.get(key, ()), word_id)
        for word_id, word in enumerate(self._words):
            for variant in list_variants(word) if list_variants else ():
                self._ids_by_spelling[variant] = (*self._ids_by_spelling.get(variant, ()), word_id)
        self._prefix_lengths = sorted(set(map(len, self._ids_by_prefix)))
        self._has_capitals = any(word != word.lower() for word in self._words)
        self._set_id_cache = SpellingIndexCache()
        self._set_ids: dict[tuple[int, ...], int] = {(): 0}
        self._set_starts, self._set_words = array("q", [0, 0]), array("q")

    def __reduce__(self) -> tuple[Any, ...]:
        # Some picklers return read-only arrays, which kernels reject.
        return TermMatcher, self._arguments

    def _intern_word_set(self, spelling: str) -> int:
        """Return the id of the set of words that `spelling` matches, adding it if it is new."""
        lower = spelling.lower().removesuffix(".") or spelling
        word_ids = self._ids_by_spelling.get(lower, ())
        if "'" in lower:
            word_ids += self._ids_by_spelling.get(_CLITIC_PATTERN.sub("", lower), ())
        for length in self._prefix_lengths:
            word_ids += self._ids_by_prefix.get(lower[:length], ())
        if not word_ids:
            return 0
        if self._has_capitals or len(word_ids) > 1:
            distinct = dict.fromkeys(word_ids)
            word_ids = tuple(i for i in distinct if _is_case_compatible(spelling, self._words[i]))
        if (set_id := self._set_ids.get(word_ids)) is None:
            self._set_words[self._set_starts[-1] :] = array("q", word_ids)
            self._set_starts.append(len(self._set_words))
            set_id = self._set_ids[word_ids] = len(self._set_starts) - 2
        return set_id

    def find_matches(self, tokens: Tokens) -> TermMatches:
        """Return every match in `tokens`, including those that overlap."""

        def compute_set_ids(indices: IntArray) -> list[int]:
            return list(map(self._intern_word_set, tokens.spellings.get_spellings(indices)))

        set_ids = self._set_id_cache.look_up(tokens.spellings, tokens.spelling, compute_set_ids)
        # These are copies: a view that a traceback keeps alive would prevent resizing the arrays.
        with CACHE_LOCK:
            sets = set_ids, np.array(self._set_starts), np.array(self._set_words)
        is_hyphen = tokens.spelling == tokens.spellings.index_by_spelling.get("-", -1)
        queue = np.empty(len(self._trie.term_starts), dtype=np.int64)
        count, capacity = int(np.count_nonzero(set_ids)), -1
        while count > capacity:
            matches = np.empty((3, capacity := count), dtype=np.int64)
            count = _search_trie(self._trie, *sets, is_hyphen, tokens.sentence, queue, matches)
        return TermMatches(*matches[:, :count])
