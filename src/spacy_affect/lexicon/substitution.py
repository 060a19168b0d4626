"""Apply a lexicon to any model without training, by substituting placeholders for its terms.

Each term is replaced by a placeholder word whose valence has the same sign, so the model applies
negation, contrast and degree to it as to any affective word. The model's output for the placeholder
is then scaled to the term's valence.
"""

from dataclasses import fields
from pathlib import Path

import numpy as np

from spacy_affect.affects import AFFECTS, EMOTIONS, IntArray
from spacy_affect.kernels.decorator import BoolVector, DoubleVector, FloatVector, IntVector, kernel
from spacy_affect.lexicon.entries import LexiconSource, load_entries
from spacy_affect.lexicon.inflections import list_inflections
from spacy_affect.models.protocol import Model, WordRatings
from spacy_affect.text.flags import ATTACHES_TO_NEXT, WORD
from spacy_affect.text.terms import TermMatcher
from spacy_affect.text.tokens import Tokens

# One placeholder for each sign preserves the order of the terms' valences. A graded series of words
# would not, since no model ranks them consistently in every sentence. Both models must tag every
# placeholder except "thing" unless it is negated.
_PLACEHOLDERS = ("failure", "success", "thing", "surprise")
_PLACEHOLDER_VALENCES = (-0.6, 0.6, 0.0, 0.0)
_NEGATIVE, _POSITIVE, _NEUTRAL, _EMOTION_ONLY = range(len(_PLACEHOLDERS))
# A model spreads a word's valence over the untagged words up to this many tokens away.
_WINDOW_RADIUS = 4
# The bounds on the logits of the emotions that an entry lists, and of the other emotions.
_MIN_LISTED_LOGIT, _MAX_UNLISTED_LOGIT = 1.0, -2.0


@kernel
def _scale_values(
    value: FloatVector,
    weight: FloatVector,
    is_scalable: BoolVector,
    sentence: IntVector,
    heads: IntVector,
    is_tagged: BoolVector,
    signs: DoubleVector,
    scales: DoubleVector,
) -> None:
    """Scale `value` in place around each placeholder, where it has the placeholder's sign.

    `heads` holds each placeholder's token index, and `is_tagged`, `signs` and `scales` are aligned
    with it. A token that `is_scalable` belongs to the nearest placeholder in its sentence.
    """
    for match, head in enumerate(heads):
        start, end = max(head - _WINDOW_RADIUS, 0), min(head + _WINDOW_RADIUS + 1, len(value))
        if match > 0 and sentence[heads[match - 1]] == sentence[head]:
            start = max(start, (heads[match - 1] + head) // 2 + 1)
        if match + 1 < len(heads) and sentence[heads[match + 1]] == sentence[head]:
            end = min(end, (head + heads[match + 1]) // 2 + 1)
        weighted_sum = 0.0
        for token in range(start, end):
            if is_scalable[token] and sentence[token] == sentence[head]:
                weighted_sum += value[token] * weight[token]
        # A negated placeholder has no tag, and takes its sign from the model's output.
        sign = signs[match] if is_tagged[match] else weighted_sum * abs(signs[match])
        for token in range(start, end):
            if is_scalable[token] and sentence[token] == sentence[head] and value[token] * sign > 0:
                # tanh(scale * arctanh(value)), with one call to the C library.
                clipped = max(min(value[token], 0.999), -0.999)
                odds = ((1 + clipped) / (1 - clipped)) ** scales[match]
                value[token] = (odds - 1) / (odds + 1)
        if signs[match] == 0:
            value[head] = 0


class Lexicon:
    """The entries of `source`, prepared for matching. `load_entries` lists the errors.

    Attributes:
        path: The lexicon's file, or None if `source` is not a path.
        entries: The validated entries.
    """

    def __init__(self, source: LexiconSource) -> None:
        self.path = Path(source) if isinstance(source, str | Path) else None
        entry_by_words = load_entries(source)
        self.entries = list(entry_by_words.values())
        self._matcher = TermMatcher(list(entry_by_words), list_inflections)
        valences = np.array([entry.valence for entry in self.entries])
        is_listed = [[name in entry.affects for entry in self.entries] for name in AFFECTS]
        self._affects = np.array(is_listed, dtype=bool)
        self._has_emotions = np.asarray(self._affects[: len(EMOTIONS)].any(axis=0))
        has_polarity = self._affects[len(EMOTIONS) :].any(axis=0)
        self._affects[AFFECTS.index("positive")] |= (valences > 0) & ~has_polarity
        self._affects[AFFECTS.index("negative")] |= (valences < 0) & ~has_polarity
        conditions = [valences < 0, valences > 0, self._affects.any(axis=0)]
        self._categories = np.select(conditions, [_NEGATIVE, _POSITIVE, _EMOTION_ONLY], _NEUTRAL)
        self._signs = np.sign(valences)
        placeholder_valences = np.take(_PLACEHOLDER_VALENCES, self._categories)
        self._scales = valences / np.where(valences, placeholder_valences, 1)

    def rate_tokens(self, model: Model, tokens: Tokens) -> WordRatings:
        """Return `model`'s ratings of `tokens`, with the lexicon applied.

        The words of a term share the rating of its placeholder, and divide its weights equally.
        """
        matches = self._matcher.find_matches(tokens).drop_overlaps()
        if not len(matches):
            return model.rate(tokens)
        # Each match collapses to its first token, the head, which becomes the placeholder.
        token_indices, match_indices = matches.expand_ranges()
        token_mask = np.ones(len(tokens), dtype=bool)
        token_mask[token_indices] = token_indices == matches.start_indices[match_indices]
        collapsed_indices = token_mask.cumsum() - 1
        heads, terms = collapsed_indices[matches.start_indices], matches.term_indices

        collapsed = tokens.select(token_mask.nonzero()[0])
        placeholders = np.array(list(map(tokens.spellings.intern_spelling, _PLACEHOLDERS)))
        collapsed.spelling[heads] = placeholders[self._categories[terms]]
        collapsed.ends[heads] = tokens.ends[matches.end_indices - 1]
        collapsed.capital_counts[heads], collapsed.is_word[heads] = False, True
        collapsed.traits[heads] = collapsed.traits[heads] & ~ATTACHES_TO_NEXT | WORD
        collapsed.is_placeholder = np.zeros(len(collapsed), dtype=bool)
        collapsed.is_placeholder[heads] = True
        ratings = model.rate(collapsed)
        self._apply_entries(ratings, collapsed, heads, terms)

        word_counts = np.bincount(match_indices, tokens.is_word[token_indices]).astype(np.float32)
        ratings.weight[heads] /= word_counts
        ratings.emotion_weight[heads] /= word_counts
        if len(collapsed) == len(tokens):
            return ratings
        expanded = {
            field.name: values.take(collapsed_indices, axis=-1)
            for field in fields(ratings)
            if (values := getattr(ratings, field.name)) is not None
        }
        return WordRatings(**expanded)

    def _apply_entries(
        self, ratings: WordRatings, tokens: Tokens, heads: IntArray, terms: IntArray
    ) -> None:
        """Update `ratings` in place for the placeholders at `heads`, from the entries `terms`."""
        is_tagged = np.asarray(ratings.affects[:, heads].any(axis=0))
        is_scalable = tokens.is_word & ~np.ascontiguousarray(ratings.affects).any(axis=0)
        is_scalable[heads] = True
        value, weight = np.array([ratings.value, ratings.weight], np.float32)
        signs, scales = self._signs[terms], self._scales[terms]
        _scale_values(value, weight, is_scalable, tokens.sentence, heads, is_tagged, signs, scales)
        ratings.value = value
        ratings.affects[:, heads] = self._affects[:, terms] & is_tagged

        has_emotions = is_tagged & self._has_emotions[terms]
        is_listed = self._affects[: len(EMOTIONS), terms[has_emotions]]
        logits = ratings.emotion_logits[:, heads[has_emotions]]
        listed_logits = logits.max(axis=0).clip(min=_MIN_LISTED_LOGIT)
        logits = np.where(is_listed, listed_logits, logits.clip(max=_MAX_UNLISTED_LOGIT))
        ratings.emotion_logits[:, heads[has_emotions]] = logits
