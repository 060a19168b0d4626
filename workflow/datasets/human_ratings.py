"""Human ratings from the public data sets, converted to common scales.

A ratings table has the columns `dataset`, `text`, `valence` (-1 to 1), one for each emotion (0 to
1) and `tones`, a list of one `ToneSpan` per rated target. A measure that a data set lacks is NaN.
"""

import csv
import html
import json
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from spacy_affect.affects import EMOTIONS
from workflow.datasets.label_mappings import (
    GOEMOTIONS_MAPPING,
    GOODNEWSEVERYONE_MAPPING,
    THREE_WAY_VALENCES,
)
from workflow.datasets.public import fetch_public_file, select_odd_articles
from workflow.schema import TARGET_COLUMNS

RatingRecord = dict[str, object]
RatingReader = Callable[[], Iterator[RatingRecord]]
# A target's start offset, its end offset, and the tone toward it: -1, 0 or 1.
ToneSpan = tuple[int, int, int]

EKMAN_EMOTIONS = ["anger", "disgust", "fear", "joy", "sadness", "surprise"]

_SEMEVAL2017_FILES = (
    "SemEval2017-task4-test.subtask-A.english.txt",
    *(f"twitter-{part}-A.tsv" for part in ("2013train", "2013test", "2015test", "2016test")),
)
_TREEBANK_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "`` ": '"', " ''": '"', "\\": ""}
_MAX_SST_PHRASE_WORDS = 12

# The percentage of each training set that is reserved for development. Sentence-level news ratings
# are scarce, and development needs them most.
_DEFAULT_RESERVED_PERCENT = 8
_RESERVED_PERCENT = {
    "emobank_news": 50,
    "semeval2007_trial": 40,
    "goodnewseveryone": 15,
    "sst_phrases": 0,
    "newsmtsc": 0,
    "newsmtsc_rw_dev": 100,
    "newsmtsc_mt_dev": 100,
}


def _read_text(name: str) -> str:
    return fetch_public_file(name).read_text(encoding="utf-8")


def _read_lines(name: str) -> list[str]:
    return [line for line in _read_text(name).split("\n") if line.strip()]


def _read_tsv(name: str) -> Iterator[list[str]]:
    """Split lines at tabs, without CSV quoting: several sets have unbalanced quotation marks."""
    return (line.split("\t") for line in _read_lines(name))


def _read_csv(name: str, delimiter: str = ",") -> Iterator[dict[str, str]]:
    with fetch_public_file(name).open(encoding="utf-8", newline="") as file:
        yield from csv.DictReader(file, delimiter=delimiter)


def _read_jsonl(name: str) -> Iterator[dict[str, Any]]:
    return map(json.loads, _read_lines(name))


def _merge_emotions(ratings: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """Return each emotion's maximum over `ratings`, or 0 if none of them has it."""
    return {
        emotion: max((rating.get(emotion, 0.0) for rating in ratings), default=0.0)
        for emotion in EMOTIONS
    }


def _detokenize_text(text: str) -> str:
    """Undo Penn Treebank tokenization: its escapes, and its spaces at punctuation and clitics."""
    for escape, replacement in _TREEBANK_ESCAPES.items():
        text = text.replace(escape, replacement)
    return re.sub(r" (?=[,.!?;:%)]|n't\b|'(?:s|re|ve|ll|d|m)\b)|(?<=[($]) ", "", text)


def _fill_placeholders(text: str) -> str:
    """Replace the placeholders with which GoEmotions masks names and religions."""
    return text.replace("[NAME]", "Morgan").replace("[RELIGION]", "religious")


def _is_reserved(text: str, dataset: str) -> bool:
    reserved_percent = _RESERVED_PERCENT.get(dataset, _DEFAULT_RESERVED_PERCENT)
    return zlib.crc32(text.lower().encode()) % 100 < reserved_percent


def read_goemotions_labels(split: str) -> Iterator[tuple[str, list[str]]]:
    """Yield (comment, label names) for the GoEmotions `split`: "train", "dev" or "test"."""
    label_names = list(GOEMOTIONS_MAPPING)
    for text, label_ids, _ in _read_tsv(f"goemotions/{split}.tsv"):
        yield text, [label_names[int(label_id)] for label_id in label_ids.split(",")]


def read_ekman_mapping() -> dict[str, list[str]]:
    """Return the GoEmotions labels that belong to each Ekman emotion."""
    mapping: dict[str, list[str]] = json.loads(_read_text("goemotions/ekman_mapping.json"))
    return mapping


def _read_goemotions() -> Iterator[RatingRecord]:
    for split in ("train", "dev"):
        for text, labels in read_goemotions_labels(split):
            valences, emotions = zip(*(GOEMOTIONS_MAPPING[label] for label in labels), strict=True)
            text = _fill_placeholders(text)
            yield {"text": text, "valence": np.mean(valences), **_merge_emotions(emotions)}


def _read_goemotions_test() -> Iterator[RatingRecord]:
    mapping = read_ekman_mapping()
    for text, labels in read_goemotions_labels("test"):
        emotions = {name: float(bool({*labels} & {*mapping[name]})) for name in EKMAN_EMOTIONS}
        yield {"text": text, **emotions}


def _read_xed() -> Iterator[RatingRecord]:
    for text, label_ids in _read_tsv("xed/en-annotated.tsv"):
        emotions = [{EMOTIONS[int(label_id) - 1]: 1.0} for label_id in label_ids.split(",")]
        yield {"text": _detokenize_text(text), **_merge_emotions(emotions)}
    for _, text, *_ in _read_tsv("xed/neu_en.txt"):
        yield {"text": _detokenize_text(text), "valence": 0.0, **_merge_emotions([])}


def _read_goodnewseveryone() -> Iterator[RatingRecord]:
    for row in _read_csv("goodnewseveryone/gne-release-v1.0.tsv", "\t"):
        valence, dominant_emotions = GOODNEWSEVERYONE_MAPPING[row["dominant_emotion"]]
        secondary_labels = re.findall(r"\w+", f"{row['other_emotions']} {row['reader_emotions']}")
        secondary_emotions = [
            {name: 0.7 * weight for name, weight in GOODNEWSEVERYONE_MAPPING[label][1].items()}
            for label in secondary_labels
            if label in GOODNEWSEVERYONE_MAPPING
        ]
        emotions = _merge_emotions([dominant_emotions, *secondary_emotions])
        yield {"text": row["headline"], "valence": valence, **emotions}


def _read_emobank(is_news: bool) -> Iterator[RatingRecord]:
    categories = {fields[0]: fields[2] for fields in _read_tsv("emobank/meta.tsv")}
    for row in _read_csv("emobank/emobank.csv"):
        category = categories[row["id"]]
        # The SemEval category holds the test headlines, which must not be trained on.
        if category != "SemEval" and (category == "newspaper") == is_news:
            yield {"text": row["text"], "valence": np.clip((float(row["V"]) - 3) / 1.2, -1, 1)}


def _read_newsmtsc(split: str) -> Iterator[RatingRecord]:
    tones_by_text: defaultdict[str, list[ToneSpan]] = defaultdict(list)
    for row in _read_jsonl(f"newsmtsc/{split}.jsonl"):
        # `polarity` is 2 (negative), 4 (neutral) or 6 (positive).
        tones_by_text[row["sentence_normalized"]] += [
            (target["from"], target["to"], int(target["polarity"]) // 2 - 2)
            for target in row["targets"]
        ]
    for text, tones in tones_by_text.items():
        # Tone toward a person is a weak proxy for sentence valence, so it is not evaluated as such.
        valence = np.mean([tone for *_, tone in tones]) / 2 if split == "train" else np.nan
        yield {"text": text, "valence": valence, "tones": tones}


def _read_sentfin() -> Iterator[RatingRecord]:
    decision_pattern = re.compile(r"""['"](.+?)['"]: ?.(positive|neutral|negative).""")
    for row in _read_csv("sentfin/SEntFiN.csv"):
        text = row["Title"]
        decisions = decision_pattern.findall(row["Decisions"])
        tones = [
            (*match.span(), int(np.sign(THREE_WAY_VALENCES[label])))
            for entity, label in decisions
            if (match := re.search(rf"(?<!\w){re.escape(entity)}(?!\w)", text))
        ]
        valence = np.mean([THREE_WAY_VALENCES[label] * 0.8 for _, label in decisions])
        yield {"text": text, "valence": valence, "tones": tones}


def _parse_sst_tree(tree: str, max_phrase_words: int) -> list[RatingRecord]:
    """Return the phrases of `tree` that have at most `max_phrase_words`, then its sentence."""
    stack: list[tuple[int, int]] = []
    words: list[str] = []
    records: list[RatingRecord] = []
    for label, token in re.findall(r"\((\d) |([^()]+|\))", tree):
        if label:
            stack.append((int(label), len(words)))
        elif token == ")":
            rating, start_index = stack.pop()
            if not stack or len(words) - start_index <= max_phrase_words:
                text = _detokenize_text(" ".join(words[start_index:]))
                records.append({"text": text, "valence": (rating - 2) * 0.42})
        elif token.strip():
            words.append(token)
    return records


def _read_sst_sentences() -> Iterator[RatingRecord]:
    for split in ("train", "dev", "test"):
        for tree in _read_lines(f"sst/trees/{split}.txt"):
            yield _parse_sst_tree(tree, max_phrase_words=0)[-1]


def _read_sst_phrases() -> Iterator[RatingRecord]:
    """Yield the short phrases of the training sentences that are not reserved."""
    for tree in _read_lines("sst/trees/train.txt"):
        *phrases, sentence = _parse_sst_tree(tree, _MAX_SST_PHRASE_WORDS)
        if not _is_reserved(str(sentence["text"]), "sst"):
            yield from phrases


def _read_dynasent() -> Iterator[RatingRecord]:
    for part in ("01-yelp-dev", "01-yelp-test", "02-dynabench-dev", "02-dynabench-test"):
        for row in _read_jsonl(f"dynasent/dynasent-v1.1-round{part}.jsonl"):
            votes = row["label_distribution"].items()
            valences = [THREE_WAY_VALENCES[label] for label, raters in votes for _ in raters]
            yield {"text": row["sentence"], "valence": np.mean(valences) * 1.1}


def _read_semeval2017() -> Iterator[RatingRecord]:
    for file_name in _SEMEVAL2017_FILES:
        for _, label, text, *_ in _read_tsv(f"semeval2017_4a/{file_name}"):
            text = re.sub(r"\\u([0-9a-f]{4})", lambda match: chr(int(match[1], 16)), text)
            text = re.sub(r'\\?"+', '"', text.strip('"'))
            yield {"text": text, "valence": THREE_WAY_VALENCES[label]}


def _read_tweet_sentiment() -> Iterator[RatingRecord]:
    for split in ("train", "test"):
        for row in _read_csv(f"tweet_sentiment_extraction/{split}.csv"):
            text = row["text"].replace("`", "'")
            yield {"text": text, "valence": THREE_WAY_VALENCES[row["sentiment"]]}


def _read_semeval2007(split: str, max_intensity: float = 100) -> Iterator[RatingRecord]:
    """Yield rated headlines. An emotion intensity of `max_intensity` or more becomes 1."""
    stem = f"semeval2007/AffectiveText.{split}/affectivetext_{split}"
    headlines = re.findall(r'<instance id="\d+">(.*?)</instance>', _read_text(f"{stem}.xml"))
    valences = np.loadtxt(fetch_public_file(f"{stem}.valence.gold"))[:, 1] / 100
    intensities = np.loadtxt(fetch_public_file(f"{stem}.emotions.gold"))[:, 1:]
    emotions = np.minimum(intensities / max_intensity, 1)
    for text, valence, scores in zip(headlines, valences, emotions, strict=True):
        yield {"text": text, "valence": valence, **dict(zip(EKMAN_EMOTIONS, scores, strict=True))}


def _read_vader(name: str) -> Iterator[RatingRecord]:
    data = fetch_public_file(f"vader/{name}_GroundTruth.txt").read_bytes()
    for line in (select_odd_articles(data) if name.startswith("nyt") else data).splitlines():
        _, rating, text = line.decode().split("\t", 2)
        yield {"text": text.strip(), "valence": float(rating) / 4}


# If several training sets have the same text, the first one's rating is used.
_TRAINING_READERS: dict[str, RatingReader] = {
    "emobank_news": lambda: _read_emobank(is_news=True),
    "emobank": lambda: _read_emobank(is_news=False),
    "newsmtsc_rw_dev": lambda: _read_newsmtsc("rw_dev"),
    "newsmtsc_mt_dev": lambda: _read_newsmtsc("mt_dev"),
    "newsmtsc": lambda: _read_newsmtsc("train"),
    "goodnewseveryone": _read_goodnewseveryone,
    # These raters' mean intensities rarely exceed 60 out of 100.
    "semeval2007_trial": lambda: _read_semeval2007("trial", max_intensity=60),
    "sentfin": _read_sentfin,
    "sst": _read_sst_sentences,
    "sst_phrases": _read_sst_phrases,
    "dynasent": _read_dynasent,
    "semeval2017": _read_semeval2017,
    "tweet_sentiment": _read_tweet_sentiment,
    "goemotions": _read_goemotions,
    "xed": _read_xed,
}
_TEST_READERS: dict[str, RatingReader] = {
    "nyt_editorials": lambda: _read_vader("nytEditorialSnippets"),
    "semeval2007_headlines": lambda: _read_semeval2007("test"),
    "vader_tweets": lambda: _read_vader("tweets"),
    "goemotions_test": _read_goemotions_test,
    "newsmtsc_rw": lambda: _read_newsmtsc("rw_test"),
    "newsmtsc_mt": lambda: _read_newsmtsc("mt_test"),
}


def _build_ratings_table(readers: Mapping[str, RatingReader]) -> pd.DataFrame:
    rows = [
        {"dataset": dataset, "tones": [], **record}
        for dataset, read_records in readers.items()
        for record in read_records()
    ]
    return pd.DataFrame(rows, columns=["dataset", "text", *TARGET_COLUMNS, "tones"])


def normalize_text(text: str) -> str:
    """Return a comparison key for `text` that ignores case, spacing, punctuation and masking."""
    return re.sub(r"[\W_]+", "", _fill_placeholders(html.unescape(text)).casefold())


def exclude_texts(table: pd.DataFrame, texts: Iterable[str]) -> pd.DataFrame:
    """Return the rows of `table` whose `text` equals none of `texts` after `normalize_text`."""
    return table[~table["text"].map(normalize_text).isin(set(map(normalize_text, texts)))]


def load_training_ratings() -> pd.DataFrame:
    """Return the ratings table of the training sets, without duplicates or test texts.

    The added column `reserved` is True for the rows that are held out for development.
    """
    table = _build_ratings_table(_TRAINING_READERS)
    # A text with targets stays unchanged, so that their offsets remain valid.
    table["text"] = [
        text if tones else " ".join(html.unescape(text).split())
        for text, tones in zip(table["text"], table["tones"], strict=True)
    ]
    table = table[table["text"].str.contains("[A-Za-z]")].drop_duplicates("text")
    table = exclude_texts(table, load_test_ratings()["text"])
    is_reserved = list(map(_is_reserved, table["text"], table["dataset"], strict=True))
    return table.assign(reserved=is_reserved).reset_index(drop=True)


def load_test_ratings() -> pd.DataFrame:
    """Return the ratings table of the test sets, which only evaluate a finished model."""
    return _build_ratings_table(_TEST_READERS)
