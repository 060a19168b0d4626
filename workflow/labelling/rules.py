"""Labelling rules, which remove the lexicon's label from words that have no affect in context."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from spacy.lang.en.stop_words import STOP_WORDS

from spacy_affect.affects import BoolArray
from workflow.labelling.candidates import SentenceContext
from workflow.labelling.lexicon import lemmatize_word
from workflow.labelling.neutral_senses import NAME_DESIGNATORS, NEUTRAL_CUES

# Takes a table from `find_candidates`, and returns True for each row whose label is to be removed.
LabellingRule = Callable[[pd.DataFrame], BoolArray]

CUE_WINDOW_SIZE = 5
_NEGATION_WINDOW_SIZE = 4
_NEGATORS = frozenset(
    "not no never neither nor without hardly scarcely barely cannot nobody none nothing".split()
)
# A negator does not negate if one of these follows it: "not only", "no doubt".
_NEGATION_EXCEPTIONS = frozenset("only just merely doubt wonder matter question".split())
# Negating one of these verbs negates its complement: "I don't think it is good".
_NEGATION_RAISING_VERBS = frozenset({"think", "believe", "thought", "say", "feel", "seem"})
_SCOPE_DELIMITERS = frozenset(
    """. , ; : ! ? — ( ) but and because until after before when while although though yet
    despite if who which since""".split()
)

# These thresholds were chosen on development sentences with model-labelled tags.
# A word's prior impact is its strength times _IMPACT_PER_STRENGTH. Its mean impact is smoothed
# toward that with a weight of _PRIOR_COUNT occurrences.
_IMPACT_PER_STRENGTH = 0.25
_PRIOR_COUNT = 5
_MIN_WORD_IMPACT = 0.15
_MIN_COLLOCATION_IMPACT = 0.135
_MIN_CONTEXT_IMPACT = 0.13
_MIN_COLLOCATION_COUNT = 6
# Surprise and anticipation have no valence, so a word with this `neutral_emotion` needs no impact.
_CLEAR_NEUTRAL_EMOTION = 0.72


def _create_context_rule(predicate: Callable[[SentenceContext, int], bool]) -> LabellingRule:
    """Return the rule that calls `predicate` with each candidate's sentence and position."""
    return lambda candidates: np.fromiter(
        map(predicate, candidates["sentence"], candidates["position"], strict=True), bool
    )


def _is_in_name(sentence: SentenceContext, position: int) -> bool:
    """Return True if the word is in a name, or starts the sentence as in "Triumph Orrin Ltd"."""
    if sentence.name_mask[position] or position:
        return sentence.name_mask[position]
    for word, is_name in zip(sentence.words[1:4], sentence.name_mask[1:4], strict=True):
        if not is_name or word.rstrip(".") in NAME_DESIGNATORS:
            return is_name
    return False


def _is_negated(sentence: SentenceContext, position: int) -> bool:
    words, window_size = sentence.words, _NEGATION_WINDOW_SIZE
    for distance, index in enumerate(range(position - 1, -1, -1), start=1):
        word = words[index]
        if word in _NEGATION_RAISING_VERBS:
            window_size = distance + 2
        if word in _SCOPE_DELIMITERS:
            return False
        # As the subject, "nobody" or "none of the staff" negates its entire clause.
        is_negative_subject = index == 0 and word in ("nobody", "none", "neither")
        is_negator = word in _NEGATORS or word.endswith("n't")
        if is_negator and (distance <= window_size or is_negative_subject):
            # A negated comparative, as in "could not be happier", has a superlative meaning.
            is_comparative = words[position].endswith("er") or words[position - 1] == "more"
            is_superlative = is_comparative and not {"be", "been"}.isdisjoint(words[index:position])
            return words[index + 1] not in _NEGATION_EXCEPTIONS and not is_superlative
    return False


def _has_neutral_cue(sentence: SentenceContext, position: int) -> bool:
    word = sentence.words[position]
    cues = NEUTRAL_CUES.get(word) or NEUTRAL_CUES.get(lemmatize_word(word))
    window = sentence.words[max(0, position - CUE_WINDOW_SIZE) : position + CUE_WINDOW_SIZE + 1]
    return cues is not None and not cues.isdisjoint(window)


def _compute_smoothed_mean(
    totals: pd.DataFrame, key_columns: list[str], candidates: pd.DataFrame, prior: pd.Series
) -> pd.Series:
    """Return each candidate's mean impact in `totals`, smoothed toward its `prior`."""
    joined = candidates[key_columns].join(totals, on=key_columns).fillna({"sum": 0, "size": 0})
    return (joined["sum"] + _PRIOR_COUNT * prior) / (joined["size"] + _PRIOR_COUNT)


def _is_low_impact(candidates: pd.DataFrame, impact: pd.Series, min_impact: float) -> BoolArray:
    is_low = impact + _IMPACT_PER_STRENGTH * candidates["strength"] < min_impact
    return np.asarray(is_low & (candidates["neutral_emotion"] < _CLEAR_NEUTRAL_EMOTION))


class UsageStatistics:
    """The impact on sentence valence of each word and collocation in a teacher-rated corpus."""

    def __init__(self, candidates: pd.DataFrame) -> None:
        """Aggregate the corpus's `candidates`, which must exclude those that other rules match."""
        rated = candidates.dropna(subset="impact")
        self._word_totals = rated.groupby("word")["impact"].agg(["sum", "size"])
        self._collocation_totals = {}
        for column in ("previous_word", "next_word"):
            pairs = rated[rated[column].str.isalpha() & ~rated[column].isin(STOP_WORDS)]
            totals = pairs.groupby(["word", column])["impact"].agg(["sum", "size"])
            self._collocation_totals[column] = totals[totals["size"] >= _MIN_COLLOCATION_COUNT]

    def _compute_word_impact(self, candidates: pd.DataFrame) -> pd.Series:
        prior = _IMPACT_PER_STRENGTH * candidates["strength"]
        return _compute_smoothed_mean(self._word_totals, ["word"], candidates, prior)

    def is_low_impact_word(self, candidates: pd.DataFrame) -> BoolArray:
        """Match the `candidates` whose mean impact in the corpus is low, such as "testimony"."""
        return _is_low_impact(candidates, self._compute_word_impact(candidates), _MIN_WORD_IMPACT)

    def is_neutral_collocation(self, candidates: pd.DataFrame) -> BoolArray:
        """Match the `candidates` that have low impact beside their neighbour: "real estate"."""
        word_impact = self._compute_word_impact(candidates)
        impacts = (
            _compute_smoothed_mean(totals, ["word", column], candidates, word_impact)
            for column, totals in self._collocation_totals.items()
        )
        return _is_low_impact(candidates, np.minimum(*impacts), _MIN_COLLOCATION_IMPACT)

    def is_low_impact_in_context(self, candidates: pd.DataFrame) -> BoolArray:
        """Match the `candidates` whose impact in their sentence, averaged with the mean, is low."""
        impact = (self._compute_word_impact(candidates) + candidates["impact"]) / 2
        return _is_low_impact(candidates, impact, _MIN_CONTEXT_IMPACT)


# The names of all rules are written to rules.json and docs/accuracy.md.
CONTEXT_RULES: dict[str, LabellingRule] = {
    "name": _create_context_rule(_is_in_name),
    "negated": _create_context_rule(_is_negated),
    "neutral cue": _create_context_rule(_has_neutral_cue),
}


def build_usage_rules(usage: UsageStatistics) -> dict[str, LabellingRule]:
    """Return the rules that depend on the corpus statistics `usage`, by name."""
    return {
        "inert word": usage.is_low_impact_word,
        "fixed term": usage.is_neutral_collocation,
        "inert here": usage.is_low_impact_in_context,
    }
