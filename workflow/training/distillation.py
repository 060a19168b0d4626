"""Select the texts for distillation, and have the teacher rate them in resumable shards."""

import hashlib
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import tqdm

from spacy_affect.files.atomic import write_atomically
from spacy_affect.text.sentences import split_sentences
from workflow.datasets.human_ratings import exclude_texts

_SHARD_SIZE = 2000
_SENTENCE_WORD_COUNTS = range(4, 33)
_LEAD_SENTENCE_COUNT = 5
_HEADLINE_WORD_COUNTS = range(4, 11)
_CLAUSE_BREAK_PATTERN = re.compile(
    r"[,;:“”\"—()] ?| (?:that|after|when|while|which|who|because|but|as) "
)
_HEADLINE_STOP_WORDS = frozenset({"a", "an", "the", "has", "have", "had", "been", "was", "were"})
# Cues that a sentence's valence is not the sum of its words: negation, contrast, change or a wish.
_HARD_CUE_PATTERN = re.compile(
    r"""n['’]t\b | \b(?: not | no | never | nobody | nothing | without | hardly | less | fewer
    | but | although | despite | yet | instead | once | should | wish | fail\w* | lack\w*
    | end\w{0,3} | prevent\w* | reduc\w+ | stop\w* | avoid\w* | cut\w{0,4} | fell
    | rose | los[te] )\b""",
    re.VERBOSE | re.IGNORECASE,
)
_MAX_HARD_SENTENCE_WORDS = 22
# Each source's relative frequency among the texts, until it is exhausted. The first four are
# unrated news. The others have human ratings of valence, emotions or tone, but not of all three.
_SOURCE_WEIGHTS = {
    "news": 42,
    "hard_news": 16,
    "clauses": 14,
    "headlines": 10,
    "goodnewseveryone": 3,
    "sentfin": 4,
    "newsmtsc": 4,
    "emobank_news": 1,
    "emobank": 4,
    "dynasent": 5,
    "sst": 2,
    "tweet_sentiment": 3,
    "semeval2017": 1,
    "goemotions": 3,
}


def _shuffle_by_hash(texts: Iterable[str]) -> list[str]:
    """Return the distinct `texts` in hash order, so that a larger run extends a smaller one."""
    return sorted(set(texts), key=lambda text: (zlib.crc32(text.encode()), text))


def _iter_pseudo_headlines(sentences: Iterable[str]) -> Iterator[str]:
    """Yield the short clauses of `sentences`, without articles and auxiliaries.

    The corpus has few real headlines, and these are cheap to rate.
    """
    for sentence in sentences:
        for clause in _CLAUSE_BREAK_PATTERN.split(sentence):
            words = [word for word in clause.split() if word.lower() not in _HEADLINE_STOP_WORDS]
            if len(words) in _HEADLINE_WORD_COUNTS:
                text = " ".join(words).rstrip(".")
                yield text[:1].upper() + text[1:]


def select_distillation_texts(
    articles: pd.DataFrame, ratings: pd.DataFrame, excluded_texts: Iterable[str], count: int
) -> pd.DataFrame:
    """Select up to `count` texts from `articles` and `ratings`, as columns `dataset` and `text`.

    The sources are interleaved, so every prefix of the result has the same proportions. The
    reserved texts of `ratings` and `excluded_texts` are removed from every source, because
    NewsMTSC quotes the same outlets as `articles`.
    """
    article_sentences = list(split_sentences(articles["content"]))
    sentences = _shuffle_by_hash(
        " ".join(words)
        for article in article_sentences
        for sentence in article
        if len(words := sentence.split()) in _SENTENCE_WORD_COUNTS
    )
    lead_sentences = (*article[:_LEAD_SENTENCE_COUNT] for article in article_sentences)
    texts_by_dataset = ratings[~ratings["reserved"]].groupby("dataset")["text"]
    sources = {str(name): _shuffle_by_hash(texts) for name, texts in texts_by_dataset}
    sources |= {
        "news": sentences,
        "hard_news": [
            sentence
            for sentence in reversed(sentences)
            if sentence.count(" ") < _MAX_HARD_SENTENCE_WORDS and _HARD_CUE_PATTERN.search(sentence)
        ],
        "clauses": _shuffle_by_hash(_iter_pseudo_headlines(lead_sentences)),
        "headlines": _shuffle_by_hash(filter(None, articles["title"])),
    }
    table = pd.concat(
        pd.DataFrame({"dataset": name, "text": sources[name][:count]}).assign(
            sort_key=lambda rows, weight=weight: np.arange(len(rows)) / weight
        )
        for name, weight in _SOURCE_WEIGHTS.items()
    )
    table = table.sort_values("sort_key", kind="stable").drop_duplicates("text").head(2 * count)
    table = exclude_texts(table, [*excluded_texts, *ratings["text"][ratings["reserved"]]])
    return table[table["text"].str.contains("[A-Za-z]")].head(count)[["dataset", "text"]]


def read_teacher_ratings(directory: Path) -> pd.DataFrame:
    """Return the rows of all the Parquet shards in `directory`."""
    shards = [pd.read_parquet(path) for path in sorted(directory.glob("*.parquet"))]
    return pd.concat(shards) if shards else pd.DataFrame(columns=["text"])


def rate_in_shards(
    texts: Sequence[str], rate_texts: Callable[[Sequence[str]], pd.DataFrame], directory: Path
) -> None:
    """Call `rate_texts` on the `texts` that `directory` lacks, and save each shard there."""
    directory.mkdir(parents=True, exist_ok=True)
    rated_texts = set(read_teacher_ratings(directory)["text"])
    pending = [text for text in texts if text not in rated_texts]
    with tqdm(desc="ratings", total=len(texts), initial=len(texts) - len(pending)) as progress:
        for start in range(0, len(pending), _SHARD_SIZE):
            shard = pending[start : start + _SHARD_SIZE]
            name = hashlib.sha256(shard[0].encode()).hexdigest()[:16]
            with write_atomically(directory / f"{name}.parquet") as temporary_path:
                rate_texts(shard).to_parquet(temporary_path, index=False)
            progress.update(len(shard))
