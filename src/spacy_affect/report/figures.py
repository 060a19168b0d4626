"""The charts of a report."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from spacy_affect.affects import EMOTION_BASELINES, NEUTRAL_BAND, PLEASANT_AFFECTS
from spacy_affect.pages import charts, series
from spacy_affect.pages.colours import get_sign_colour
from spacy_affect.pages.figure import Chart
from spacy_affect.pages.formatting import format_number, format_quantity, format_signed
from spacy_affect.report.analysis.evidence import EvidenceIndex
from spacy_affect.report.analysis.results import Analysis
from spacy_affect.report.analysis.trends import Trend
from spacy_affect.report.measures import NARRATION_VALENCE, VALENCE, Measure

GROUPS_PER_EXTREME = 10
MAX_PANELS = 12
_MAX_FEATURED_PERIODS = 6
# The confidence interval of a period with fewer articles is too wide to set an axis range.
_MIN_ARTICLES_FOR_RANGE = 10


def _compute_y_range(measure: Measure, estimates: pd.DataFrame) -> tuple[float, float] | None:
    """Return a range that covers every mean in `estimates`, and the intervals of large periods."""
    table = estimates.dropna(subset="mean")
    if table.empty:
        return None
    large_periods = table[table["n"] >= _MIN_ARTICLES_FOR_RANGE]
    values = pd.concat([table["mean"], large_periods["low"], large_periods["high"]])
    margin = max((values.max() - values.min()) * 0.1, 0.02 if measure.is_signed else 0.01)
    low = values.min() - margin
    return low if measure.is_signed else max(low, 0), values.max() + margin


class FigureBuilder:
    """The charts of an analysis, which the templates request. Data points link to sentences."""

    def __init__(self, analysis: Analysis, evidence: EvidenceIndex) -> None:
        self._analysis, self._get_anchor = analysis, evidence.get_anchor

    def select_charted_groups(self, measure: Measure) -> pd.DataFrame:
        """Return the groups ranked by `measure`: at most `GROUPS_PER_EXTREME` from each end."""
        table = self._analysis.rank_groups(measure)
        if len(table) <= 2 * GROUPS_PER_EXTREME:
            return table
        return table.iloc[np.r_[:GROUPS_PER_EXTREME, -GROUPS_PER_EXTREME:0]]

    def select_featured_groups(self) -> list[int]:
        """Return the highest, the lowest and the largest groups, by descending valence."""
        ranked = list(self._analysis.rank_groups(VALENCE)["group"])
        largest = [group for group in self._analysis.group_sizes.index if group in set(ranked)]
        featured = list(dict.fromkeys([ranked[0], ranked[-1], *largest]))[:MAX_PANELS]
        return [group for group in ranked if group in featured]

    def select_featured_periods(self) -> pd.DataFrame:
        """Return the first periods in `Analysis.rank_periods`, in chronological order."""
        return self._analysis.rank_periods()[:_MAX_FEATURED_PERIODS].sort_values("period")

    def plot_voices(self) -> Chart:
        """Return a heat map of the valence of each voice in each group."""
        analysis, groups = self._analysis, self.select_charted_groups(VALENCE)["group"]
        voices = analysis.select_measures("voice")
        return charts.plot_heat_map(
            analysis.get_group_names(groups),
            ["narration" if measure == NARRATION_VALENCE else "quotations" for measure in voices],
            analysis.group_means.loc[groups, [measure.name for measure in voices]],
            is_diverging=True,
            formatter=format_signed,
        )

    def plot_group_means(self, measure: Measure) -> Chart:
        """Return a chart of each group's mean of `measure`, with its confidence interval."""
        table = self.select_charted_groups(measure)
        return charts.plot_means(
            self._analysis.get_group_names(table["group"]),
            table["mean"],
            table["low"],
            table["high"],
            axis_title=measure.label,
            counts=table["n"],
            reference_value=self._analysis.overall_estimates.loc[measure.name, "mean"],
            colour=None if measure.is_signed else measure.subject,
            anchors=[self._get_anchor(measure, group) for group in table["group"]],
            formatter=partial(measure.format_value, digits=3),
        )

    def plot_emotions_by_group(self) -> Chart:
        """Return a heat map of each group's emotions, as ratios to their overall means."""
        analysis, groups = self._analysis, self.select_charted_groups(VALENCE)["group"]
        names = [measure.name for measure in analysis.select_measures("emotion")]
        overall_means = analysis.overall_estimates.loc[names, "mean"]
        ratios = analysis.group_means.loc[groups, names] / overall_means
        signs = [1 if name in PLEASANT_AFFECTS else -1 for name in names]
        return charts.plot_heat_map(
            analysis.get_group_names(groups),
            names,
            ratios,
            colour_values=np.log2(ratios.clip(lower=0.01)) * signs,
            is_diverging=True,
            colour_limit=1,
            formatter=partial(format_number, digits=1),
        )

    def _build_series(
        self, name: str, table: pd.DataFrame, measure: Measure, group: int | None, **style: Any
    ) -> series.Series:
        values = table["period"], table["mean"], table["low"], table["high"]
        hover_texts = [format_quantity(count, "article") for count in table["n"]]
        anchors = [self._get_anchor(measure, group, start) for start in table["period"]]
        return series.Series(name, *values, hover_texts=hover_texts, anchors=anchors, **style)

    def plot_trend(self, trend: Trend, measure: Measure) -> Chart:
        """Return a line chart of `measure` in `trend`, dashed where one outlet dominates."""
        table = trend.get_estimates(measure.name)
        is_dominated = table["period"].isin(trend.dominant_outlets)
        colour = "accent" if measure.is_signed else measure.subject
        build_line = partial(self._build_series, measure=measure, group=None)
        lines = [build_line(measure.label, table[~is_dominated], colour=colour)]
        if is_dominated.any():
            name = "estimated from one outlet’s own change"
            lines.append(build_line(name, table[is_dominated], colour="muted", is_dashed=True))
        period, y_range = self._analysis.period, _compute_y_range(measure, table)
        return series.plot_lines(lines, y_title=measure.label, period=period, y_range=y_range)

    def plot_group_trends(self, measure: Measure) -> list[tuple[int, Chart]]:
        """Return (group, line chart of `measure`) for the largest groups, with shared axes."""
        tables = {
            group: table
            for group, trend in self._analysis.group_trends.items()
            if (table := trend.get_estimates(measure.name))["mean"].count() > 1
        }
        tables = dict(list(tables.items())[:MAX_PANELS])
        if not tables:
            return []
        names, estimates = self._analysis.group_names, pd.concat(tables.values())
        lines = {
            group: self._build_series(names[group], table, measure, group, colour="accent")
            for group, table in tables.items()
        }
        period, y_range = self._analysis.period, _compute_y_range(measure, estimates)
        plot = partial(series.plot_lines, y_title="", period=period, y_range=y_range, height=180)
        first, last = estimates["period"].min(), estimates["period"].max()
        margin = (last - first) / 25
        x_axis = plot(list(lines.values()))["layout"]["xaxis"]
        x_axis["range"] = [str(first - margin), str(last + margin)]
        panels = [(group, plot([line])) for group, line in lines.items()]
        for _, panel in panels:
            panel["layout"]["xaxis"] = x_axis
        return panels

    def plot_valence_histogram(self) -> Chart:
        """Return a histogram of the stories' valence, in bins of 0.05 symmetric about zero."""
        valences = self._analysis.stories["valence"]
        bins_per_side = min(20, int(valences.abs().max() * 20) + 2)
        counts, edges = np.histogram(valences, np.arange(-bins_per_side, bins_per_side + 1) / 20)
        colours = [get_sign_colour(midpoint, NEUTRAL_BAND) for midpoint in edges[:-1] + 0.025]
        return charts.plot_histogram(
            edges, counts, x_title="tone", y_title="articles", colour=colours
        )

    def plot_emotion_ratios(self) -> Chart:
        """Return a chart of each emotion's overall mean, as a ratio to its baseline."""
        measures = self._analysis.select_measures("emotion")
        table = self._analysis.overall_estimates.loc[[measure.name for measure in measures]]
        ratios = table[["mean", "low", "high"]].div(table.index.map(EMOTION_BASELINES), axis=0)
        ratios["anchor"] = [self._get_anchor(measure) for measure in measures]
        ratios = ratios.sort_values("mean", ascending=False, kind="stable")
        return charts.plot_means(
            ratios.index,
            ratios["mean"],
            ratios["low"],
            ratios["high"],
            axis_title="times the level in ordinary news",
            reference_value=1,
            colour=ratios.index,
            anchors=ratios["anchor"],
            formatter=partial(format_number, digits=2),
        )

    def plot_word_contributions(self, table: pd.DataFrame) -> Chart:
        """Return a bar chart of the `contribution` of each `word` in `table`."""
        title, formatter = "contribution to the mean tone", partial(format_signed, digits=4)
        words, contributions = table["word"], table["contribution"]
        return charts.plot_bars(words, contributions, axis_title=title, formatter=formatter)
