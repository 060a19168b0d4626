"""The tables that a report shows and saves as CSV files."""

from typing import Any

import numpy as np
import pandas as pd

from spacy_affect.affects import EMOTION_BASELINES
from spacy_affect.report.analysis.evidence import EvidenceIndex, build_citation
from spacy_affect.report.analysis.results import Analysis
from spacy_affect.report.corpus.articles import SPAN_COLUMNS
from spacy_affect.statistics.comparison import RESULT_COLUMNS

TABLE_NAMES = """overall groups extremes group_articles time groups_over_time changes words
    group_words period_words strongest mixed boilerplate unscored article_scores""".split()
_TOP_ARTICLE_COUNT = 4
_CITATION_COLUMNS = ["title", "date", "link"]
_CHANGE_COLUMNS = ["group", "measure", "period", "before", "after", "change", "low", "high", "p"]


def _resolve_spans(analysis: Analysis, table: pd.DataFrame) -> pd.DataFrame:
    """Replace the `SPAN_COLUMNS` of `table` with the `sentence` and its article's citation."""
    stories = analysis.stories.set_index("story", drop=False)
    keys = ["story", "group"]
    articles = analysis.articles.drop_duplicates(keys).set_index(keys, drop=False)
    rows = []
    for row in table.itertuples():
        article = articles.loc[row.story, row.group] if "group" in table else stories.loc[row.story]
        sentence = analysis.corpus.read_excerpt(row.story, int(row.start), int(row.end))
        rows.append({"sentence": sentence} | build_citation(analysis, article))
    examples = pd.DataFrame(rows, table.index, ["sentence", *_CITATION_COLUMNS])
    return pd.concat([table.drop(columns=SPAN_COLUMNS), examples], axis=1)


def _build_extremes_table(analysis: Analysis, evidence: EvidenceIndex) -> pd.DataFrame:
    """Return the highest and the lowest group on each measure, with the group's top sentence."""
    rows = []
    for measure in analysis.measures:
        ranked = analysis.rank_groups(measure)
        lowest_side = -1 if measure.is_signed else 1
        for extreme, index, side in (("highest", 0, 1), ("lowest", -1, lowest_side)):
            row = ranked.iloc[index]
            articles = evidence.rank_articles(measure, side)
            spans = articles.loc[articles["group"] == row["group"], SPAN_COLUMNS]
            stories = analysis.articles.loc[analysis.articles["group"] == row["group"], "story"]
            empty_span = {"story": stories.iloc[0], "start": 0, "end": 0}
            span = spans.iloc[0].astype(int) if len(spans) else empty_span
            rows.append({"which": extreme, **row.drop("period"), **span})
    return _resolve_spans(analysis, pd.DataFrame(rows))


def _build_change_table(analysis: Analysis) -> pd.DataFrame:
    rows = []
    for measure in analysis.measures:
        for group, change in analysis.compute_group_change_points(measure).items():
            means = change.mean_before, change.mean_after
            test_result = change.difference, change.low, change.high, change.p
            rows.append((group, measure.name, change.date, *means, *test_result))
    return pd.DataFrame(rows, columns=_CHANGE_COLUMNS)


def _cite_articles(analysis: Analysis, articles: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Return the `columns` of `articles`, followed by each article's citation and `location`."""
    rows = [
        {column: getattr(row, column) for column in columns} | build_citation(analysis, row)
        for row in articles.itertuples()
    ]
    return pd.DataFrame(rows, columns=[*columns, *_CITATION_COLUMNS, "location"])


def _build_top_article_table(analysis: Analysis, **rankings: pd.Series) -> pd.DataFrame:
    """Return the stories with the highest positive values in each ranking, named in `which`."""
    tables = []
    for name, values in rankings.items():
        ranked = analysis.articles.loc[analysis.argsort_articles(values.where(values > 0))]
        tables.append(ranked.drop_duplicates("story").head(_TOP_ARTICLE_COUNT).assign(which=name))
    columns = ["story", "group", "valence", "clearly_positive", "clearly_negative", "words"]
    return _cite_articles(analysis, pd.concat(tables), ["which", *columns])


def _build_boilerplate_table(analysis: Analysis) -> pd.DataFrame:
    occurrences = analysis.corpus.boilerplate.sort_values(["story", "start"])
    table = occurrences.groupby(["outlet", "key"], as_index=False).agg(
        articles=("story", "nunique"), **{name: (name, "first") for name in SPAN_COLUMNS}
    )
    spans = table[SPAN_COLUMNS].to_numpy().tolist()
    table["sentence"] = [analysis.corpus.read_excerpt(*span) for span in spans]
    columns = ["articles", "outlet", "sentence"]
    return table[columns].sort_values(columns, ascending=[False, True, True], ignore_index=True)


def build_tables(analysis: Analysis, evidence: EvidenceIndex) -> dict[str, pd.DataFrame]:
    """Return the tables that apply to `analysis` by name, except for "article_scores".

    They are in internal form, which `format_table` converts: `group` is an index, `period` is a
    timestamp, and articles have `story` and `location`. The page derives its anchors from these.
    """
    valences, mixed_fractions = analysis.articles["valence"], analysis.articles["mixed_fraction"]
    overall = analysis.overall_estimates.reset_index()[["measure", "n", "mean", "low", "high"]]
    tables = {
        "overall": overall.assign(ordinary_news=overall["measure"].map(EMOTION_BASELINES)),
        "groups": analysis.group_estimates,
        "words": _resolve_spans(analysis, analysis.scores.keyword_index.find_top_contributors()),
        "strongest": _build_top_article_table(analysis, negative=-valences, positive=valences),
        "mixed": _build_top_article_table(analysis, mixed=mixed_fractions),
        "boilerplate": _build_boilerplate_table(analysis),
        "unscored": _cite_articles(analysis, analysis.unscored_articles, ["group", "status"]),
    }
    if analysis.has_multiple_groups:
        tables["group_words"] = _resolve_spans(analysis, analysis.group_keywords)
        tables["extremes"] = _build_extremes_table(analysis, evidence)
        tables["group_articles"] = pd.DataFrame({
            "n": analysis.group_sizes,
            "words": analysis.average_by_group("words"),
            "snippets": analysis.average_by_group("snippet"),
            "mixed": analysis.average_by_group("is_mixed"),
        }).loc[analysis.group_sizes.index].reset_index()  # fmt: skip
    if analysis.trend:
        tables["period_words"] = _resolve_spans(analysis, analysis.period_keywords)
    if trend := analysis.adjusted_trend:
        dominant_outlets = trend.period_estimates["period"].map(trend.dominant_outlets)
        tables["time"] = trend.period_estimates.assign(nearly_all_from=dominant_outlets)
    if group_trends := analysis.group_trends:
        estimates = {group: trend.period_estimates for group, trend in group_trends.items()}
        tables["groups_over_time"] = pd.concat(estimates, names=["group"]).reset_index("group")
        tables["changes"] = _build_change_table(analysis)
    return tables


def build_article_table(analysis: Analysis) -> pd.DataFrame:
    """Return the data behind all estimates in `analysis`: every measure of every article."""
    articles = analysis.articles
    keys = articles[["group"]].assign(doc=pd.factorize(articles["story"])[0])
    citations = _cite_articles(analysis, articles, [])[_CITATION_COLUMNS]
    scores = articles[["words", "snippet", *(measure.name for measure in analysis.measures)]]
    return pd.concat([keys, citations, scores], axis=1)


def format_table(
    analysis: Analysis, table: pd.DataFrame, round_floats: bool = True
) -> pd.DataFrame:
    """Convert `table` from internal form to output form.

    `group` becomes the user's grouping columns, `period` becomes a date string, and `story` and
    `location` are dropped. If `round_floats`, floats are rounded to six significant digits.
    """
    table = table.drop(columns=["story", "location"], errors="ignore").reset_index(drop=True)
    output: dict[str, Any] = {}
    for name, values in table.items():
        if name == "group":
            reserved_names = {*table, *RESULT_COLUMNS} - {"group"}
            for column, labels in analysis.corpus.groups.items():
                heading = f"by_{column}" if column in reserved_names else column
                output[heading] = labels.to_numpy()[values.astype(int)]
        elif name == "period":
            date_format = "%Y-%m-%d %H:%M" if analysis.period == "hour" else "%Y-%m-%d"
            output[name] = pd.to_datetime(values).dt.strftime(date_format)
        elif round_floats and values.dtype.kind == "f":
            output[name] = np.array([float(f"{value:z.6g}") for value in values.tolist()])
        else:
            output[name] = values
    return pd.DataFrame(output)
