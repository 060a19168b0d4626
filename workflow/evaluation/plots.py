"""PNG plots of evaluation results."""

import io
from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.stats import gaussian_kde

_SCORE_TITLES = {"p": "Precision", "r": "Recall", "f": "F1"}


def _create_panels(count: int, row_height: float, **options: Any) -> tuple[Figure, list[Axes]]:
    """Return a figure and its `count` axes, in rows of at most four and `row_height` inches."""
    column_count = min(count, 4)
    row_count = -(-count // column_count)
    figure = Figure((10, row_count * row_height), layout="constrained")
    panels = list(figure.subplots(row_count, column_count, squeeze=False, **options).flat)
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.set_axisbelow(True)
    for unused_axes in panels[count:]:
        unused_axes.remove()
    return figure, panels[:count]


def _render_png(figure: Figure) -> bytes:
    stream = io.BytesIO()
    figure.savefig(stream, format="png", dpi=130)
    return stream.getvalue()


def plot_tag_scores(scores_by_system: Mapping[str, Mapping[str, Mapping[str, float]]]) -> bytes:
    """Return PNG bar charts of each system's result from `compute_tag_scores`."""
    figure, panels = _create_panels(3, 4, sharey=True)
    bar_height = 0.8 / len(scores_by_system)
    for axes, (key, title) in zip(panels, _SCORE_TITLES.items(), strict=True):
        for index, (system, scores) in enumerate(scores_by_system.items()):
            y = np.arange(len(scores)) - 0.4 + bar_height * (index + 0.5)
            axes.barh(y, [score[key] for score in scores.values()], bar_height, label=system)
            axes.set_yticks(range(len(scores)), list(scores))
            axes.set_ylim(len(scores) - 0.4, -0.6)
        axes.set(title=title, xlim=(0, 1))
        axes.grid(axis="x")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return _render_png(figure)


def plot_polarity_densities(polarities: pd.DataFrame) -> bytes:
    """Return a PNG of the density of each column of `polarities`, and of each pair of columns."""
    table = polarities.dropna()
    pairs = list(combinations(table, 2))
    figure, (marginal_axes, *joint_panels) = _create_panels(1 + len(pairs), 2.7)
    grid = np.linspace(-1.1, 1.1, 200)
    for system in table:
        if table[system].nunique() > 1:
            marginal_axes.plot(grid, gaussian_kde(table[system])(grid), label=system)
    marginal_axes.set(title="Density", xlabel="polarity")
    marginal_axes.legend(fontsize=8)
    for axes, (x, y) in zip(joint_panels, pairs, strict=True):
        axes.hexbin(
            table[x], table[y], gridsize=18, bins="log", extent=(-1, 1, -1, 1), cmap="YlGnBu"
        )
        axes.set(xlabel=x, ylabel=y)
    return _render_png(figure)
