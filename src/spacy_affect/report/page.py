"""Rendering of an analysis as one self-contained HTML page."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from spacy_affect.analyzer import Analyzer
from spacy_affect.pages.export import to_csv_bytes
from spacy_affect.pages.formatting import format_signed
from spacy_affect.pages.highlighting import split_segments
from spacy_affect.pages.rendering import render_template
from spacy_affect.report import figures, findings, formatting
from spacy_affect.report.analysis.evidence import EvidenceIndex
from spacy_affect.report.analysis.keywords import MAX_SAMPLED_STORIES
from spacy_affect.report.analysis.results import MIN_MIXED_FRACTION, SHRINKAGE_WORD_COUNT, Analysis
from spacy_affect.report.analysis.scoring import CLEAR_VALENCE_THRESHOLD, MAX_VALENCE_SENTENCES
from spacy_affect.report.analysis.tables import format_table
from spacy_affect.report.measures import VALENCE, Measure

# A longer table is not embedded in the page for download.
_MAX_EMBEDDED_ROWS = 20_000
_SIDES_BY_RANKING = {"negative": (-1,), "positive": (1,), "mixed": (1, -1)}


class _TableViews:
    """Display versions of the `raw` tables, with group names, measure labels and anchors."""

    def __init__(
        self, analysis: Analysis, evidence: EvidenceIndex, tables: dict[str, pd.DataFrame]
    ) -> None:
        self._analysis, self._get_anchor, self.raw = analysis, evidence.get_anchor, tables
        self._measures = {measure.name: measure for measure in analysis.measures}

    def to_csv_bytes(self, name: str) -> bytes:
        """Return the table `name` as --tables writes it."""
        return to_csv_bytes(format_table(self._analysis, self.raw[name]))

    def build_view(self, name: str, measures: Sequence[Measure] | None = None) -> pd.DataFrame:
        """Return the rows of the table `name` for `measures` (default: all), anchors in `see`."""
        analysis, table = self._analysis, self.raw[name]
        if "measure" in table:
            measure_names = [measure.name for measure in measures or analysis.measures]
            table = table[table["measure"].isin(measure_names)]
        if name == "groups":
            table = table.sort_values(["n", "mean"], ascending=False, kind="stable")
        rows = table.to_dict("records")
        row_measures = [self._measures.get(row.get("measure", ""), VALENCE) for row in rows]
        anchors = [
            self._get_anchor(measure, row.get("group"), row.get("period"))
            for measure, row in zip(row_measures, rows, strict=True)
        ]
        ungrouped = table.drop(columns="group", errors="ignore")
        view = format_table(analysis, ungrouped, round_floats=False)
        if "group" in table:
            view.insert(0, "group", analysis.get_group_names(table["group"]))
        if "measure" in table:
            view["measure"] = [measure.label for measure in row_measures]
        return view.assign(see=anchors)

    def build_wide_view(self, measures: Sequence[Measure]) -> pd.DataFrame:
        """Return a row for each group, with the columns LABEL and "see LABEL" for `measures`."""
        groups = self._analysis.group_sizes.index
        table = pd.DataFrame({"group": self._analysis.get_group_names(groups)})
        for measure in measures:
            table[measure.label] = self._analysis.group_means.loc[groups, measure.name].to_numpy()
            table[f"see {measure.label}"] = [self._get_anchor(measure, group) for group in groups]
        return table


def _build_article_cards(
    analysis: Analysis, evidence: EvidenceIndex, analyzer: Analyzer, articles: pd.DataFrame
) -> list[dict[str, Any]]:
    """Return `articles` as dicts, with their top `sentences` rescored to highlight affect words."""
    cards = articles.to_dict("records")
    for card in cards:
        story, sides = card["story"], _SIDES_BY_RANKING[card["which"]]
        count = MAX_VALENCE_SENTENCES // len(sides)
        spans = [evidence.get_story_sentences(VALENCE, side, story)[:count] for side in sides]
        card["sentences"] = [
            {"text": analysis.corpus.read_excerpt(story, row.start, row.end), "score": row.score}
            for row in pd.concat(spans).sort_values("start").itertuples()
        ]
    if sentences := [*card["sentences"] for card in cards]:
        options = {"model": analyzer.model, "voice": "all", "about": None, "check_language": False}
        batch = analyzer.replace(**options).score_batch([item["text"] for item in sentences])
        for index, sentence in enumerate(sentences):
            words = zip(batch.build_evidence(index), batch.list_leading_affects(index), strict=True)
            sentence["segments"] = split_segments(sentence["text"], words)
    return cards


def _get_model_name(choice: object) -> str:
    """Return a display name for the model `choice`, without disclosing a directory's path."""
    if choice is None or isinstance(choice, str | Path):
        return Path(choice or "fast").name
    return type(choice).__name__


def render_report(
    analysis: Analysis,
    evidence: EvidenceIndex,
    tables: dict[str, pd.DataFrame],
    analyzer: Analyzer,
    **variables: Any,
) -> str:
    """Return the HTML page for `analysis`, whose `tables` are the result of `build_tables`.

    `variables` are the template's `title`, `input_summary`, `warnings` and `date_notes`.
    """
    top_articles = pd.concat([tables["strongest"], tables["mixed"]])
    dates = analysis.articles["date"].mask(analysis.articles["is_date_outlier"]).dropna()
    return render_template(
        "report/report.html",
        analysis=analysis,
        analyzer=analyzer,
        findings=list(findings.iter_findings(analysis)),
        elevated_emotion=findings.find_elevated_emotion(analysis),
        date_range=[dates.min(), dates.max()] if len(dates) else [],
        tables=_TableViews(analysis, evidence, tables),
        figures=figures.FigureBuilder(analysis, evidence),
        cards=_build_article_cards(analysis, evidence, analyzer, top_articles),
        get_anchor=evidence.get_anchor,
        evidence_data=evidence.to_page_data(),
        formatting=formatting,
        format_estimate=partial(format_signed, digits=3),
        format_contribution=partial(format_signed, digits=4),
        model_name=_get_model_name(analyzer.config.model),
        VALENCE=VALENCE,
        CLEAR_VALENCE_THRESHOLD=CLEAR_VALENCE_THRESHOLD,
        MIN_MIXED_FRACTION=MIN_MIXED_FRACTION,
        SHRINKAGE_WORD_COUNT=SHRINKAGE_WORD_COUNT,
        MAX_SAMPLED_STORIES=MAX_SAMPLED_STORIES,
        MAX_EMBEDDED_ROWS=_MAX_EMBEDDED_ROWS,
        **variables,
    )
