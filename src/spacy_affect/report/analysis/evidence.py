"""Selection of the example sentences that the page shows for each linked statistic.

A *cell* is a group, a period, or a group in one period. A *side* is 1 for the highest values of a
measure and -1 for the lowest.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from spacy_affect.affects import NEUTRAL_BAND
from spacy_affect.pages.formatting import parse_http_url
from spacy_affect.report.analysis.results import Analysis
from spacy_affect.report.corpus.articles import SPAN_COLUMNS
from spacy_affect.report.formatting import format_period
from spacy_affect.report.measures import Measure

# The maximum number of articles for one cell and side.
_MAX_DEPTH = 10
# The maximum numbers of sentences for one measure, which bound the page's size.
_PRIMARY_BUDGET, _SECONDARY_BUDGET = 12_000, 1_500
_MAX_GROUPS = 500


class EvidenceIndex:
    """The top articles and sentences of an analysis, for each measure, side and cell."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        grouped = analysis.scores.top_sentences.groupby(["measure", "side"])
        self._sentences = {key: table.set_index("story") for key, table in grouped}
        starts = analysis.articles["period"].dropna().drop_duplicates().sort_values()
        self._period_indices = {start: index for index, start in enumerate(starts)}

    def get_anchor(self, measure: Measure, group: int | None = None, period: Any = None) -> str:
        """Return the URL fragment at which `evidence.js` shows the sentences for `measure`.

        `period` is a period's start. None for `group` or `period` selects all of them.
        """
        indices = self._analysis.measures.index(measure), group, self._period_indices.get(period)
        return "see-" + "-".join("all" if index is None else str(index) for index in indices)

    def get_story_sentences(self, measure: Measure, side: int, story: int) -> pd.DataFrame:
        """Return the top sentences of `story` for `measure` and `side`, in rank order."""
        sentences = self._sentences.get((measure.name, side))
        return pd.DataFrame() if sentences is None else sentences.loc[sentences.index == story]

    def rank_articles(self, measure: Measure, side: int) -> pd.DataFrame:
        """Return the articles with a top sentence for `measure` and `side`, most extreme first.

        The columns `start`, `end` and `score` describe that sentence.
        """
        analysis = self._analysis
        sentences = self._sentences.get((measure.name, side), analysis.scores.top_sentences[:0])
        sentences = sentences.loc[sentences["rank"] == 0, ["start", "end", "score"]]
        order = analysis.argsort_articles(side * analysis.articles[measure.name])
        table = analysis.articles[["story", "group", "period", measure.name]].loc[order]
        return table.join(sentences, on="story").dropna(subset="score")

    def _iter_cell_ranks(self, table: pd.DataFrame, measure: Measure) -> Iterator[pd.Series]:
        """Yield the articles' ranks within their cells, for each type of cell that is linked."""
        analysis, groups = self._analysis, table["group"]
        is_large = groups.isin(analysis.group_sizes.index[:_MAX_GROUPS])
        is_extreme = groups.isin(analysis.rank_groups(measure)["group"].iloc[np.r_[:1, -1:0]])
        partitions = [(["group"], table[is_large | is_extreme])]
        if measure in analysis.trend_measures:
            partitions.append((["period"], table.dropna(subset="period")))
        if measure.is_primary:
            partitions.append((["group", "period"], table[groups.isin(analysis.group_trends)]))
        for keys, rows in partitions:
            yield rows.drop_duplicates(["story", *keys]).groupby(keys).cumcount()

    def _select_articles(self, measure: Measure, side: int) -> tuple[pd.DataFrame, int]:
        """Return the top `depth` articles of each cell, and the largest `depth` within budget."""
        table = self.rank_articles(measure, side)
        cell_ranks = pd.concat(self._iter_cell_ranks(table, measure))
        ranks = cell_ranks.groupby(level=0).min().reindex(table.index)
        # The top stories overall are always included.
        ranks[table.drop_duplicates("story").index[:_MAX_DEPTH]] = 0
        budget = _PRIMARY_BUDGET if measure.is_primary else _SECONDARY_BUDGET
        budget //= 2 if measure.is_signed else 1
        depths = [depth for depth in range(1, _MAX_DEPTH + 1) if (ranks < depth).sum() <= budget]
        depth = max(depths, default=1)
        return table[ranks < depth], depth

    def to_page_data(self) -> dict[str, Any]:
        """Return the JSON data for `evidence.js`.

        An entry is (index in "articles", index in "sentences", article's value, sentence's value),
        so each article and sentence is stored once. An article is (story, group, period index,
        title, date, link, location).
        """
        analysis = self._analysis
        article_ids: dict[int, int] = {}
        sentence_ids: dict[tuple[int, int, int], int] = {}
        measures = []
        for measure in analysis.measures:
            sides = []
            for side in (-1, 1) if measure.is_signed else (1,):
                table, depth = self._select_articles(measure, side)
                spans = table[SPAN_COLUMNS].astype(int).to_numpy().tolist()
                entries = zip(
                    [article_ids.setdefault(index, len(article_ids)) for index in table.index],
                    [sentence_ids.setdefault(tuple(span), len(sentence_ids)) for span in spans],
                    table[measure.name].astype(float).round(2).tolist(),
                    table["score"].astype(float).round(2).tolist(),
                    strict=True,
                )
                sides.append({"side": side, "depth": depth, "entries": list(entries)})
            header = {"label": measure.label, "kind": measure.category, "signed": measure.is_signed}
            measures.append(header | {"sides": sides})
        articles = []
        for row in analysis.articles.loc[list(article_ids)].itertuples():
            citation = build_citation(analysis, row).values()
            articles.append([row.story, row.group, self._period_indices.get(row.period), *citation])
        return {
            "measures": measures,
            "articles": articles,
            "sentences": [analysis.corpus.read_excerpt(*span) for span in sentence_ids],
            "groups": analysis.group_names,
            "periods": [format_period(start, analysis.period) for start in self._period_indices],
            "deepest": _MAX_DEPTH,
            "neutral": NEUTRAL_BAND,
        }


def build_citation(analysis: Analysis, article: Any) -> dict[str, str]:
    """Return the title, date, link and input location of `article`, a row of an article table."""
    return {
        "title": analysis.corpus.read_title(article.story),
        "date": "" if pd.isna(article.date) else article.date.date().isoformat(),
        "link": parse_http_url(article.link) or "",
        "location": article.location,
    }
