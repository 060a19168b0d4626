"""Find candidates: the words that the lexicon would tag, with the features that the rules use."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from spacy_affect.affects import FloatArray, IntArray
from spacy_affect.batching import iter_text_batches
from spacy_affect.models.fast.features import CAPITALISED, NAME_ID, STYLE_COUNT, FeatureIndex
from spacy_affect.text.scanner import scan_texts
from spacy_affect.text.tokens import Tokens
from workflow.labelling.lexicon import Lexicon, WordPrior


@dataclass(slots=True)
class SentenceContext:
    """A sentence's lower-case tokens, punctuation included, and which of them are in a name."""

    words: list[str]
    name_mask: list[bool]


def concatenate_token_values(column: Sequence[object], token_counts: IntArray) -> FloatArray:
    """Concatenate `column`, which has one array of token values per passage, as float32.

    A passage's values are NaN if it has no array, or if its length differs from `token_counts`.
    """
    arrays = [
        values if isinstance(values, np.ndarray) and len(values) == size else np.full(size, np.nan)
        for values, size in zip(column, token_counts.tolist(), strict=True)
    ]
    return np.concatenate([np.zeros(0), *arrays]).astype(np.float32)


def _find_batch_candidates(
    tokens: Tokens, passages: pd.DataFrame, lexicon: Lexicon, feature_index: FeatureIndex
) -> pd.DataFrame:
    words = [word.lower() for word in tokens.words()]
    priors = list(map(lexicon.look_up, words))
    indices = np.flatnonzero(np.array([prior.mask != 0 for prior in priors], bool) & tokens.is_word)
    prior_rows = [priors[index] for index in indices.tolist()]
    prior_table = pd.DataFrame(prior_rows, columns=WordPrior._fields, dtype=float)
    sentence_indices, passage_indices = tokens.sentence[indices], tokens.text_of(indices)

    feature_ids = feature_index.look_up_ids(tokens)
    name_offsets = tokens.text_starts[:-1] + passages["name_at"].to_numpy(float)
    is_name = (feature_ids == NAME_ID) | (feature_ids % STYLE_COUNT == CAPITALISED)
    name_mask = (is_name | np.isin(tokens.starts, name_offsets)).tolist()
    sentence_bounds = [*tokens.sentence_starts.tolist(), len(words)]
    contexts = {}
    for index in set(sentence_indices.tolist()):
        start, end = sentence_bounds[index : index + 2]
        contexts[index] = SentenceContext(words[start:end], name_mask[start:end])
    padded_words = np.array(["", *words, ""], dtype=object)
    is_sentence_bound = np.isin(np.arange(len(words) + 1), sentence_bounds)

    token_counts = np.diff(tokens.text_bounds())
    contributions = concatenate_token_values(list(passages["shares"]), token_counts)
    # A contribution shrinks as more words compete in its sentence, so `impact` is scaled up by the
    # total magnitude of the other words' contributions.
    magnitudes = np.abs(contributions)
    competition = np.bincount(tokens.sentence, magnitudes)[sentence_indices] - magnitudes[indices]
    return pd.DataFrame({
        "passage": passage_indices,
        "token": indices - tokens.text_bounds()[passage_indices],
        "sentence": [contexts[index] for index in sentence_indices.tolist()],
        "position": indices - tokens.sentence_starts[sentence_indices],
        "word": padded_words[indices + 1],
        "previous_word": np.where(is_sentence_bound[indices], "", padded_words[indices]),
        "next_word": np.where(is_sentence_bound[indices + 1], "", padded_words[indices + 2]),
        **prior_table.astype({"mask": np.int16}),
        "impact": contributions[indices] * np.sign(prior_table["valence"]) * (1 + 2 * competition),
    })  # fmt: skip


def find_candidates(passages: pd.DataFrame, lexicon: Lexicon) -> pd.DataFrame:
    """Return one row for each word in `passages` that has a non-zero affect mask in `lexicon`.

    `passages` has `text`, and optionally `shares` (the teacher's contribution for each token) and
    `name_at` (the offset of a word that is known to be a name). The result has the fields of
    `WordPrior`, and these columns:

    - `passage`, `token`: the passage's row number, and the word's token index in it.
    - `sentence`, `position`: the word's `SentenceContext`, and its token index in that.
    - `word`, `previous_word`, `next_word`: in lower case, and "" beyond the sentence.
    - `impact`: the word's scaled contribution in the direction of its prior valence, or NaN if the
      passage has no `shares`.
    """
    feature_index = FeatureIndex(lexicon.vectors)
    annotations = passages.reindex(columns=["shares", "name_at"])
    tables = []
    start_row = 0
    for texts in iter_text_batches(passages["text"]):
        rows = annotations.iloc[start_row : start_row + len(texts)]
        table = _find_batch_candidates(scan_texts(texts), rows, lexicon, feature_index)
        tables.append(table.assign(passage=table["passage"] + start_row))
        start_row += len(texts)
    return pd.concat(tables, ignore_index=True)
