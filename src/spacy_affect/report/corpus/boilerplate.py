"""Detection of the sentences that an outlet repeats across articles, before any is scored.

A *prefix* is the start of a sentence that may be a notice with no final punctuation. Web pages run
them into the text that follows: "Playback is unsupported on your device Ministers meet…".
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from spacy_affect.affects import IntArray
from spacy_affect.batching import iter_text_batches
from spacy_affect.text import flags
from spacy_affect.text.quotations import compute_quotation_mask
from spacy_affect.text.scanner import scan_texts
from spacy_affect.text.targets import TargetMatcher
from spacy_affect.text.tokens import Tokens

# A sentence is frequent in an outlet if it reaches either (article count, fraction of articles).
_FREQUENCY_THRESHOLDS = ((5, 0.02), (3, 0.5))
# It is specific to the outlet if it is this many times more frequent there than in the others,
_MIN_FREQUENCY_RATIO = 10
# or if this fraction of the outlet's articles have it, as with a footer that sister papers share.
_UBIQUITOUS_FRACTION = 0.8
# Articles with more than this fraction of repeated text are versions of one story.
_MAX_REPEATED_FRACTION = 0.6
_MIN_PREFIX_ARTICLES, _MIN_PREFIX_FRACTION = 5, 0.1
_MIN_PREFIX_TOKENS, _MIN_REMAINDER_TOKENS = 6, 4


def _find_prefix_ends(tokens: Tokens) -> IntArray:
    """Return the index of the last token of each sentence's first prefix, if it has one."""
    has_capital = tokens.traits & flags.HAS_CAPITAL > 0
    can_end = tokens.is_word & ~has_capital & (tokens.traits & flags.ATTACHES_TO_NEXT == 0)
    ends = np.flatnonzero(can_end[:-1] & has_capital[1:])
    bounds = np.append(tokens.sentence_starts, len(tokens))
    lengths = ends + 1 - bounds[tokens.sentence[ends]]
    remainder_lengths = bounds[tokens.sentence[ends] + 1] - ends - 1
    ends = ends[(lengths >= _MIN_PREFIX_TOKENS) & (remainder_lengths >= _MIN_REMAINDER_TOKENS)]
    return ends[np.diff(tokens.sentence[ends], prepend=-1) > 0]


def _index_batches(texts: Iterable[str], matcher: TargetMatcher | None) -> Iterator[pd.DataFrame]:
    first_story = 0
    for batch in iter_text_batches(texts):
        tokens = scan_texts(batch)
        sentence_count, prefix_ends = len(tokens.sentence_starts), _find_prefix_ends(tokens)
        # The sentence index of each row: all the sentences, followed by the prefixes.
        sentences = np.append(np.arange(sentence_count), tokens.sentence[prefix_ends])
        starts, ends = tokens.sentence_offsets()
        starts, ends = starts[sentences], np.append(ends, tokens.ends[prefix_ends])
        spans = zip(starts.tolist(), ends.tolist(), strict=True)
        keys = [hash(" ".join(tokens.joined[start:end].lower().split())) for start, end in spans]
        text_indices = tokens.text_of(tokens.sentence_starts)[sentences]
        quoted_counts = np.bincount(tokens.sentence, compute_quotation_mask(tokens))
        quoted_fractions = quoted_counts / np.bincount(tokens.sentence)
        is_on_topic = np.zeros(len(sentences), dtype=bool)
        if matcher is not None:
            is_on_topic[tokens.sentence[matcher.find_mentions(tokens).matches.start_indices]] = True
        yield pd.DataFrame({
            "story": (text_indices + first_story).astype(np.int32),
            "start": (starts - tokens.text_starts[text_indices]).astype(np.int32),
            "end": (ends - tokens.text_starts[text_indices]).astype(np.int32),
            "key": np.array(keys, dtype=np.int64),
            "is_sentence": np.arange(len(sentences)) < sentence_count,
            "quoted_fraction": quoted_fractions[sentences].astype(np.float32),
            "is_on_topic": is_on_topic,
        })  # fmt: skip
        first_story += len(batch)


def index_sentences(texts: Iterable[str], topic: Sequence[str]) -> pd.DataFrame:
    """Return a row for each sentence and each prefix in `texts`.

    The columns are `story` (an index in `texts`), the offsets `start` and `end`, `key` (a hash of
    the normalized text), `is_sentence` (False for a prefix), `quoted_fraction` (of the sentence's
    tokens) and `is_on_topic` (True for a sentence that mentions a term in `topic`).
    """
    matcher = TargetMatcher((("topic", tuple(topic)),)) if topic else None
    return pd.concat(_index_batches(texts, matcher), ignore_index=True)


def _count_characters(sentences: pd.DataFrame) -> pd.Series:
    """Return the total length of `sentences` for each story, not counting prefixes."""
    lengths = (sentences["end"] - sentences["start"]) * sentences["is_sentence"]
    return lengths.groupby(sentences["story"]).sum()


def find_boilerplate(sentences: pd.DataFrame, articles: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `sentences` that are boilerplate, once for each outlet.

    `articles` has the distinct (`story`, `outlet`) pairs. The result keeps the index of
    `sentences`, and has the columns `story`, `start`, `end`, `key` and `outlet`.
    """
    repeats = sentences[sentences.duplicated("key", keep=False)]
    repeated_fractions = _count_characters(repeats) / _count_characters(sentences)
    repeats = repeats.reset_index().merge(articles, on="story")
    repeats["repeated_fraction"] = repeats["story"].map(repeated_fractions)
    candidates = repeats.groupby(["outlet", "key"], as_index=False).agg(
        article_count=("story", "nunique"),
        is_sentence=("is_sentence", "all"),
        quoted_fraction=("quoted_fraction", "mean"),
        repeated_fraction=("repeated_fraction", "median"),
    )
    counts, quoted_fractions = candidates["article_count"], candidates["quoted_fraction"]
    outlet_sizes = candidates["outlet"].map(articles["outlet"].value_counts()).astype(int)
    fractions = counts / outlet_sizes
    other_counts = counts.groupby(candidates["key"]).transform("sum") - counts
    is_frequent = np.any(
        [(counts >= count) & (fractions >= fraction) for count, fraction in _FREQUENCY_THRESHOLDS],
        axis=0,
    )
    is_frequent_prefix = (fractions >= _MIN_PREFIX_FRACTION) & (counts >= _MIN_PREFIX_ARTICLES)
    is_frequent &= candidates["is_sentence"] | is_frequent_prefix
    is_specific = fractions * (len(articles) - outlet_sizes) >= _MIN_FREQUENCY_RATIO * other_counts
    is_specific |= fractions >= _UBIQUITOUS_FRACTION
    # A quotation or a wire story that other outlets also have is content, not boilerplate.
    is_version = candidates["repeated_fraction"] > _MAX_REPEATED_FRACTION
    is_syndicated = (other_counts > 0) & ((quoted_fractions > 0) | is_version)
    selected = candidates[is_frequent & is_specific & ~is_syndicated & (quoted_fractions <= 0.5)]
    matches = repeats.merge(selected[["outlet", "key"]]).set_index("index")
    # A story that consists only of boilerplate is scored in full.
    is_content = sentences["is_sentence"] & ~sentences.index.isin(matches.index)
    matches = matches[matches["story"].isin(sentences["story"][is_content])]
    # Where a sentence and its prefix both match, the sentence is kept.
    matches = matches.sort_values("end", ascending=False, kind="stable")
    matches = matches.drop_duplicates(["story", "start", "outlet"])
    return matches[["story", "start", "end", "key", "outlet"]]


def mask_spans(text: str, spans: Iterable[Sequence[int]]) -> str:
    """Replace the sorted (start, end) `spans` of `text` with newlines, preserving all offsets."""
    strings, offset = [], 0
    for start, end in spans:
        strings += [text[offset:start], "\n" * (end - max(start, offset))]
        offset = end
    return "".join([*strings, text[offset:]])
