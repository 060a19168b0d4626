"""Scoring of a corpus in one pass, which keeps each story's measures, top sentences and words."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from spacy_affect.affects import AFFECTS, EMOTIONS, BoolArray, IntArray
from spacy_affect.analyzer import Analyzer
from spacy_affect.batching import BATCH_CHARACTERS, iter_text_batches
from spacy_affect.report.analysis.keywords import KeywordIndex
from spacy_affect.report.corpus.articles import Corpus
from spacy_affect.report.measures import NARRATION_VALENCE, QUOTED_VALENCE, Measure, find_measures
from spacy_affect.scores.batch import ScoredBatch
from spacy_affect.scores.columns import COUNT_COLUMNS, Columns, build_columns
from spacy_affect.statistics.measures import compute_article_measures
from spacy_affect.text.sentences import compute_passage_indices

type _Tables = dict[str, Columns]

# A sentence is clearly positive or negative if its absolute valence exceeds this.
CLEAR_VALENCE_THRESHOLD = 0.25
# The top sentences that are kept for each story and side. Other measures keep one.
MAX_VALENCE_SENTENCES = 3
# In ranking sentences, the score of one with fewer words is reduced in proportion.
_FULL_WEIGHT_WORD_COUNT = 8
_SENTENCE_COLUMNS = ("doc", "start", "end", "words")
_RATE_COLUMNS = [f"{affect}_per_1000" for affect in AFFECTS]


@dataclass
class CorpusScores:
    """The result of scoring a corpus.

    Attributes:
        stories: Each story's status and measures.
        top_sentences: The most extreme sentences of each story, indexed by measure name, with the
            columns `story`, `side` (1 for highest, -1 for lowest), `rank`, `start`, `end`, `score`.
        keyword_index: The words of a sample of the stories.
    """

    stories: pd.DataFrame
    top_sentences: pd.DataFrame
    keyword_index: KeywordIndex


def _compute_scored_mask(batch: ScoredBatch, voice: str) -> BoolArray:
    """Return True for each token that is in `voice` and in a supported language."""
    mask = ~batch.is_unsupported.repeat(np.diff(batch.tokens.text_bounds()))
    return mask if voice == "all" else mask & (batch.is_quoted == (voice == "quoted"))


def _score_voices(batch: ScoredBatch, sentences: Columns, analyzer: Analyzer) -> _Tables:
    """Return the scored sentences of "narration" and of "quoted", as `voice=` would score them.

    Only passages that contain both voices are rescored. The others are copied from `sentences`.
    """
    tokens, is_quoted = batch.tokens, batch.is_quoted
    passages = compute_passage_indices(tokens)[tokens.sentence]
    has_both = np.isin(passages, np.intersect1d(passages[is_quoted], passages[~is_quoted]))
    is_supported = _compute_scored_mask(batch, "all")
    scored_rows = np.flatnonzero(~np.isnan(sentences["valence"]))
    offsets = tokens.text_starts[sentences["doc"]] + sentences["start"]
    first_tokens = tokens.starts.searchsorted(offsets[scored_rows])
    tables = {}
    for voice, in_voice in (("narration", ~is_quoted), ("quoted", is_quoted)):
        selections = [(sentences, scored_rows[(in_voice & ~has_both)[first_tokens]])]
        if (token_mask := in_voice & has_both & is_supported).any():
            rescored = build_columns(analyzer.rescore_tokens(batch, token_mask), "sentence")
            selections.append((rescored, np.flatnonzero(~np.isnan(rescored["valence"]))))
        tables[voice] = {
            column: np.concatenate([table[column][rows] for table, rows in selections])
            for column in (*_SENTENCE_COLUMNS, "valence")
        }
    return tables


def _average_by_text(sentences: Columns, values: Any, text_count: int) -> Any:
    """Return each text's mean of `values` over its scored `sentences`, or NaN if it has none."""
    is_scored = ~np.isnan(sentences["valence"])
    texts = sentences["doc"][is_scored]
    counts = np.bincount(texts, minlength=text_count)
    return np.bincount(texts, values[is_scored], text_count) / np.where(counts, counts, np.nan)


def _build_batch_tables(batch: ScoredBatch, analyzer: Analyzer) -> _Tables:
    """Return the tables "story" and "sentence" and, if applicable, "mention" and one per voice."""
    documents, sentences = build_columns(batch, "document"), build_columns(batch, "sentence")
    target_columns = [name for name in documents if name.startswith(("tone_", "mentions_"))]
    columns = ("words", "valence", *target_columns, *EMOTIONS, *COUNT_COLUMNS)
    stories = {name: documents[name] for name in columns}
    tables = {"story": stories, "sentence": sentences}
    if target_columns:
        tables["mention"] = build_columns(batch, "mention")
    # A text with no words in the selected voice counts as blank.
    lacks_voice = (batch.statuses == "ok") & np.isnan(stories["valence"])
    stories["status"] = np.where(lacks_voice, "blank", batch.statuses)
    for name, side in (("clearly_positive", 1), ("clearly_negative", -1)):
        is_clear = side * sentences["valence"] > CLEAR_VALENCE_THRESHOLD
        stories[name] = _average_by_text(sentences, is_clear, len(batch))
    if analyzer.config.voice == "all":
        tables |= _score_voices(batch, sentences, analyzer)
        for measure in (NARRATION_VALENCE, QUOTED_VALENCE):
            table = tables[measure.subject]
            stories[measure.name] = _average_by_text(table, table["valence"], len(batch))
        quoted = tables["quoted"]
        stories["quoted_words"] = np.bincount(quoted["doc"], quoted["words"], len(batch))
    return tables


def _find_mention_sentences(target: str, mentions: Columns, sentences: Columns) -> Columns:
    """Return the sentence that contains each mention of `target`, with the mention's `tone`."""
    is_target = mentions["target"] == target
    sentence_keys = sentences["doc"].astype(np.int64) << 32 | sentences["start"]
    mention_keys = mentions["doc"].astype(np.int64) << 32 | mentions["start"]
    rows = sentence_keys.searchsorted(mention_keys[is_target], side="right") - 1
    table = {name: sentences[name][rows] for name in _SENTENCE_COLUMNS}
    return table | {"tone": mentions["tone"][is_target]}


def _iter_top_sentences(measure: Measure, tables: _Tables, stories: IntArray) -> Iterator[Columns]:
    """Yield, for each side of zero, the sentences of `stories` with the most extreme `measure`."""
    table, column = tables["sentence"], measure.name
    if measure.category == "target":
        table, column = _find_mention_sentences(measure.subject, tables["mention"], table), "tone"
    elif measure.category == "voice":
        table, column = tables[measure.subject], "valence"
    elif measure.category == "rate":
        column = f"n_{measure.subject}"
    max_count = MAX_VALENCE_SENTENCES if measure.category == "tone" else 1
    for side in (1, -1) if measure.is_signed else (1,):
        strengths = side * table[column] * np.minimum(table["words"], _FULL_WEIGHT_WORD_COUNT)
        rows = np.flatnonzero(strengths > 0)
        rows = rows[np.lexsort((-strengths[rows], table["doc"][rows]))]
        texts = table["doc"][rows]
        ranks = np.arange(len(rows)) - texts.searchsorted(texts)
        rows = rows[ranks < max_count]
        yield {
            "story": stories[table["doc"][rows]].astype(np.int32),
            "side": np.full(len(rows), side, np.int8),
            "rank": ranks[ranks < max_count].astype(np.int8),
            "start": table["start"][rows].astype(np.int32),
            "end": table["end"][rows].astype(np.int32),
            "score": table[column][rows].astype(np.float32),
        }


def _concatenate_tables(parts: list[Columns]) -> pd.DataFrame:
    return pd.DataFrame({name: np.concatenate([part[name] for part in parts]) for name in parts[0]})


def score_corpus(corpus: Corpus, analyzer: Analyzer) -> CorpusScores:
    """Score each story of `corpus` once with `analyzer`, showing progress on a terminal."""
    stories = corpus.stories.index.to_numpy()
    story_tables: list[Columns] = []
    sentence_tables: dict[str, list[Columns]] = {}
    keyword_index = KeywordIndex()
    # Smaller batches let a slow model update the progress bar often.
    max_characters = BATCH_CHARACTERS // (20 if analyzer.model.is_slow else 1)
    # disable=None shows the bar only on a terminal.
    with tqdm(total=len(stories), unit=" articles", delay=1, leave=False, disable=None) as progress:
        all_texts, pending_stories = map(corpus.read_text, stories.tolist()), stories
        for texts in iter_text_batches(all_texts, max_characters):
            batch_stories, pending_stories = np.split(pending_stories, [len(texts)])
            batch = analyzer.score_batch(texts)
            tables = _build_batch_tables(batch, analyzer)
            story_tables.append(tables["story"])
            is_scored = _compute_scored_mask(batch, analyzer.config.voice)
            keyword_index.add_batch(batch_stories, batch, is_scored)
            for measure in find_measures([*tables["story"], *_RATE_COLUMNS]):
                parts = sentence_tables.setdefault(measure.name, [])
                parts.extend(_iter_top_sentences(measure, tables, batch_stories))
            progress.update(len(texts))
    table = _concatenate_tables(story_tables)
    rates = compute_article_measures(table[["words", *COUNT_COLUMNS]], np.arange(len(table)), ())
    by_measure = {name: _concatenate_tables(parts) for name, parts in sentence_tables.items()}
    top_sentences = pd.concat(by_measure, names=["measure"]).droplevel(1)
    return CorpusScores(table.join(rates).set_axis(stories), top_sentences, keyword_index)
