"""Assemble the passages of each training corpus, with their targets."""

import pandas as pd

from spacy_affect.models.protocol import Model
from workflow.labelling.lexicon import Lexicon
from workflow.labelling.withheld_words import is_withheld
from workflow.schema import TARGET_COLUMNS
from workflow.training import augmentation
from workflow.training.model_ratings import rate_passages
from workflow.training.synthetic_sentences import generate_synthetic_sentences

_MAX_SUBSTITUTED_COUNT = 120_000
_NEWS_DATASETS = ["news", "hard_news", "headlines", "clauses"]
# For human-rated texts that the teacher did not rate: the maximum row count, and the loss weight of
# valence. Most of these ratings are coarser than the teacher's, and at full weight reduce accuracy.
_HUMAN_RATING_MIXTURE = {
    "sst": (6000, 0.7),
    "sst_phrases": (25_000, 0.6),
    "tweet_sentiment": (22_000, 0.5),
    "semeval2017": (25_000, 0.35),
    "goemotions": (38_000, 0.3),
    "xed": (12_000, 0.25),
}
# Datasets with graded valence. If the teacher also rated a text, its target is the mean of both.
_GRADED_DATASETS = ["emobank", "emobank_news", "sst", "semeval2007_trial"]


def _merge_and_shuffle(tables: list[pd.DataFrame], seed: int) -> pd.DataFrame:
    """Return the shuffled rows of `tables`. Of rows with the same text, the first is kept."""
    merged = pd.concat([table for table in tables if len(table)], ignore_index=True)
    return merged.drop_duplicates("text").sample(frac=1, random_state=seed, ignore_index=True)


def _augment_with_targets(news: pd.DataFrame, lexicon: Lexicon, seed: int) -> list[pd.DataFrame]:
    """Apply the augmentations that preserve the targets of `news`, or change them predictably."""
    return [
        augmentation.insert_affect_word_surnames(news, lexicon, min(len(news) // 3, 30_000), seed),
        augmentation.insert_affect_word_names(news, lexicon, 8000, seed),
        augmentation.insert_neutral_senses(news, 12_000, seed),
        augmentation.insert_person_modifiers(news, 6000, seed),
        augmentation.append_emoji_or_hashtags(news, lexicon, 6000, seed),
        augmentation.insert_typos(news, min(len(news) // 20, 6000), seed),
    ]


def build_augmented_passages(
    news: pd.DataFrame, lexicon: Lexicon, model: Model, seed: int
) -> pd.DataFrame:
    """Return variants of the rated sentences in `news`, and synthetic sentences.

    `model` rates the synthetic sentences, and the variants that have substituted words.
    """
    count = min(2 * len(news), _MAX_SUBSTITUTED_COUNT)
    substituted = augmentation.substitute_random_words(news, lexicon, count, seed)
    synthetic = generate_synthetic_sentences(min(len(news) // 2, 30_000), seed)
    rated = rate_passages(model, [*substituted["text"], *synthetic["text"]])
    return _merge_and_shuffle([rated, *_augment_with_targets(news, lexicon, seed)], seed)


def build_withheld_passages(news: pd.DataFrame, lexicon: Lexicon, seed: int) -> pd.DataFrame:
    """Return the texts of `news`, and variants into which no withheld word is inserted.

    They have no targets, because ratings by the bundled model would leak the withheld words.
    """
    withheld_words = frozenset(filter(is_withheld, lexicon.vectors.words))
    texts = news[["text"]]
    count = min(4 * len(texts), _MAX_SUBSTITUTED_COUNT)
    substituted = augmentation.substitute_random_words(texts, lexicon, count, seed, withheld_words)
    return _merge_and_shuffle([texts, substituted], seed)


def build_release_passages(
    human_ratings: pd.DataFrame, teacher_ratings: pd.DataFrame, lexicon: Lexicon, seed: int
) -> pd.DataFrame:
    """Return the passages that the bundled model is trained on.

    They are `teacher_ratings`, a sample of the other unreserved `human_ratings`, synthetic
    sentences, and variants of news sentences. For a duplicate text, that is the order of priority.
    """
    human = human_ratings.loc[~human_ratings["reserved"], ["dataset", "text", *TARGET_COLUMNS]]
    graded_valences = human[human["dataset"].isin(_GRADED_DATASETS)].set_index("text")["valence"]
    mean_valences = (teacher_ratings["valence"] + teacher_ratings["text"].map(graded_valences)) / 2
    distilled = teacher_ratings.assign(valence=mean_valences.fillna(teacher_ratings["valence"]))
    human_only = human[~human["text"].isin(distilled["text"])].sample(frac=1, random_state=seed)
    tables = [
        human_only[human_only["dataset"] == name].head(count).assign(reliability=reliability)
        for name, (count, reliability) in _HUMAN_RATING_MIXTURE.items()
    ]
    news = distilled[distilled["dataset"].isin(_NEWS_DATASETS)].sample(frac=1, random_state=seed)
    tables += [
        generate_synthetic_sentences(40_000, seed).assign(reliability=0.6),
        augmentation.substitute_random_words(news, lexicon, 25_000, seed),
        *_augment_with_targets(news, lexicon, seed),
    ]
    return _merge_and_shuffle([distilled, *tables], seed)
