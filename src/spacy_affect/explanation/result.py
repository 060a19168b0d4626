"""The data of an explanation, and the values that its renderers derive from it."""

import math
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from heapq import nlargest
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from spacy_affect.affects import BLANK, NOT_ENGLISH, Evidence
from spacy_affect.pages.highlighting import Segment, split_segments

_MIN_ARC_SENTENCES = 5
_MAX_TOP_WORDS = 8
_UNSCORED_REASONS = {
    BLANK: "There are no words to score.",
    NOT_ENGLISH: "The text does not look like English, so it is not scored.",
}
_NO_TONE_NOTE = "This model finds mentions, but was not trained to rate their tone."
_VOICE_NOTES = {
    "narration": "Only the words outside quotations are scored.",
    "quoted": "Only the quoted words are scored.",
}


@dataclass(frozen=True)
class Sentence:
    """One sentence of an `Explanation`, with its scores.

    Attributes:
        sentence: The sentence's index, from 0, as in `score()`. Displays number sentences from 1.
        start: The offset of its first character in the explained text.
        end: The offset after its last character.
        text: The sentence's text.
        valence: Its valence, from -1 to 1.
        valence_label: "negative", "positive", or "neutral" within 0.1 of zero.
        top_emotion: The emotion that most exceeds its level in ordinary news, or "none".
        emotions: The probability that readers perceive each emotion, in descending order.
    """

    sentence: int
    start: int
    end: int
    text: str
    valence: float
    valence_label: str
    top_emotion: str
    emotions: dict[str, float]


@dataclass(frozen=True)
class Mention:
    """One occurrence of an `about` term in an explained text.

    Attributes:
        sentence: The index, from 0, of the sentence that contains the mention.
        start: The offset of its first character in the explained text.
        end: The offset after its last character.
        text: The mention as it is written in the text.
        target: The name of the target that it refers to.
        tone: How the text presents the target at this mention, from -1 to 1. None if the model
            does not rate tone.
        quoted: Whether the mention is inside a quotation.
    """

    sentence: int
    start: int
    end: int
    text: str
    target: str
    tone: float | None
    quoted: bool


@dataclass(frozen=True)
class Target:
    """The summary of all mentions of one `about` target in an explained text.

    Attributes:
        target: The target's name.
        mentions: The number of its mentions.
        tone: The mean tone toward it, from -1 to 1. None if it has no mention, or if the model does
            not rate tone.
    """

    target: str
    mentions: int
    tone: float | None


class Passage(NamedTuple):
    """A part of a sentence that is entirely inside or entirely outside quotations."""

    segments: list[Segment]
    is_quoted: bool
    is_scored: bool


class SentenceBin(NamedTuple):
    """Consecutive sentences, numbered from 1, with their mean valence and its moving average."""

    first_number: int
    last_number: int
    valence: float
    smoothed_valence: float


class ValenceArc(NamedTuple):
    """The valence along a text, on an axis from `-axis_limit` to `axis_limit`."""

    bins: list[SentenceBin]
    axis_limit: float
    is_pooled: bool  # whether any bin has several sentences


@dataclass(frozen=True)
class ExplanationData:
    """The base class of `Explanation`, which documents the attributes and adds display methods.

    The renderers take this class, so that they and `Explanation` do not import each other.
    """

    text: str = field(repr=False)
    status: str
    voice: str = field(repr=False)
    valence: float | None = None
    valence_label: str | None = None
    top_emotion: str | None = None
    emotions: dict[str, float] = field(default_factory=dict, repr=False)
    targets: list[Target] = field(default_factory=list)
    sentences: list[Sentence] = field(default_factory=list, repr=False)
    mentions: list[Mention] = field(default_factory=list, repr=False)
    evidence: list[Evidence] = field(default_factory=list, repr=False)
    leading_affects: list[str | None] = field(default_factory=list, repr=False)
    quotation_edges: list[int] = field(default_factory=list, repr=False)

    @property
    def why_unscored(self) -> str | None:
        """The reason why the text has no scores, or None if it has scores."""
        if self.valence is not None:
            return None
        return _UNSCORED_REASONS.get(self.status) or f"{self.voice_note} The text has none."

    @property
    def voice_note(self) -> str | None:
        """A statement of which words are scored, or None if `voice` is "all"."""
        return _VOICE_NOTES.get(self.voice)

    @property
    def notes(self) -> list[str]:
        """The caveats that are displayed with the scores."""
        lacks_tone = any(mention.tone is None for mention in self.mentions)
        return [note for note in (self.voice_note, _NO_TONE_NOTE * lacks_tone) if note]

    @property
    def largest(self) -> list[Evidence]:
        """The words with the largest absolute contributions, except those that round to 0.000."""
        ranked = nlargest(_MAX_TOP_WORDS, self.evidence, key=lambda word: abs(word.contribution))
        return [word for word in ranked if abs(word.contribution) >= 0.0005]

    @cached_property
    def _tagged_words(self) -> list[tuple[Evidence, str | None]]:
        return [pair for pair in zip(self.evidence, self.leading_affects, strict=True) if pair[1]]

    def split_passages(self, sentence: Sentence) -> list[Passage]:
        """Split `sentence` at quotation edges, and each resulting passage at its affect words."""
        edges, words = self.quotation_edges, self._tagged_words
        first, last = bisect_right(edges, sentence.start), bisect_left(edges, sentence.end)
        offsets = [sentence.start, *edges[first:last], sentence.end]
        passages = []
        for preceding_edge_count, bounds in enumerate(pairwise(offsets), first):
            indices = [bisect_left(words, edge, key=lambda pair: pair[0].start) for edge in bounds]
            segments = split_segments(self.text, words[slice(*indices)], *bounds)
            is_quoted = preceding_edge_count % 2 == 1
            is_scored = self.voice in ("all", "quoted" if is_quoted else "narration")
            passages.append(Passage(segments, is_quoted, is_scored))
        return passages

    def find_rated_mentions(self, sentence: Sentence) -> list[Mention]:
        """Return the mentions in `sentence` that have a tone."""
        start = bisect_left(self.mentions, sentence.sentence, key=attrgetter("sentence"))
        end = bisect_right(self.mentions, sentence.sentence, key=attrgetter("sentence"))
        return [mention for mention in self.mentions[start:end] if mention.tone is not None]


def compute_valence_arc(sentences: list[Sentence], max_bins: int) -> ValenceArc | None:
    """Average `sentences` in up to `max_bins` bins of about equal size. None for a short text."""
    if len(sentences) < _MIN_ARC_SENTENCES:
        return None
    bin_count = min(max_bins, len(sentences))
    bounds = [index * len(sentences) // bin_count for index in range(bin_count + 1)]
    groups = [sentences[start:end] for start, end in pairwise(bounds)]
    means = np.array([np.mean([sentence.valence for sentence in group]) for group in groups])
    # Smooth with a Gaussian kernel whose width is a fixed fraction of the text.
    indices = np.arange(bin_count)
    weights = np.exp(-0.5 * ((indices - indices[:, None]) / max(bin_count / 16, 0.8)) ** 2)
    smoothed_means = weights @ means / weights.sum(axis=1)
    bins = [
        SentenceBin(group[0].sentence + 1, group[-1].sentence + 1, *valences)
        for group, *valences in zip(groups, means.tolist(), smoothed_means.tolist(), strict=True)
    ]
    axis_limit = max(math.ceil(10 * np.abs(means).max()) / 10, 0.3)
    return ValenceArc(bins, axis_limit, bin_count < len(sentences))
