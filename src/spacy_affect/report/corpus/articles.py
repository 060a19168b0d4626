"""Deduplication, grouping and filtering of rows into articles.

A *story* is a text together with its duplicates, and is scored once. An *article* is a story in
one outlet and one group, with the earliest date that it has there. Both are sorted by content, so
the order of the input rows does not affect a report.
"""

from collections import Counter
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from spacy_affect.errors import InputError
from spacy_affect.files import columns
from spacy_affect.report.config import ReportConfig
from spacy_affect.report.corpus.boilerplate import find_boilerplate, index_sentences, mask_spans
from spacy_affect.report.corpus.collection import RowCollection
from spacy_affect.report.corpus.text_store import TextStore, build_excerpt
from spacy_affect.statistics.groups import resolve_group_labels
from spacy_affect.text.links import redact_links

# The columns that locate a sentence, in the order of the arguments of `Corpus.read_excerpt`.
SPAN_COLUMNS = ["story", "start", "end"]
_ARTICLE_COLUMNS = ["story", "outlet", "group", "date", "raw_date", "link", "location", "snippet"]
_MAX_TITLE_LENGTH = 160


@dataclass
class Corpus:
    """The stories to score, and the articles in which they appear.

    Attributes:
        text_store: The original texts.
        stories: Each story's `text` (an index in `text_store`), `title_length` and `row_count`.
        articles: A row for each article, with `_ARTICLE_COLUMNS`.
        groups: Each group's labels, with a column for each --by. An article's `group` indexes it.
        boilerplate: The sentences that are not scored, as `find_boilerplate` returns them.
        excluded_row_counts: The numbers of rows that were "not_selected" and "off_topic".
        has_outlets: True if the input has an outlet column.
    """

    text_store: TextStore
    stories: pd.DataFrame
    articles: pd.DataFrame
    groups: pd.DataFrame
    boilerplate: pd.DataFrame
    excluded_row_counts: Counter[str]
    has_outlets: bool

    def __post_init__(self) -> None:
        self._text_indices: dict[int, int] = self.stories["text"].to_dict()
        self._masked_spans: dict[int, list[tuple[int, int]]] = {}
        spans = self.boilerplate[SPAN_COLUMNS].to_numpy().tolist()
        for story, start, end in sorted(set(map(tuple, spans))):
            self._masked_spans.setdefault(story, []).append((start, end))

    def _read_original(self, story: int) -> str:
        return self.text_store[self._text_indices[story]]

    def read_text(self, story: int) -> str:
        """Return the text of `story` for scoring, with its boilerplate masked."""
        return mask_spans(self._read_original(story), self._masked_spans.get(story, ()))

    def read_excerpt(self, story: int, start: int, end: int) -> str:
        """Return the text of `story` between the offsets `start` and `end`, for display."""
        return build_excerpt(self._read_original(story)[start:end])

    def read_title(self, story: int) -> str:
        """Return the headline of `story`, or its first words if it has none."""
        length = self.stories.at[story, "title_length"] or None
        return build_excerpt(self._read_original(story)[:length], _MAX_TITLE_LENGTH)


def _list_group_columns(collection: RowCollection, config: ReportConfig) -> list[str]:
    if config.by:
        return [columns.find_column(collection.input_columns, name) or name for name in config.by]
    if (outlet := collection.outlet_column) is None:
        return []
    return ["site" if columns.normalize_name(outlet) in columns.LINK_KEYS else outlet]


def _explode_groups(collection: RowCollection) -> pd.DataFrame:
    """Return the rows sorted by content, each repeated for every outlet and group that it has."""
    rows = collection.rows.sort_values(["story", "date", "digest", "link", "snippet"])
    outlets = resolve_group_labels(rows["outlet"])
    rows = rows.assign(story=pd.factorize(rows["story"])[0], outlet=outlets)
    by_columns = [resolve_group_labels(column) for column in zip(*rows["groups"], strict=True)]
    # Outlets default to the first --by column, and groups default to outlets.
    if collection.outlet_column is None and by_columns:
        rows["outlet"] = [labels[:1] for labels in by_columns[0]]
    elif collection.outlet_column is not None and not by_columns:
        by_columns = [list(rows["outlet"])]
    combinations = [list(product(*labels)) for labels in zip(*by_columns, strict=True)]
    rows["group"] = combinations or [[()]] * len(rows)
    return rows.explode("outlet").explode("group")


def build_corpus(collection: RowCollection, config: ReportConfig) -> Corpus:
    """Return the stories and articles of `collection` that pass the filters in `config`.

    Raises InputError if `config.where` or `config.topic` excludes every row.
    """
    rows = _explode_groups(collection)
    stories = rows.drop_duplicates("story").set_index("story")[["text", "title_length"]]
    excluded_counts = Counter(not_selected=int((~collection.rows["is_selected"]).sum()))
    if not rows["is_selected"].any():
        conditions = " and ".join(f"{name}={redact_links(value)}" for name, value in config.where)
        raise InputError(f"No row has {conditions}. Check --where.")

    # Boilerplate is detected before filtering, which could leave too few articles to detect it.
    texts = map(collection.text_store.__getitem__, stories["text"])
    sentences = index_sentences(texts, config.topic)
    boilerplate = find_boilerplate(sentences, rows[["story", "outlet"]].drop_duplicates())
    if config.keep_boilerplate:
        boilerplate = boilerplate.iloc[:0]
    rows = rows[rows["is_selected"]]
    if config.topic:
        sentences = sentences[~sentences.index.isin(boilerplate.index)]
        is_on_topic = rows["story"].isin(sentences["story"][sentences["is_on_topic"]])
        excluded_counts["off_topic"] = rows.index[~is_on_topic].nunique()
        rows = rows[is_on_topic]
        if rows.empty:
            raise InputError(f"No article mentions {' or '.join(config.topic)}. Check --topic.")

    labels = sorted(set(rows["group"]))
    index_by_label = {label: index for index, label in enumerate(labels)}
    rows["group"] = np.array([index_by_label[label] for label in rows["group"]])
    row_counts = rows[~rows.index.duplicated()]["story"].value_counts()
    stories = stories.assign(row_count=row_counts).dropna()
    articles = rows.drop_duplicates(["story", "outlet", "group"])
    articles = articles.sort_values(["story", "date", "outlet", "group"], ignore_index=True)
    return Corpus(
        collection.text_store,
        stories.astype(int),
        articles[_ARTICLE_COLUMNS].astype({"outlet": str}),
        pd.DataFrame(labels, columns=_list_group_columns(collection, config)),
        boilerplate[boilerplate["story"].isin(stories.index)],
        excluded_counts,
        has_outlets=collection.outlet_column is not None,
    )
