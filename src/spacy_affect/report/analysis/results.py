"""The `Analysis` of a corpus: scored articles, and estimates for their groups and periods."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from spacy_affect.affects import AFFECTS
from spacy_affect.analyzer import Analyzer
from spacy_affect.errors import InputError
from spacy_affect.report.analysis.scoring import CorpusScores, score_corpus
from spacy_affect.report.analysis.trends import ChangePoint, Trend, compute_trend
from spacy_affect.report.corpus.articles import Corpus
from spacy_affect.report.measures import (
    NARRATION_VALENCE,
    QUOTED_VALENCE,
    VALENCE,
    Measure,
    find_measures,
)
from spacy_affect.statistics import periods
from spacy_affect.statistics.comparison import compare
from spacy_affect.statistics.estimates import apply_holm_correction

# An article is mixed if this fraction of its sentences is clearly positive, and as many negative.
MIN_MIXED_FRACTION = 0.2
# Short texts have extreme scores, so rankings weight articles by words / (words + this count).
SHRINKAGE_WORD_COUNT = 60
_MAX_GROUP_TRENDS = 30
_MAX_KEYWORD_CELLS = 60
# With more periods, trends of rates are omitted to limit the page's size.
_MAX_RATE_PERIODS = 300
# If this many groups reach this size, a smaller group is ranked only if it differs significantly.
_MIN_LARGE_GROUP_COUNT, _LARGE_GROUP_SIZE = 20, 10


@dataclass
class Analysis:
    """The statistics of a report.

    Attributes:
        corpus: The stories and articles, including those that could not be scored.
        scores: The scores of each story.
        articles: The scored articles with their scores, `weight` (see `SHRINKAGE_WORD_COUNT`),
            `is_mixed`, `mixed_fraction`, `is_date_outlier` and `period` (the period's start).
        measures: The measures that at least one article has a value for.
        overall_estimates: The result of `compare` for all articles, indexed by measure name.
        group_estimates: The result of `compare` by `group`.
        period: The time step, such as "month", or "" if there are no dates.
        trend: The trend of all articles, or None if there are fewer than two periods.
        group_trends: The trends of the largest groups that span several periods.
        stories: The first row of `articles` for each story.
        group_names: The display name of each group.
        group_sizes: The story count of each group that has a scored story, in descending order.
        has_multiple_groups: True if `group_sizes` has more than one group.
        grouping_label: The grouping columns for display, such as "outlet and desk".
    """

    corpus: Corpus
    scores: CorpusScores
    articles: pd.DataFrame
    measures: list[Measure]
    overall_estimates: pd.DataFrame
    group_estimates: pd.DataFrame
    period: str = ""
    trend: Trend | None = None
    group_trends: dict[int, Trend] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.stories = self.articles.drop_duplicates("story")
        self.group_names = [" · ".join(labels) for labels in self.corpus.groups.to_numpy().tolist()]
        sizes = self.articles.groupby("group")["story"].nunique()
        self.group_sizes = sizes.sort_values(ascending=False, kind="stable")
        self.has_multiple_groups = len(sizes) > 1
        self.grouping_label = " and ".join(self.corpus.groups.columns).replace("_", " ")

    @property
    def strata_label(self) -> str:
        """The variables that the trend is adjusted for: "outlets", "groups" or both."""
        if not self.corpus.has_outlets or self.articles["outlet"].nunique() < 2:
            return "groups"
        if self.adjusted_trend and not self.adjusted_trend.is_group_adjusted:
            return "outlets"
        groups_per_outlet = self.articles.groupby("outlet")["group"].nunique()
        return "outlets" if groups_per_outlet.max() == 1 else "outlets and groups"

    @property
    def adjusted_trend(self) -> Trend | None:
        """`trend` if it could be adjusted for the mix of outlets, and otherwise None."""
        return self.trend if self.trend and self.trend.is_adjusted else None

    @cached_property
    def trend_measures(self) -> list[Measure]:
        """The measures to plot over time."""
        include_rates = self.articles["period"].nunique() <= _MAX_RATE_PERIODS
        return [measure for measure in self.measures if include_rates or measure.category != "rate"]

    @cached_property
    def unscored_articles(self) -> pd.DataFrame:
        """The articles that are blank or not in English, each with its `status`."""
        articles = self.corpus.articles.join(self.scores.stories["status"], on="story")
        return articles[articles["status"] != "ok"].sort_values(["group", "date"], kind="stable")

    @cached_property
    def group_means(self) -> pd.DataFrame:
        """The means of `group_estimates`, with a row for each group and a column per measure."""
        return self.group_estimates.pivot(index="group", columns="measure", values="mean")

    @cached_property
    def group_keywords(self) -> pd.DataFrame:
        """The keywords of the largest groups, and of those with the highest and lowest valence."""
        largest = self.group_sizes.index[:_MAX_KEYWORD_CELLS]
        extremes = self.rank_groups(VALENCE)["group"].iloc[[0, -1]]
        return self._find_keywords("group", [*largest, *extremes])

    @cached_property
    def period_keywords(self) -> pd.DataFrame:
        """The keywords of the first periods in `rank_periods`, in chronological order."""
        starts = self.rank_periods()["period"][:_MAX_KEYWORD_CELLS]
        return self._find_keywords("period", sorted(starts))

    def _find_keywords(self, column: str, values: list[Any]) -> pd.DataFrame:
        """Return the keywords for each of `values` of `column`, which is "group" or "period"."""
        articles = self.articles.dropna(subset=column)
        stories = articles.groupby(column)["story"]
        cells = {value: stories.get_group(value).to_numpy() for value in values}
        outlets = articles.groupby("story")["outlet"].first()
        is_stratified = column == "period" and self.adjusted_trend is not None
        strata = pd.Series(pd.factorize(outlets)[0] * is_stratified, outlets.index)
        keywords = self.scores.keyword_index.find_keywords(cells, strata)
        return keywords.rename(columns={"cell": column})

    def select_measures(self, *categories: str) -> list[Measure]:
        """Return the measures that are in one of `categories`."""
        return [measure for measure in self.measures if measure.category in categories]

    def get_group_names(self, groups: Iterable[int]) -> list[str]:
        """Return the display name of each of the group indices `groups`."""
        return [self.group_names[group] for group in groups]

    def get_group_estimates(self, measure: Measure) -> pd.DataFrame:
        """Return the rows of `group_estimates` for `measure`."""
        return self.group_estimates[self.group_estimates["measure"] == measure.name]

    def rank_groups(self, measure: Measure) -> pd.DataFrame:
        """Return the estimates of `measure` for groups large enough to rank, by descending mean."""
        table = self.get_group_estimates(measure)
        is_large = table["n"] >= _LARGE_GROUP_SIZE
        if is_large.sum() >= _MIN_LARGE_GROUP_COUNT:
            table = table[is_large | (table["p"] < 0.05)]
        return table.sort_values("mean", ascending=False, kind="stable")

    def rank_periods(self) -> pd.DataFrame:
        """Return the valence estimates of `trend`, by descending difference per interval width."""
        assert self.trend is not None
        table = self.trend.get_estimates(VALENCE.name)
        ratios = table["difference"].abs() / (table["difference_high"] - table["difference_low"])
        return table.loc[ratios.sort_values(ascending=False, kind="stable").index]

    def argsort_articles(self, values: pd.Series) -> pd.Index:
        """Return the index of `articles` by descending `values` times `weight`, omitting NaN."""
        weighted = (values * self.articles["weight"]).dropna()
        return weighted.sort_values(ascending=False, kind="stable").index

    def average_by_group(self, column: str) -> pd.Series:
        """Return each group's mean of `column` in `articles`, counting each story once."""
        return self.articles.drop_duplicates(["story", "group"]).groupby("group")[column].mean()

    def compute_group_change_points(self, measure: Measure) -> dict[int, ChangePoint]:
        """Return each group's change point in `measure`, with `p` corrected across the groups."""
        changes = {
            group: trend.change_points[measure.name]
            for group, trend in self.group_trends.items()
            if measure.name in trend.change_points
        }
        p_values = apply_holm_correction(np.array([change.p for change in changes.values()]))
        pairs = zip(changes, p_values, strict=True)
        return {group: replace(changes[group], p=p) for group, p in pairs}

    def compare_voices(self) -> pd.Series | None:
        """Return the row of `compare` for quotations against narration, in stories that have both.

        Returns None if there are fewer than two such stories.
        """
        if QUOTED_VALENCE not in self.measures or NARRATION_VALENCE not in self.measures:
            return None
        pairs = self.stories[[QUOTED_VALENCE.name, NARRATION_VALENCE.name]].dropna()
        table = pairs.melt(var_name="voice", value_name="valence", ignore_index=False)
        estimates = compare(table.assign(doc=table.index), by="voice")
        return None if len(pairs) < 2 else estimates.set_index("voice").loc[QUOTED_VALENCE.name]


def _join_scores(corpus: Corpus, scores: CorpusScores) -> pd.DataFrame:
    """Return the table `Analysis.articles`, with `period` not yet assigned."""
    articles = corpus.articles.join(scores.stories, on="story")
    articles = articles[articles["status"] == "ok"].reset_index(drop=True)
    if articles.empty:
        has_unsupported = (scores.stories["status"] == "not_english").any()
        hint = "Check --text-column" + (", or add --no-language-check" if has_unsupported else "")
        raise InputError(f"The input has no English text to report on. {hint}.")
    minority_fractions = np.minimum(articles["clearly_positive"], articles["clearly_negative"])
    is_mixed = minority_fractions >= MIN_MIXED_FRACTION
    return articles.assign(
        weight=articles["words"] / (articles["words"] + SHRINKAGE_WORD_COUNT),
        mixed_fraction=minority_fractions.where(is_mixed, 0),
        is_mixed=is_mixed,
        is_date_outlier=periods.detect_date_outliers(articles["date"]),
        period=pd.NaT,
    )


def _add_trends(analysis: Analysis, period: str | None, columns: list[str]) -> None:
    """Set `period`, `trend` and `group_trends` of `analysis`, and each article's `period`."""
    articles = analysis.articles
    dates = articles["date"].mask(articles["is_date_outlier"])
    if dates.isna().all():
        return
    analysis.period = period = period or periods.infer_period(dates)
    articles["period"] = periods.compute_period_starts(dates, period)
    dated = articles[dates.notna()]
    if dated["period"].nunique() < 2:
        return
    tested_columns = [measure.name for measure in analysis.measures if measure.category != "rate"]
    analysis.trend = compute_trend(dated, period, columns, tested_columns)
    if analysis.has_multiple_groups:
        primary = [measure.name for measure in analysis.measures if measure.is_primary]
        by_group = dated.groupby("group")
        sizes = by_group.size()[by_group["period"].nunique() > 1]
        for group in sizes.sort_values(ascending=False, kind="stable").index[:_MAX_GROUP_TRENDS]:
            group_articles = by_group.get_group(group)
            analysis.group_trends[group] = compute_trend(group_articles, period, primary, primary)


def analyze_corpus(corpus: Corpus, analyzer: Analyzer, period: str | None) -> Analysis:
    """Score `corpus` with `analyzer`, and compare its groups and periods.

    `period` is the time step, or None to infer it. Raises InputError if no story can be scored.
    """
    scores = score_corpus(corpus, analyzer)
    articles = _join_scores(corpus, scores)
    candidates = find_measures(articles)
    measures = [measure for measure in candidates if articles[measure.name].notna().any()]
    # If there are no quotations, the valence of narration equals the overall valence.
    if QUOTED_VALENCE not in measures:
        measures = [measure for measure in measures if measure != NARRATION_VALENCE]
    columns = [measure.name for measure in measures if measure.category != "rate"]
    columns += [f"mentions_{item.subject}" for item in candidates if item.category == "target"]
    # `compare` computes the rates from these counts.
    columns += ["words", *(f"n_{affect}" for affect in AFFECTS)]
    table = articles[["group", *columns]].assign(doc=articles["story"])
    overall = compare(table).set_index("measure")
    analysis = Analysis(corpus, scores, articles, measures, overall, compare(table, by="group"))
    _add_trends(analysis, period, columns)
    return analysis
