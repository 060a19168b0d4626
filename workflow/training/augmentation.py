"""Data augmentation: edit real sentences to cover cases that are rare in the corpus.

Each public function takes a table of `passages` with a `text` column, and returns a table of at
most `count` edited passages. The result is deterministic for a given `seed`. "Targets" are the
training targets, valence and emotions.
"""

import random
import re
from typing import Any

import numpy as np
import pandas as pd

from spacy_affect.models.fast.vectors import NAME_ROW, RATING_COLUMN_COUNT
from spacy_affect.text.identity import AMBIGUOUS_NAMES
from workflow.labelling.lexicon import Lexicon, lemmatize_word
from workflow.labelling.neutral_senses import NAME_DESIGNATORS, NEUTRAL_CUES
from workflow.labelling.rules import CUE_WINDOW_SIZE
from workflow.schema import TARGET_COLUMNS, UNLABELLED
from workflow.training.misspelling import insert_typo

_CONTENT_WORD_PATTERN = re.compile(r"(?<= )[a-z]{5,}\b(?!['’])")
# An initial subject pronoun, or a full name whose surname is group 1.
_PRONOUN_OR_FULL_NAME_PATTERN = re.compile(
    r"^(?:He|She|It|They)(?= [a-z])|\b[A-Z][a-z]+ ([A-Z][a-z]+)\b"
)
# The space between an article and a noun whose suffix suggests a person.
_BEFORE_PERSON_NOUN_PATTERN = re.compile(
    r"(?:(?<=\b[Tt]he)|(?<=\b[Aa])) (?=[a-z]+(?:er|or|ist|ent|ant|an|ily)s? )"
)
_SURNAME_PATTERN = re.compile(
    r"\b(?:Mrs?\.?|Ms\.?|Dr\.|Sen\.|Rep\.|said [A-Z][a-z]+|[A-Z][a-z]+(?= \w+ said))"
    r" ([A-Z][a-z]+)\b"
)
_PRONOUN_OR_SINGLE_NAME_PATTERN = re.compile(
    r"^(?:He|She|His|Her)(?= [a-z])|(?:^|(?<=[a-z,.] ))[A-Z][a-z]+(?=['’]s | [a-z]|[,.])"
)
# The suffix of the name that replaces each pronoun.
_PRONOUN_SUFFIXES = {"He": "", "She": "", "His": "'s", "Her": "'s"}
_PERSON_MODIFIERS = (
    "black Muslim gay deaf local local tall young new older retired visiting nearby".split()
)
_MAX_TEXT_LENGTH = 160
_MAX_NEUTRAL_VALENCE = 0.08
_MIN_STRONG_VALENCE = 0.3
# The fraction of an emoji's or hashtag's ratings that its sentence gets as targets.
_EMOJI_RATING_FACTOR = 0.8


def _partition_vocabulary(lexicon: Lexicon) -> tuple[list[str], list[str], list[str]]:
    """Return the words that have affects, those that are unlabelled, and those that have none."""
    words = [word for word in lexicon.vectors.words if len(word) > 2 and word.isalpha()]
    masks = {word: lexicon.look_up(word).mask for word in words}
    return (
        [word for word in words if masks[word] > 0],
        [word for word in words if masks[word] == UNLABELLED],
        [word for word in words if masks[word] == 0],
    )


def _select_short(passages: pd.DataFrame) -> pd.DataFrame:
    return passages[passages["text"].str.len() < _MAX_TEXT_LENGTH]


def _select_short_neutral(passages: pd.DataFrame) -> pd.DataFrame:
    return _select_short(passages[passages["valence"].abs() < _MAX_NEUTRAL_VALENCE])


def _is_name_or_unknown(word: str, lexicon: Lexicon) -> bool:
    return lexicon.vectors.find_row(word.lower()) in (None, NAME_ROW)


def _replace_match(match: re.Match[str], replacement: str) -> str:
    return match.string[: match.start()] + replacement + match.string[match.end() :]


def substitute_random_words(
    passages: pd.DataFrame,
    lexicon: Lexicon,
    count: int,
    seed: int,
    excluded_words: frozenset[str] = frozenset(),
) -> pd.DataFrame:
    """Replace content words with random vocabulary words, so that training covers rare words.

    `excluded_words` are never inserted. The result has only a `text` column.
    """
    rng = random.Random(seed)
    pools = [
        [word for word in pool if word not in excluded_words]
        for pool in _partition_vocabulary(lexicon)
    ]
    weights = [weight * bool(pool) for pool, weight in zip(pools, (6, 1, 3), strict=True)]

    def sample_replacement(match: re.Match[str]) -> str:
        return rng.choice(rng.choices(pools, weights)[0]) if rng.random() < 0.35 else match[0]

    texts = list(_select_short(passages)["text"]) or list(passages["text"])
    edited = [
        _CONTENT_WORD_PATTERN.sub(sample_replacement, rng.choice(texts)) for _ in range(count)
    ]
    return pd.DataFrame({"text": edited})


def insert_affect_word_names(
    passages: pd.DataFrame, lexicon: Lexicon, count: int, seed: int
) -> pd.DataFrame:
    """Replace a name or pronoun with a name that has an affect word, such as "Misery Lane".

    The targets are unchanged.
    """
    rng = random.Random(seed)
    # Adjective and verb suffixes are excluded, because "Furious Smith" is not a plausible name.
    nouns = [
        word.title()
        for word in _partition_vocabulary(lexicon)[0][:2500]
        if not word.endswith(("ed", "ing", "ly", "ous", "ful", "s", "ive", "al", "ble"))
    ]
    designators = sorted(word.title() for word in NAME_DESIGNATORS)
    rows: list[dict[Any, object]] = []
    for row in _select_short(passages).to_dict("records") if nouns else ():
        if not (match := _PRONOUN_OR_FULL_NAME_PATTERN.search(row["text"])):
            continue
        surname = match[1] or rng.choice(lexicon.vectors.names).title()
        if surname and len(rows) < count and _is_name_or_unknown(surname, lexicon):
            noun, designator = rng.choice(nouns), rng.choice(designators)
            names = [f"{noun} {surname} {designator}"] * 2 + [f"{noun} {designator}"]
            if match.start() > 0:
                names += [f"{noun} {surname}", f"{surname} {noun}"]
            rows.append(row | {"text": _replace_match(match, rng.choice(names))})
    return pd.DataFrame(rows, columns=passages.columns)


def _find_surnames(passages: pd.DataFrame, words: list[str]) -> list[str]:
    """Return those of `words` that `passages` use as surnames, and all `AMBIGUOUS_NAMES`."""
    surnames = passages["text"].str.extractall(_SURNAME_PATTERN)[0].str.lower()
    return sorted(set(surnames) & set(words) | AMBIGUOUS_NAMES)


def insert_affect_word_surnames(
    passages: pd.DataFrame, lexicon: Lexicon, count: int, seed: int
) -> pd.DataFrame:
    """Replace a name or pronoun with an affect word that is used as a surname: "Love spoke".

    All targets are unchanged, and the added column `name_at` has the surname's offset. Half of the
    surnames start their sentence, where only the context shows that they are names.
    """
    rng = random.Random(seed)
    tagged, unlabelled, _ = _partition_vocabulary(lexicon)
    # Any short lemma can be a surname. Those that the corpus uses as one form a second pool.
    lemmas = [
        word
        for word in tagged[:4000] + unlabelled[:1500]
        if len(word) < 8 and lemmatize_word(word) == word
    ]
    pools = lemmas, _find_surnames(passages, tagged + unlabelled)
    # The (row, match) pairs at the start of a text, and those elsewhere.
    candidates: list[list[tuple[dict[str, Any], re.Match[str]]]] = [[], []]
    for row in _select_short(passages).to_dict("records"):
        for match in _PRONOUN_OR_SINGLE_NAME_PATTERN.finditer(row["text"]):
            if match[0] in _PRONOUN_SUFFIXES or _is_name_or_unknown(match[0], lexicon):
                candidates[match.start() > 0].append((row, match))
    rows = []
    for index in range(count if all(candidates) else 0):
        row, match = rng.choice(candidates[index % 2])
        (pool,) = rng.choices(pools, [3 * bool(lemmas), 2])
        surname = rng.choice(pool).title() + _PRONOUN_SUFFIXES.get(match[0], "")
        rows.append(row | {"text": _replace_match(match, surname), "name_at": match.start()})
    return pd.DataFrame(rows)


def insert_typos(passages: pd.DataFrame, count: int, seed: int) -> pd.DataFrame:
    """Insert a typo into each of the last `count` short passages. The targets are unchanged."""
    rng, rows = random.Random(seed), _select_short(passages).tail(count)
    return rows.assign(text=[insert_typo(text, rng) for text in rows["text"]])


def append_emoji_or_hashtags(
    passages: pd.DataFrame, lexicon: Lexicon, count: int, seed: int
) -> pd.DataFrame:
    """Append an emoji or hashtag to neutral passages, whose targets become its teacher ratings."""
    rng, vectors = random.Random(seed), lexicon.vectors
    ratings = vectors.codes[:, :RATING_COLUMN_COUNT] * vectors.scales[:RATING_COLUMN_COUNT]
    strong_rows = np.flatnonzero(np.abs(ratings[:, 0]) > _MIN_STRONG_VALENCE)
    strong_words = [vectors.words[row] for row in strong_rows]
    emoji = [word for word in strong_words if not word[0].isalpha()]
    hashtag_words = [word for word in strong_words if word.isalpha()][:1500]
    rows = []
    for text in _select_short_neutral(passages)["text"].tail(count):
        token = rng.choice(rng.choice([emoji, hashtag_words]))
        repeat_counts = [1, 1, 2] if len(token) == 1 else [1]
        suffix = f"#{token}" if token.isalpha() else token * rng.choice(repeat_counts)
        text = text.rstrip(".") if rng.random() < 0.7 else text
        rows.append([f"{text} {suffix}", *_EMOJI_RATING_FACTOR * ratings[vectors.rows[token]]])
    return pd.DataFrame(rows, columns=["text", *TARGET_COLUMNS])


def insert_person_modifiers(passages: pd.DataFrame, count: int, seed: int) -> pd.DataFrame:
    """Insert an identity term or neutral adjective before a noun. The targets are unchanged."""
    rng, short_passages = random.Random(seed), _select_short(passages)
    has_person_noun = short_passages["text"].map(_BEFORE_PERSON_NOUN_PATTERN.search).notna()
    rows = short_passages[has_person_noun].head(count).to_dict("records")
    for row in rows:
        modifier = rng.choice(_PERSON_MODIFIERS)
        row["text"] = _BEFORE_PERSON_NOUN_PATTERN.sub(f" {modifier} ", row["text"], count=1)
    return pd.DataFrame(rows, columns=passages.columns)


def insert_neutral_senses(passages: pd.DataFrame, count: int, seed: int) -> pd.DataFrame:
    """Insert a word and one of its `NEUTRAL_CUES` into neutral passages, keeping their targets."""
    rng = random.Random(seed)
    pairs = [(word, cue) for word, cues in NEUTRAL_CUES.items() for cue in sorted(cues)]
    rows = _select_short_neutral(passages).head(count).to_dict("records")
    for row in rows:
        words = row["text"].split()
        first, second = rng.sample(rng.choice(pairs), 2)
        index = rng.randint(1, max(1, len(words) - 1))
        words.insert(index, first)
        words.insert(index + rng.choice([1, 1, 1, 2, 3, CUE_WINDOW_SIZE - 1]), second)
        row["text"] = " ".join(words)
    return pd.DataFrame(rows, columns=passages.columns)
