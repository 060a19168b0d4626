"""The `affect report` command."""

from pathlib import Path
from typing import Any

import click

from spacy_affect.cli import shared
from spacy_affect.cli.options import add_analysis_options, add_input_options
from spacy_affect.errors import InputError
lazy from spacy_affect.analyzer import Analyzer
lazy from spacy_affect.files.readers import open_sources
lazy from spacy_affect.files.rows import read_rows
lazy from spacy_affect.files.source import InputOptions
lazy from spacy_affect.jobs.runner import iter_with_progress, limit_blas_threads
lazy from spacy_affect.pages.export import prepare_page_output
lazy from spacy_affect.report.build import build_report
lazy from spacy_affect.report.config import ReportConfig
lazy from spacy_affect.report.table_files import check_table_directory, write_tables

_PERIODS = ["hour", "day", "week", "month", "quarter", "year"]


def _parse_topic(values: tuple[str, ...]) -> tuple[str, ...]:
    """Return the terms of all the --topic `values`."""
    terms = tuple(shared.split_terms(",".join(values)))
    if values and not terms:
        raise InputError(f"--topic {values[0]!r} has no term. Write --topic 'flood*,storm'.")
    return terms


def _parse_condition(condition: str) -> tuple[str, str]:
    """Return the column and the value of a --where `condition`."""
    column, separator, value = condition.partition("=")
    if not separator or not column.strip():
        raise InputError(f"--where must have the form COLUMN=VALUE, not {condition!r}.")
    return column.strip(), value


@click.command()
@shared.inputs_argument
@click.option(
    "-o", "--output", type=shared.PATH_TYPE, default="report.html", show_default=True,
    help="The page to write.",
)  # fmt: skip
@click.option(
    "--tables", type=shared.PATH_TYPE, metavar="DIR", help="Also write every table as CSV."
)
@click.option(
    "--by", multiple=True, metavar="COLUMN",
    help="Compare its groups; repeat it to cross several. By default, the outlet.",
)  # fmt: skip
@click.option("--date", metavar="COLUMN", help="Follow it over time. By default, the usual names.")
@click.option(
    "--period", type=click.Choice(_PERIODS, case_sensitive=False),
    help="The step of the trend. By default, one that suits the dates.",
)  # fmt: skip
@click.option("--day-first", "date_order", flag_value="day", help="Read 01/02/03 as DD/MM/YY.")
@click.option("--month-first", "date_order", flag_value="month", help="Read it as MM/DD/YY.")
@click.option("--year-first", "date_order", flag_value="year", help="Read it as YY/MM/DD.")
@click.option(
    "--topic", multiple=True, metavar="TERM,TERM",
    help="Keep only the articles that mention one of these terms.",
)  # fmt: skip
@click.option(
    "--where", multiple=True, metavar="COLUMN=VALUE",
    help="Keep only the rows with this value; repeat it for more values or columns.",
)  # fmt: skip
@click.option(
    "--keep-boilerplate", is_flag=True, help="Also score the sentences that an outlet repeats."
)
@click.option("--title", default="Affect report", help="The page's heading.")
@add_analysis_options
@add_input_options
def report(
    inputs: tuple[str, ...],
    output: Path,
    tables: Path | None,
    by: tuple[str, ...],
    topic: tuple[str, ...],
    where: tuple[str, ...],
    title: str,
    analyzer: Analyzer,
    input_options: InputOptions,
    **options: Any,
) -> None:
    """Write one self-contained page that compares groups and shows change over time."""
    conditions = tuple(map(_parse_condition, where))
    group_columns = tuple(dict.fromkeys(by))
    config = ReportConfig(group_columns, topic=_parse_topic(topic), where=conditions, **options)
    with (
        open_sources(shared.default_to_stdin(inputs), shared.print_note, input_options) as sources,
        prepare_page_output(output, all_sources := [*sources, *analyzer.list_sources()]) as file,
        limit_blas_threads(),
    ):
        if tables is not None:
            check_table_directory(tables, all_sources)
        batches = iter_with_progress(read_rows(sources))
        result = build_report(batches, config, analyzer, title, bool(tables))
        file.write_text(result.page, encoding="utf-8")
        notes = result.notes + (write_tables(result.tables, tables) if tables else [])
    for note in [*notes, f"Wrote {output}."]:
        shared.print_note(note)
