"""Annotation of Docs with the scores of their texts, for any tokenizer."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import cast

import numpy as np
from spacy.attrs import ENT_IOB, ENT_TYPE, IDX, LENGTH, ORTH, SENT_START, SPACY
from spacy.strings import get_string_id
from spacy.tokens import Doc, Span

from spacy_affect.affects import LABELS, IntArray
from spacy_affect.kernels.decorator import IntMatrix, IntVector, kernel
from spacy_affect.pipeline.extension import SPANS_KEY, build_span_attrs
from spacy_affect.pipeline.span_group import AffectSpanGroup
from spacy_affect.pipeline.tokenizer import DOC_TEXTS
from spacy_affect.scores.batch import ScoredBatch
from spacy_affect.scores.pooling import find_leading_affects
from spacy_affect.scores.word_records import pack_totals
from spacy_affect.text.scanner import compute_text_starts, scan_texts

_LABEL_IDS = [get_string_id(label) for label in LABELS]
_SIGNED_LABEL_IDS = np.array(_LABEL_IDS, dtype=np.uint64).view(np.int64)
_POSITION_ATTRS = [IDX, LENGTH, SENT_START]
_INSIDE, _OUTSIDE, _BEGIN = 1, 2, 3


def _reconstruct_texts(doc: Doc, orths: IntArray, spaces: IntArray, bounds: list[int]) -> list[str]:
    """Return the text between each pair of `bounds`, from the strings of `doc`'s vocabulary.

    `Doc.text` creates a Token for each word, which takes as long as scoring the word.
    """
    distinct, rows = np.unique(orths, return_inverse=True)
    words = np.array(list(map(doc.vocab.strings.__getitem__, distinct.tolist())), dtype=object)
    parts = np.append(words, words + " ").take(rows + spaces.view(np.int64) * len(words)).tolist()
    return ["".join(parts[start:end]) for start, end in pairwise(bounds)]


class DocBatch:
    """`docs` as flat arrays, with token indices and offsets into their space-joined texts."""

    def __init__(self, docs: Sequence[Doc]) -> None:
        self.docs = docs
        sizes = list(map(len, docs))
        self.bounds = [0, *accumulate(sizes)]
        texts = [DOC_TEXTS.pop(doc, None) for doc in docs]
        attrs = [*_POSITION_ATTRS, ORTH, SPACY] if None in texts else _POSITION_ATTRS
        table = np.concatenate([doc.to_array(attrs) for doc in docs]).T
        offsets, lengths, sent_starts = table[: len(_POSITION_ATTRS)].view(np.int64)
        self.texts = cast(list[str], texts)
        if None in texts:
            self.texts = _reconstruct_texts(docs[0], table[-2], table[-1], self.bounds)
        self.starts = offsets
        if len(docs) > 1:
            text_starts = compute_text_starts(self.texts)[:-1]
            self.starts = offsets + text_starts.repeat(sizes)
        self.ends = self.starts + lengths
        # The offsets of the sentences that the Docs already have, and which Docs have any.
        self.sentence_offsets: IntArray | None = None
        self.has_sentences = [False] * len(docs)
        # A Doc's first token always starts a sentence, so only later tokens show an annotation.
        if np.count_nonzero(annotated := sent_starts * offsets):
            doc_indices = np.arange(len(docs)).repeat(sizes)
            has_sentences = np.bincount(doc_indices, annotated != 0, len(docs)) > 0
            is_start = (sent_starts == 1) | (offsets == 0)
            self.sentence_offsets = self.starts[has_sentences[doc_indices] & is_start]
            self.has_sentences = has_sentences.tolist()

    def find_covering_tokens(self, starts: IntArray, ends: IntArray) -> tuple[IntArray, IntArray]:
        """Return the token range that covers each character range from `starts` to `ends`."""
        return self.ends.searchsorted(starts, side="right"), self.starts.searchsorted(ends)

    def iter_spans(self, starts: IntArray, ends: IntArray, tags: IntArray) -> Iterator[list[Span]]:
        """Yield each Doc's spans for ascending token ranges, whose `tags` index `LABELS`."""
        start_list, end_list, tag_list, index = starts.tolist(), ends.tolist(), tags.tolist(), 0
        for doc, (offset, limit) in zip(self.docs, pairwise(self.bounds), strict=True):
            spans = []
            while index < len(start_list) and (start := start_list[index]) < limit:
                label = _LABEL_IDS[tag_list[index]]
                spans.append(Span(doc, start - offset, end_list[index] - offset, label))
                index += 1
            yield spans


def score_entities(batch: DocBatch) -> ScoredBatch:
    """Return scores whose tags are the affect entities of `batch`, without valence or emotions."""
    tokens = scan_texts(batch.texts, batch.sentence_offsets)
    tags = np.zeros((len(LABELS), len(tokens)), dtype=bool)
    words = np.flatnonzero(tokens.is_word)
    word_ends = tokens.ends[words]
    for doc, offset in zip(batch.docs, tokens.text_starts.tolist(), strict=False):
        for entity in doc.ents:
            word = word_ends.searchsorted(offset + entity.start_char, side="right")
            label = entity.label_.upper()
            overlaps = word < len(words) and tokens.starts[words[word]] < offset + entity.end_char
            if overlaps and label in LABELS:
                tags[LABELS.index(label), words[word]] = True
    return ScoredBatch.from_tags(tokens, tags)


def _mark_sentences(values: IntArray, batch: DocBatch, scored: ScoredBatch) -> None:
    """Fill `values` with 1 at sentence starts, else -1. A sentence without words starts none."""
    tokens = scored.tokens
    values.fill(-1)
    if len(tokens.sentence_starts) > 1:
        starts = tokens.starts[tokens.sentence_starts[scored.sentence_has_words]]
        texts = tokens.text_starts.searchsorted(starts, side="right")
        values[batch.ends.searchsorted(starts[1:][texts[1:] == texts[:-1]], side="right")] = 1
    values[batch.bounds] = 1


@kernel
def _mark_entities(values: IntMatrix, starts: IntVector, ends: IntVector, tags: IntVector) -> None:
    """Fill the IOB and label columns of `values`, for entities with these token ranges."""
    for token in range(len(values)):
        values[token, 1] = _OUTSIDE
    for entity, start in enumerate(starts):
        for token in range(start, ends[entity]):
            values[token, 1] = _BEGIN if token == start else _INSIDE
            values[token, 2] = _SIGNED_LABEL_IDS[tags[entity]]


def annotate_docs(
    batch: DocBatch, scored: ScoredBatch, *, set_entities: bool, set_sentences: bool
) -> None:
    """Set the affect spans and scores of the Docs in `batch` from `scored`.

    `set_entities` replaces their entities. `set_sentences` sets sentences in Docs that have none.
    """
    tokens = scored.tokens
    tagged, labels = scored.find_tags()
    starts, ends = batch.find_covering_tokens(tokens.starts[tagged], tokens.ends[tagged])
    attributes = [SENT_START, ENT_IOB, ENT_TYPE] if set_entities else [SENT_START]
    # The extra row lets `bounds`, whose last value is the token count, be used as indices.
    values = np.zeros((len(batch.starts) + 1, len(attributes)), dtype=np.int64)
    _mark_sentences(values[:, 0], batch, scored)
    if set_entities:
        leading_affects = find_leading_affects(scored.token_scores.take(tagged, axis=0))
        _mark_entities(values, starts, ends, leading_affects)
    values = values.view(np.uint64)
    for doc, has_sentences, (start, end), spans, words, totals, is_unsupported in zip(
        batch.docs,
        batch.has_sentences,
        pairwise(batch.bounds),
        batch.iter_spans(starts, ends, labels),
        scored.word_records,
        pack_totals(scored.compute_totals()),
        scored.is_unsupported.tolist(),
        strict=False,
    ):
        attrs = build_span_attrs(words, totals, is_unsupported)
        group = AffectSpanGroup(doc, name=SPANS_KEY, attrs=attrs, spans=spans)
        doc.spans[SPANS_KEY] = group
        group.token_count = end - start
        if set_sentences and not has_sentences:
            doc.from_array(attributes, values[start:end])
        elif set_entities:
            doc.from_array(attributes[1:], values[start:end, 1:])
