"""Tokenize text through a cache, without creating a Python object for each token.

Text is first split into chunks, at offsets that no token can span: after a space, at the start of
a line, and before ", ". Kernels assign an id to each chunk, which is several times faster than
`str.split` and a dict. As in spaCy, a string is identified by its 64-bit hash. The seed is random,
so a text cannot be crafted to collide.

Each chunk consists of token entries, which are tokens with their trailing whitespace. The token
regex runs once for each distinct chunk, and `classify_token` once for each distinct entry. After
that, a chunk is only a sequence of entry ids.
"""

import os
import sys
from array import array

import numpy as np

from spacy_affect.affects import IntArray
from spacy_affect.cache import ensure_capacity
from spacy_affect.kernels.decorator import (
    CodePoints,
    Int32Matrix,
    Int32Vector,
    IntMatrix,
    IntVector,
    kernel,
)
from spacy_affect.text import flags as bits
from spacy_affect.text.flags import classify_token, compute_whitespace_flags
from spacy_affect.text.patterns import TOKEN_ENTRY_PATTERN
from spacy_affect.text.prefilter import to_code_points
from spacy_affect.text.tokens import SpellingTable

_SPACE, _NEWLINE, _COMMA, _MAX_PRINTABLE = map(ord, " \n,~")
_HASH_MULTIPLIER = 0x2545F4914F6CDD1D
_LOOKAHEAD = 2
_NATIVE_UTF32 = f"utf-32-{sys.byteorder[0]}e"
# The fields of an entry: its length with and without whitespace, its flags and its spelling index.
_LENGTH, _TOKEN_LENGTH, _FLAGS, _SPELLING, _FIELD_COUNT = range(5)


@kernel
def _hash_chunks(text: CodePoints, seed: int, hashes: IntVector, ends: Int32Vector) -> int:
    """Fill `hashes` and the end offsets `ends` for the chunks of `text`, and return their count.

    The outputs are written at every character, which is faster than a branch.
    """
    count, state = 0, seed
    for offset in range(len(text) - _LOOKAHEAD):
        current, following = text[offset], text[offset + 1]
        mixed = (state ^ current) * _HASH_MULTIPLIER
        mixed ^= mixed >> 32
        hashes[count], ends[count] = state if current == _SPACE else mixed, offset + 1
        is_last = (
            (current == _SPACE)
            | (current == _NEWLINE) & (following > _SPACE) & (following <= _MAX_PRINTABLE)
            | (following == _COMMA) & (text[offset + 2] == _SPACE)
        )
        count += is_last
        state = seed if is_last else mixed
    return count


@kernel
def _assign_ids(
    hashes: IntVector, slots: Int32Vector, hash_by_id: IntVector, id_count: int, ids: Int32Vector
) -> int:
    """Fill `ids` for `hashes`, adding the new ones to the table, and return the new `id_count`.

    `slots` is an open-addressing hash table of ids, in which -1 marks an empty slot.
    """
    mask = len(slots) - 1
    for index, chunk_hash in enumerate(hashes):
        slot = chunk_hash >> 32 & mask
        while slots[slot] >= 0 and hash_by_id[slots[slot]] != chunk_hash:
            slot = slot + 1 & mask
        if slots[slot] < 0:
            slots[slot], hash_by_id[id_count] = id_count, chunk_hash
            id_count += 1
        ids[index] = slots[slot]
    return id_count


@kernel
def _copy_new_chunks(
    text: CodePoints, ends: Int32Vector, ids: Int32Vector, next_id: int, buffer: CodePoints
) -> int:
    """Copy each chunk from `next_id` on into `buffer` once, ending in a space. Return the size."""
    size = 0
    for index, chunk_id in enumerate(ids):
        if chunk_id == next_id:
            next_id += 1
            for offset in range(ends[index - 1] if index else 0, ends[index]):
                buffer[size] = text[offset]
                size += text[offset] != _SPACE
            buffer[size] = _SPACE
            size += 1
    return size


class ChunkIndex:
    """A hash table that assigns ids to chunks, from 0, in order of first occurrence."""

    def __init__(self) -> None:
        self._seed = int.from_bytes(os.urandom(8), signed=True)
        self._count = 0
        self._slots = np.zeros(0, dtype=np.int32)
        self._hash_by_id = np.zeros(0, dtype=np.int64)

    def __len__(self) -> int:
        return self._count

    def _insert_hashes(self, hashes: IntArray, id_count: int) -> IntArray:
        ids = np.empty(len(hashes), dtype=np.int32)
        self._count = _assign_ids(hashes, self._slots, self._hash_by_id, id_count, ids)
        return ids

    def look_up(self, text: str) -> tuple[IntArray, IntArray, list[str]]:
        """Return the ids and end offsets of the chunks of `text`, and the new chunks.

        The new chunks have no trailing space. The offsets are followed by uninitialized values.
        """
        codes = to_code_points(text + " " + "\0" * _LOOKAHEAD)
        hashes, ends = np.empty(len(codes), np.int64), np.empty(len(codes), np.int32)
        hashes, old_count = hashes[: _hash_chunks(codes, self._seed, hashes, ends)], self._count
        self._hash_by_id = ensure_capacity(self._hash_by_id, max_count := old_count + len(hashes))
        if 2 * max_count > len(self._slots):
            self._slots = np.full(2 << max_count.bit_length(), -1, dtype=np.int32)
            self._insert_hashes(self._hash_by_id[:old_count], 0)
        ids = self._insert_hashes(hashes, old_count)
        if self._count == old_count:
            return ids, ends, []
        buffer = np.empty(len(codes) + len(ids), dtype=np.uint32)
        size = _copy_new_chunks(codes, ends, ids, old_count, buffer)
        return ids, ends, str(buffer[: size - 1].data, _NATIVE_UTF32, "surrogatepass").split(" ")


@kernel
def _count_entries(chunk_ids: Int32Vector, entry_starts: Int32Vector) -> int:
    count = 0
    for chunk_id in chunk_ids:
        count += entry_starts[chunk_id + 1] - entry_starts[chunk_id]
    return count


@kernel
def _expand_chunks(
    chunk_ids: Int32Vector,
    chunk_ends: Int32Vector,
    entry_starts: Int32Vector,
    entry_ids: Int32Vector,
    entries: Int32Matrix,
    tokens: IntMatrix,
) -> int:
    """Fill a column of `tokens` for each token of the chunks, and return the token count.

    Markup and links produce no token, and pass a paragraph break to the previous token.
    """
    starts, ends, flags, spelling = tokens[0], tokens[1], tokens[2], tokens[3]
    count, offset, entry_flags = 0, 0, 0
    for index, chunk_id in enumerate(chunk_ids):
        for position in range(entry_starts[chunk_id], entry_starts[chunk_id + 1]):
            entry = entries[entry_ids[position]]
            entry_flags = entry[_FLAGS]
            if not entry_flags & bits.SKIP:
                starts[count], ends[count] = offset, offset + entry[_TOKEN_LENGTH]
                flags[count], spelling[count] = entry_flags, entry[_SPELLING]
                count += 1
            elif count:
                flags[count - 1] |= entry_flags & bits.ENDS_PARAGRAPH
            ends_line = entry_flags & bits.LINE_END
            if ends_line and count and flags[count - 1] & bits.MEDIUM_BREAK << bits.OUTGOING_SHIFT:
                flags[count - 1] |= bits.ENDS_PARAGRAPH
            offset += entry[_LENGTH]
        if entry_flags & bits.SINGLE_PERIOD and offset < chunk_ends[index]:
            flags[count - 1] |= bits.STRONG_BREAK << bits.OUTGOING_SHIFT
        offset = chunk_ends[index]
    return count


class TokenCache:
    """A tokenizer that caches every distinct chunk and token entry. It is not thread-safe.

    Attributes:
        spellings: The table that the tokens' spelling indices refer to.
    """

    def __init__(self) -> None:
        self.spellings = SpellingTable()
        self._chunk_index, self._entry_index = ChunkIndex(), ChunkIndex()
        # The concatenated entry ids of all chunks, and the index at which each chunk's ids start.
        self._entry_ids, self._entry_starts = array("i"), array("i", [0])
        self._entries = array("i")
        self._character_count = 0

    @property
    def estimated_bytes(self) -> int:
        """The approximate memory use of the cache and of the models' encodings of its spellings."""
        id_count = len(self._chunk_index) + len(self._entry_index)
        return 40 * id_count + 400 * len(self.spellings) + 8 * self._character_count

    def _add_entries(self, entries: list[str]) -> None:
        fields: list[int] = []
        add_spelling = self.spellings.add_spelling
        for entry in entries:
            token = entry.rstrip()
            spelling, flags = classify_token(token)
            if token is not entry:
                flags |= compute_whitespace_flags(entry[len(token) :], flags)
            fields += len(entry), len(token), flags, add_spelling(spelling)
        self._entries.fromlist(fields)

    def _add_chunks(self, chunks: list[str]) -> None:
        # A chunk of only letters is one entry, so it does not need the regex.
        split_chunks = [
            chunk if chunk.isalpha() else " ".join(TOKEN_ENTRY_PATTERN.findall(chunk))
            for chunk in chunks
        ]
        # Entries that are separated by spaces are chunks too, so a ChunkIndex can assign their ids.
        entry_ids, _, new_entries = self._entry_index.look_up(joined := " ".join(split_chunks))
        self._add_entries(new_entries)
        end = len(self._entry_ids)
        self._entry_starts.fromlist([end := end + 1 + chunk.count(" ") for chunk in split_chunks])
        self._entry_ids.frombytes(entry_ids.tobytes())
        self._character_count += len(joined)

    def tokenize_text(self, text: str) -> IntArray:
        """Return rows of the start offsets, end offsets, flags and spelling indices of the tokens.

        `text` must have been passed through `mask_inner_whitespace`.
        """
        chunk_ids, ends, new_chunks = self._chunk_index.look_up(text)
        if new_chunks:
            self._add_chunks(new_chunks)
        entry_starts = np.frombuffer(self._entry_starts, np.int32)
        entry_ids = np.frombuffer(self._entry_ids, np.int32)
        entries = np.frombuffer(self._entries, np.int32).reshape(-1, _FIELD_COUNT)
        tokens = np.empty((4, _count_entries(chunk_ids, entry_starts)), dtype=np.int64)
        count = _expand_chunks(chunk_ids, ends, entry_starts, entry_ids, entries, tokens)
        return tokens[:, :count]
