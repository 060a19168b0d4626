"""The sentences that open a report: means, differences between groups, and changes over time.

Each function that takes `alpha` reports an effect only if its p-value is below that level.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from spacy_affect.affects import EMOTION_BASELINES, label_valence
from spacy_affect.pages.formatting import format_quantity, format_signed
from spacy_affect.report import formatting
from spacy_affect.report.analysis.results import Analysis
from spacy_affect.report.analysis.trends import ChangePoint
from spacy_affect.report.formatting import choose_precision, format_period, format_significance
from spacy_affect.report.measures import QUOTED_VALENCE, VALENCE, Measure

type Findings = Iterator[Finding]

# With enough articles any difference in valence is significant, but a smaller one is negligible.
MIN_EFFECT_SIZE = 0.02
# An emotion is elevated if its mean is at least this multiple of its baseline in ordinary news.
_MIN_BASELINE_RATIO = 1.2
_PRIMARY_ALPHA, _SECONDARY_ALPHA = 0.04, 0.01


@dataclass(frozen=True)
class Finding:
    """A sentence of the summary. `measure`, `group` and `period` select its example sentences."""

    text: str
    measure: Measure = VALENCE
    group: int | None = None
    period: pd.Timestamp | None = None


class SignificanceLevels:
    """The significance levels for the `primary` tests of a page, and for its `secondary` ones.

    Each p-value is already corrected for the number of groups or dates. These levels divide a
    family-wise error rate of 5% among the tests, so 5% of corpora with no true effect report one.
    """

    def __init__(self, analysis: Analysis) -> None:
        primary_count = len(analysis.select_measures("tone", "target"))
        # A measure is tested between groups and over time, where each is possible.
        test_count = max(analysis.has_multiple_groups + (analysis.adjusted_trend is not None), 1)
        self.primary = _PRIMARY_ALPHA / (test_count * primary_count)
        # Secondary tests: emotions, the voices, and two for each primary measure (outlier periods,
        # and changes within groups).
        emotion_count = len(analysis.select_measures("emotion"))
        self.secondary = _SECONDARY_ALPHA / (test_count * emotion_count + 1 + 2 * primary_count)


def iter_findings(analysis: Analysis) -> Findings:
    """Yield the findings of `analysis` in display order."""
    levels = SignificanceLevels(analysis)
    for measure in analysis.select_measures("tone", "target"):
        yield _describe_mean(analysis, measure)
        yield from _describe_group_differences(analysis, measure, levels.primary)
        yield from _describe_overall_change(analysis, measure, levels.primary)
        yield from _describe_group_changes(analysis, measure, levels.secondary)
        yield from _describe_outlier_periods(analysis, measure, levels.secondary)
    if elevated_emotion := find_elevated_emotion(analysis):
        measure, ratio = elevated_emotion
        text = f"{measure.title} stands out, at {ratio:.1f} times its level in ordinary news."
        yield Finding(text, measure)
    yield from _describe_emotion_difference(analysis, levels.secondary)
    yield from _describe_emotion_change(analysis, levels.secondary)
    yield from _describe_voice_difference(analysis, levels.secondary)


def find_elevated_emotion(analysis: Analysis) -> tuple[Measure, float] | None:
    """Return the emotion furthest above its baseline and its ratio to it, or None if none is."""
    ratios = {}
    for measure in analysis.select_measures("emotion"):
        row = analysis.overall_estimates.loc[measure.name]
        baseline = EMOTION_BASELINES[measure.name]
        # The negated comparison accepts a single article, whose `low` is NaN.
        if row["mean"] >= _MIN_BASELINE_RATIO * baseline and not row["low"] <= baseline:
            ratios[measure] = row["mean"] / baseline
    return max(ratios.items(), key=lambda item: item[1], default=None)


def _format_nonsignificance(p: float) -> str:
    """Return a parenthesis for a p-value `p` that is not significant, or "" if `p` is large."""
    qualifier = ", which is weak among this many questions" if p < 0.05 else ""
    return f" ({format_significance(p)}{qualifier})" if p < 0.5 else ""


def _format_change(change: ChangePoint, measure: Measure, period: str) -> str:
    """Return a predicate such as "fell from +0.10 to −0.05 around March 2026"."""
    digits = choose_precision(change.difference)
    before = measure.format_value(change.mean_before, digits)
    after = measure.format_value(change.mean_after, digits)
    verb = "rose" if change.difference > 0 else "fell"
    text = f"{verb} from {before} to {after} around {format_period(change.date, period)}"
    if change.excluded_period_count:
        text += f", {format_quantity(change.excluded_period_count, f'unusual {period}')} aside"
    return text


def _describe_mean(analysis: Analysis, measure: Measure) -> Finding:
    row = analysis.overall_estimates.loc[measure.name]
    digits = choose_precision(row["high"] - row["low"]) if row["n"] > 1 else 2
    mean, low, high = (format_signed(row[name], digits) for name in ("mean", "low", "high"))
    interval = f" (95% interval {low} to {high})" if row["n"] > 1 else ""
    text = f"{measure.title} is {label_valence(row['mean'])} on average, at {mean}"
    return Finding(f"{text} across {format_quantity(row['n'], 'article')}{interval}.", measure)


def _describe_voice_difference(analysis: Analysis, alpha: float) -> Findings:
    row = analysis.compare_voices()
    if row is not None and row["p"] < alpha and abs(row["difference"]) >= MIN_EFFECT_SIZE:
        digits = choose_precision(row["difference"])
        quoted = format_signed(row["mean"], digits)
        narration = format_signed(row["mean"] - row["difference"], digits)
        text = (
            f"Quotations read more {'positive' if row['difference'] > 0 else 'negative'} "
            f"({quoted}) than the writers’ own words ({narration}), in the "
            f"{format_quantity(row['n'], 'article')} with both ({format_significance(row['p'])})."
        )
        yield Finding(text, QUOTED_VALENCE)


def _describe_extreme_groups(analysis: Analysis, measure: Measure, group_count: int) -> Finding:
    """Name the highest and lowest groups, given that at least one differs significantly."""
    table = analysis.rank_groups(measure)
    digits = choose_precision(table["mean"].max() - table["mean"].min())

    def format_group(row: pd.Series) -> str:
        return f"{analysis.group_names[row['group']]} ({format_signed(row['mean'], digits)})"

    top, bottom, significant = table.iloc[0], table.iloc[-1], table[table["p"] < 0.05]
    text = f"{measure.title} is highest in {format_group(top)} and lowest in {format_group(bottom)}"
    if group_count == 2:
        spec = f".{choose_precision(top['difference_low'])}f"
        interval = f"{top['difference_low']:{spec}} to {top['difference_high']:{spec}}"
        detail = f"95% interval {interval}; {format_significance(top['p'])}"
        text += f". The gap is {top['difference']:{spec}} ({detail})."
        return Finding(text, measure, bottom["group"])
    differences = significant["difference"]
    if not (top["p"] < 0.05 and bottom["p"] < 0.05):
        # A small group can rank first or last by chance, so only significant groups are named.
        above, below = significant[differences > 0], significant[differences < 0]
        phrases = [f"higher in {format_group(above.iloc[0])}"] if len(above) else []
        phrases += [f"lower in {format_group(below.iloc[-1])}"] if len(below) else []
        text = f"{measure.title} is clearly {' and '.join(phrases)} than in the rest"
    text += (
        f". Of {group_count:,} groups, {format_quantity(len(significant), 'differs', 'differ')} "
        "from the rest by more than chance would explain (corrected p < 0.05)."
    )
    return Finding(text, measure, significant.loc[differences.abs().idxmax(), "group"])


def _describe_group_differences(analysis: Analysis, measure: Measure, alpha: float) -> Findings:
    table = analysis.get_group_estimates(measure)
    if len(table) < 2:
        return
    p, subject = table["p"].min(), f"{measure.label} by {analysis.grouping_label}"
    if pd.isna(p):
        yield Finding(f"There are too few articles to compare {subject}.", measure)
    elif p < alpha:
        yield _describe_extreme_groups(analysis, measure, len(table))
    else:
        text = f"There is no clear difference in {subject}{_format_nonsignificance(p)}."
        yield Finding(text, measure)


def _describe_emotion_difference(analysis: Analysis, alpha: float) -> Findings:
    """Describe the group and emotion with the largest absolute difference times sqrt(n)."""
    emotions = {measure.name: measure for measure in analysis.select_measures("emotion")}
    table = analysis.group_estimates
    table = table[table["measure"].isin(emotions) & (table["p"] < alpha)]
    if len(table):
        row = table.loc[(table["difference"].abs() * table["n"] ** 0.5).idxmax()]
        measure, difference = emotions[row["measure"]], row["difference"]
        digits = choose_precision(difference)
        text = (
            f"Among the emotions, {analysis.group_names[row['group']]} shows "
            f"{'more' if difference > 0 else 'less'} {measure.label} than the rest "
            f"({row['mean']:.{digits}f} against {row['mean'] - difference:.{digits}f}; "
            f"{format_significance(row['p'])})."
        )
        yield Finding(text, measure, row["group"])


def _describe_overall_change(analysis: Analysis, measure: Measure, alpha: float) -> Findings:
    trend = analysis.adjusted_trend
    if trend is None and analysis.trend is not None and measure == VALENCE:
        yield Finding(
            "No overall trend can be given: different periods have different outlets or groups, so "
            "a change of tone cannot be told from a change of who wrote."
        )
    if trend is None or len(trend.get_estimates(measure.name)) < 2:
        return
    subject = measure.title
    if trend.has_multiple_strata:
        subject = f"With the mix of {analysis.strata_label} held fixed, {measure.label}"
    change = trend.change_points.get(measure.name)
    if change is None or change.p >= alpha:
        # A null result is reported for valence only. One per target would obscure other findings.
        if measure == VALENCE:
            detail = _format_nonsignificance(change.p) if change else ""
            yield Finding(f"{subject} shows no clear lasting change over time{detail}.")
    elif abs(change.difference) < MIN_EFFECT_SIZE:
        text = f"{subject} shows only a slight lasting change, under {MIN_EFFECT_SIZE}."
        yield Finding(text, measure)
    else:
        digits = choose_precision(change.difference)
        interval = f"{format_signed(change.low, digits)} to {format_signed(change.high, digits)}"
        detail = f"95% interval of the change {interval}; {format_significance(change.p)}"
        text = f"{subject} {_format_change(change, measure, analysis.period)} ({detail})."
        yield Finding(text, measure, period=change.date)


def _describe_group_changes(analysis: Analysis, measure: Measure, alpha: float) -> Findings:
    """Describe the most significant change within a group, and count the other groups' changes."""
    changes = {
        group: change
        for group, change in analysis.compute_group_change_points(measure).items()
        if change.p < alpha and abs(change.difference) >= MIN_EFFECT_SIZE
    }
    if changes:
        group, change = min(changes.items(), key=lambda item: item[1].p)
        predicate = _format_change(change, measure, analysis.period)
        subject = f"Within {analysis.group_names[group]}, {measure.label}"
        text = f"{subject} {predicate} ({format_significance(change.p)})."
        if len(changes) > 1:
            text += f" It also changed within {format_quantity(len(changes) - 1, 'other group')}."
        yield Finding(text, measure, group, change.date)


def _describe_outlier_periods(analysis: Analysis, measure: Measure, alpha: float) -> Findings:
    """Describe the lowest and highest of the periods that differ significantly from the rest."""
    trend = analysis.adjusted_trend
    if trend is None or len(table := trend.get_estimates(measure.name)) < 3:
        return
    table = table[table["p"] < alpha].sort_values("mean", kind="stable")
    lowest = table[table["difference"] < -MIN_EFFECT_SIZE][:1]
    highest = table[table["difference"] > MIN_EFFECT_SIZE][-1:]
    for row in [*lowest.itertuples(), *highest.itertuples()]:
        rest_mean = format_signed(row.mean - row.difference)
        text = (
            f"{measure.title} was unusually {'high' if row.difference > 0 else 'low'} in "
            f"{format_period(row.period, analysis.period)}: {format_signed(row.mean)} in "
            f"{format_quantity(row.n, 'article')}, against {rest_mean} "
            f"at other times ({format_significance(row.p)})."
        )
        if outlet := trend.dominant_outlets.get(row.period):
            text += f" Nearly all of them are from {outlet}."
        keywords = analysis.period_keywords
        words = [f"“{word}”" for word in keywords.loc[keywords["period"] == row.period, "word"][:3]]
        if measure == VALENCE and words:
            text += f" They are marked by {formatting.format_enumeration(words)}."
        yield Finding(text, measure, period=row.period)


def _describe_emotion_change(analysis: Analysis, alpha: float) -> Findings:
    """Describe the largest significant change in an emotion."""
    change_points = analysis.adjusted_trend.change_points if analysis.adjusted_trend else {}
    changes = {
        measure: change
        for measure in analysis.select_measures("emotion")
        if (change := change_points.get(measure.name)) and change.p < alpha
    }
    if changes:
        measure, change = max(changes.items(), key=lambda item: abs(item[1].difference))
        predicate = _format_change(change, measure, analysis.period)
        text = f"{measure.title} {predicate} ({format_significance(change.p)})."
        yield Finding(text, measure, period=change.date)
