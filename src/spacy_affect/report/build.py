"""The entry point that builds a report: collect rows, score, analyze and render."""

import tempfile
from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from spacy_affect.analyzer import Analyzer
from spacy_affect.files.rows import RowBatch
from spacy_affect.report import caveats
from spacy_affect.report.analysis.evidence import EvidenceIndex
from spacy_affect.report.analysis.results import analyze_corpus
from spacy_affect.report.analysis.tables import build_article_table, build_tables, format_table
from spacy_affect.report.config import ReportConfig
from spacy_affect.report.corpus.articles import build_corpus
from spacy_affect.report.corpus.collection import collect_rows
from spacy_affect.report.corpus.text_store import TextStore
from spacy_affect.report.page import render_report


@dataclass(frozen=True)
class Report:
    """The HTML `page`, the `tables` by name, and the page's `notes` on the input for a terminal."""

    page: str
    tables: dict[str, pd.DataFrame]
    notes: list[str]


def build_report(
    batches: Iterable[RowBatch],
    config: ReportConfig,
    analyzer: Analyzer,
    title: str,
    include_tables: bool = False,
) -> Report:
    """Score the rows in `batches` with `analyzer`, and return a report with the heading `title`.

    `Report.tables` is empty unless `include_tables` is True.

    Raises:
        InputError: A column in `config` is missing, or no article is left to report on.
    """
    with tempfile.TemporaryFile() as temporary_file:
        collection = collect_rows(batches, config, TextStore(temporary_file))
        analysis = analyze_corpus(build_corpus(collection, config), analyzer, config.period)
        evidence = EvidenceIndex(analysis)
        tables = build_tables(analysis, evidence)
        summary = " ".join(caveats.iter_input_summary(analysis, collection, config))
        warnings = list(caveats.iter_warnings(analysis, collection, analyzer.targets))
        date_notes = list(caveats.iter_date_notes(analysis))
        notes = {"input_summary": summary, "warnings": warnings, "date_notes": date_notes}
        page = render_report(analysis, evidence, tables, analyzer, title=title, **notes)
        output_tables = {}
        if include_tables:
            tables["article_scores"] = build_article_table(analysis)
            output_tables = {name: format_table(analysis, table) for name, table in tables.items()}
    return Report(page, output_tables, [summary, *warnings, *date_notes])
