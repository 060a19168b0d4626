"""The ten NRC affects, the rules that turn scores into labels, and the result types."""

from collections.abc import Callable
from dataclasses import InitVar, dataclass
from typing import cast

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.floating]
IntArray = NDArray[np.integer]
BoolArray = NDArray[np.bool_]

EMOTIONS = ("anger", "anticipation", "disgust", "fear", "joy", "sadness", "surprise", "trust")
"""The eight NRC emotions, in the order of their columns."""
AFFECTS = (*EMOTIONS, "positive", "negative")
"""The ten NRC affects: `EMOTIONS`, then "positive" and "negative"."""
LABELS = tuple(affect.upper() for affect in AFFECTS)
PLEASANT_AFFECTS = frozenset({"anticipation", "trust", "surprise", "positive", "joy"})
# A valence or tone whose absolute value is at most this is labelled neutral.
NEUTRAL_BAND = 0.1
# Each emotion's mean probability in the default corpus. The `ship` step prints them.
EMOTION_BASELINES = dict(
    zip(EMOTIONS, (0.12, 0.125, 0.067, 0.083, 0.133, 0.08, 0.109, 0.095), strict=True)
)
# The top emotion must exceed its baseline by more than this.
MIN_EMOTION_EXCESS = 0.1
OK, BLANK, NOT_ENGLISH = "ok", "blank", "not_english"

_VALENCE_LABELS = np.array([None, "negative", "neutral", "positive"], dtype=object)
_TOP_EMOTIONS = np.array([*EMOTIONS, "none", None], dtype=object)
_BASELINE_COLUMN = np.array(list(EMOTION_BASELINES.values()))[:, None]


def label_valences(valences: FloatArray) -> NDArray[np.object_]:
    """Return "negative", "neutral" or "positive" for each of `valences`, and None for NaN."""
    indices = 1 + (valences >= -NEUTRAL_BAND) + (valences > NEUTRAL_BAND)
    return _VALENCE_LABELS.take(indices * ~np.isnan(valences))


def label_valence(valence: float | None) -> str | None:
    """Return the label that `label_valences` gives `valence`, or None for None."""
    return None if valence is None else cast(str | None, label_valences(np.array([valence]))[0])


def find_top_emotions(probabilities: FloatArray) -> NDArray[np.object_]:
    """Return the emotion that most exceeds its baseline in each column of `probabilities`.

    The result is "none" if no excess is above `MIN_EMOTION_EXCESS`, and None for a column of NaN.
    """
    excess = probabilities - _BASELINE_COLUMN
    max_excess = excess.max(axis=0)
    fallback = len(EMOTIONS) + np.isnan(max_excess)
    indices = np.where(max_excess > MIN_EMOTION_EXCESS, excess.argmax(axis=0), fallback)
    return _TOP_EMOTIONS.take(indices)


@dataclass(frozen=True, slots=True)
class Evidence:
    """One word's part in a score.

    Attributes:
        text: The word as it is written.
        start: The character offset at which the word starts in the whole text.
        end: The character offset at which it ends.
        affects: The affects that the word conveys in its context.
        contribution: The amount that the word adds to the valence.
        quoted: Whether the word is inside a quotation.
    """

    text: str
    start: int
    end: int
    affects: tuple[str, ...]
    contribution: float
    quoted: bool = False


@dataclass
class Affect:
    """The scores of a `Doc` or a `Span`, which `._.affect` returns.

    Attributes:
        counts: The number of words that convey each of `AFFECTS`.
        frequencies: Each count divided by the sum of the counts.
        polarity: The frequencies of the five pleasant affects minus those of the other five, from
            -1 to 1. None if no word was scored.
        valence: How pleasant the text is, from -1 to 1. None if no word was scored, or if the
            scores come from entities.
        emotions: The probability that readers perceive each of `EMOTIONS`. None where `valence` is.
        words: The number of words that were scored.
        tone: How the text presents the span, from -1 to 1. None for a `Doc`, and for a model that
            does not predict tone.
        status: "ok", "blank" or "not_english".
    """

    counts: dict[str, int]
    frequencies: dict[str, float]
    polarity: float | None
    valence: float | None
    emotions: dict[str, float] | None
    words: int
    find_evidence: InitVar[Callable[[], list[Evidence]]] = list
    tone: float | None = None
    status: str = OK

    def __post_init__(self, find_evidence: Callable[[], list[Evidence]]) -> None:
        self._find_evidence = find_evidence

    @property
    def valence_label(self) -> str | None:
        """The label of `valence`: "negative" below -0.1, "positive" above 0.1, else "neutral"."""
        return label_valence(self.valence)

    @property
    def top_emotion(self) -> str | None:
        """The emotion that most exceeds its mean in news, or "none" if none does by over 0.1."""
        if self.emotions is None:
            return None
        return str(find_top_emotions(np.array(list(self.emotions.values()))[:, None])[0])

    @property
    def evidence(self) -> list[Evidence]:
        """Every scored word, in order. Their contributions sum to `valence`."""
        return self._find_evidence()
