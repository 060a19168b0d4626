"""Renders the HTML pages of `affect classify evaluate` and `affect classify explore`."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from spacy_affect.pages import charts, series
from spacy_affect.pages.figure import Chart
from spacy_affect.pages.formatting import format_count
from spacy_affect.pages.rendering import render_template
lazy from spacy_affect.classify.evaluation import Evaluation
lazy from spacy_affect.classify.exploration import Exploration

# Charts show only the most frequent labels. Tables show all of them.
_MAX_CHART_LABELS = 30
_OTHER_LABELS = "(other labels)"
_MAX_HOVER_LENGTH = 140

_plot_bars = partial(charts.plot_bars, colour="accent")


def _plot_confusion_matrix(evaluation: Evaluation, chart_labels: list[str]) -> Chart:
    """Plot counts, coloured by their fraction of the row so that a rare label's errors show."""
    matrix, labels = evaluation.confusion_matrix, evaluation.label_metrics["label"]
    # A multi-label matrix has a final row and column for `NO_LABEL`.
    indices = np.r_[np.flatnonzero(labels.isin(chart_labels)), len(labels) : len(matrix)]
    counts = matrix.iloc[indices, indices]
    fractions = matrix.div(matrix.sum(axis=1).clip(lower=1), axis=0).iloc[indices, indices]
    return charts.plot_heat_map(
        counts.index,
        counts.columns,
        counts,
        colour_values=fractions,
        y_title="true label",
        x_title="predicted",
        formatter=format_count,
    )


def _plot_search_results(results: pd.DataFrame) -> Chart:
    """Plot a heat map of `results`, whose columns are two hyperparameters and a metric."""
    x_name, y_name, metric = results
    grid = results.pivot(index=y_name, columns=x_name, values=metric)
    gains = grid - results[metric].min()
    return charts.plot_heat_map(
        grid.index, grid.columns, grid, colour_values=gains, y_title=y_name, x_title=x_name
    )


def render_evaluation_page(evaluation: Evaluation, title: str, notes: Sequence[str]) -> str:
    """Return the HTML page of `evaluation`. `notes` describe the input and the dropped rows."""
    frequent = evaluation.label_metrics.nlargest(_MAX_CHART_LABELS, "support")
    chart_labels = list(frequent["label"])
    ranked = frequent.dropna(subset="F1").sort_values("F1", ascending=False, kind="stable")
    bins, words, search = evaluation.f1_by_length, evaluation.top_words, evaluation.search_results
    return render_template(
        "classify/evaluation.html",
        title=title,
        notes=notes,
        evaluation=evaluation,
        chart_labels=chart_labels,
        f1_chart=_plot_bars(ranked["label"], ranked["F1"], axis_title="F1"),
        confusion_chart=_plot_confusion_matrix(evaluation, chart_labels),
        length_chart=_plot_bars(bins["words"] + " words", bins["macro F1"], axis_title="macro F1"),
        search_chart=_plot_search_results(search) if len(search) else None,
        word_charts={
            label: _plot_bars(rows["word"], rows["gain"], axis_title="gain")
            for label, rows in words[words["label"].isin(chart_labels)].groupby("label", sort=False)
        },
        tables=evaluation.build_tables(),
    )


def _plot_projection(points: pd.DataFrame) -> Chart:
    """Plot `points` with a series for each frequent label, and one for all the other labels."""
    chart_labels = list(points["label"].value_counts().index[:_MAX_CHART_LABELS])
    groups = points["label"].where(points["label"].isin(chart_labels), _OTHER_LABELS)
    all_series = [
        series.Series(label, rows["x"], rows["y"], hover_texts=rows["text"].str[:_MAX_HOVER_LENGTH])
        for label in [*chart_labels, _OTHER_LABELS]
        if len(rows := points[groups == label])
    ]
    return series.plot_scatter(all_series)


def render_exploration_page(exploration: Exploration, title: str, notes: Sequence[str]) -> str:
    """Return the HTML page of `exploration`. `notes` describe the input and the dropped rows."""
    frequent = exploration.label_distribution[:_MAX_CHART_LABELS]
    projections = exploration.compute_projections()
    return render_template(
        "classify/exploration.html",
        title=title,
        notes=notes,
        exploration=exploration,
        max_chart_labels=_MAX_CHART_LABELS,
        distribution_chart=_plot_bars(
            frequent["label"], frequent["rows"], axis_title="rows", formatter=format_count
        ),
        point_count=max(map(len, projections.values())),
        projection_charts={name: _plot_projection(points) for name, points in projections.items()},
    )
