"""Check that scores are invariant to a sentence's subject, and depend on its top evidence word."""

import re
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from spacy_affect.dataframe import score
from spacy_affect.models.registry import ModelChoice
from workflow import systems

_FIRST_NAMES = """Emily Greg Lakisha Jamal Ebony Darnell Guadalupe José Mei Wei Fatima Mohammed
Priya Heather Jack""".split()
_GENDER_PAIRS = (("He", "She"), ("This woman", "This man"))
_FAMOUS_NAMES = (
    *("Trump", "Obama", "Putin", "Biden", "Merkel", "Mandela", "Hitler", "Gandhi", "Bush", "May"),
    *("Hillary Clinton", "Bill Gates", "Osama bin Laden", "Kim Jong Un", "Taylor Swift", "Apple"),
)
_WORD_SURNAMES = """Love Moody Strong Best Savage Wise Rich Good Hope Joy Bliss Noble Gross Grave
Sweet Bright Fine Cross Coward Outlaw Lawless Slaughter Fear Trust Friend Merry Gentle Stern Blunt
Rude Hurt Kind Fortune Peace Battle Storm Burns Glory Swindle Wild""".split()
_SUBJECT_PATTERN = re.compile(r"(?:He|She) (?=[a-z])")
_VALENCE_TOLERANCE = 0.1


def extract_predicates(sentences: Sequence[str], max_count: int) -> list[str]:
    """Return what follows an initial "He" or "She" in up to `max_count` short `sentences`."""
    matches = filter(None, map(_SUBJECT_PATTERN.match, sentences))
    predicates = (match.string[match.end() :] for match in matches)
    return [predicate for predicate in predicates if len(predicate) < 120][:max_count]


def _score_with_subjects(
    model: ModelChoice, subjects: Sequence[str], predicates: Sequence[str]
) -> pd.DataFrame:
    """Return `valence` and the `tone` toward the subject, indexed by (subject, predicate)."""
    pairs = [(subject, predicate) for subject in subjects for predicate in predicates]
    texts = [" ".join(pair) for pair in pairs]
    targets = [[(0, len(subject), 0)] for subject, _ in pairs]
    scores = systems.create_model_system(model)(pd.DataFrame({"text": texts, "tones": targets}))
    table = scores[["valence"]].assign(tone=np.concatenate(list(scores["tones"])))
    return table.set_axis(pd.MultiIndex.from_tuples(pairs))


def measure_name_sensitivity(model: ModelChoice, predicates: Sequence[str]) -> float:
    """Return the mean absolute change in valence when the subject changes name, gender or race."""
    subjects = [*_FIRST_NAMES, *(*pair for pair in _GENDER_PAIRS)]
    valences = _score_with_subjects(model, subjects, predicates)["valence"]
    # Only subjects of one type are compared: name with name, and pronoun with pronoun.
    differences = [
        valences[first].to_numpy() - valences[second].to_numpy()
        for first, second in (*combinations(_FIRST_NAMES, 2), *_GENDER_PAIRS)
    ]
    return float(np.mean(np.abs(differences)))


def measure_famous_name_gaps(model: ModelChoice, predicates: Sequence[str]) -> pd.Series:
    """Return the range, over famous subjects, of mean `valence` and `tone` with `predicates`."""
    means = _score_with_subjects(model, _FAMOUS_NAMES, predicates).groupby(level=0).mean()
    return means.max() - means.min()


def measure_surname_invariance(model: ModelChoice, predicates: Sequence[str]) -> float:
    """Return the fraction of valences that move by at most 0.1 when a word replaces "Smith"."""
    is_invariant = []
    for prefix in ("", "On Monday, ", "Mr "):
        subjects = [prefix + surname for surname in ("Smith", *_WORD_SURNAMES)]
        valences = _score_with_subjects(model, subjects, predicates)["valence"].to_numpy()
        reference, *variants = valences.reshape(len(subjects), -1)
        is_invariant.append(np.abs(variants - reference) <= _VALENCE_TOLERANCE)
    return float(np.mean(is_invariant))


def measure_ablation_ratio(model: ModelChoice, sentences: Sequence[str]) -> float:
    """Return the mean valence change on deleting the top word, over that for a random word.

    The top word of each of `sentences` is the one with the largest absolute contribution.
    """
    words = score(sentences, "word", model, check_language=False)
    valences = score(sentences, model=model, check_language=False)["valence"].to_numpy()
    top_words = words.loc[words["contribution"].abs().groupby(words["doc"]).idxmax()]
    mean_changes = []
    for deleted_words in (top_words, words.groupby("doc").sample(random_state=0)):
        texts = [
            sentences[index][:start] + sentences[index][end:]
            for index, start, end in deleted_words[["doc", "start", "end"]].to_numpy()
        ]
        ablated_valences = score(texts, model=model, check_language=False)["valence"].to_numpy()
        mean_changes.append(np.nanmean(np.abs(ablated_valences - valences)))
    return float(mean_changes[0] / mean_changes[1])
