"""The `affect score` command."""

from pathlib import Path
from typing import Any

import click

from spacy_affect.cli import shared
from spacy_affect.cli.options import add_analysis_options, add_input_options
from spacy_affect.cli.shared import default_to_stdin, format_status_counts, print_note
from spacy_affect.errors import InputError
from spacy_affect.files.source import InputOptions
lazy from spacy_affect.cli.output import select_output_writer
lazy from spacy_affect.files.readers import open_sources
lazy from spacy_affect.jobs.cluster import score_on_cluster
lazy from spacy_affect.jobs.runner import ScoringConfig, score_files


@click.command()
@shared.inputs_argument
@shared.table_output_option
@click.option(
    "--level",
    type=click.Choice(["document", "sentence", "word", "mention"], case_sensitive=False),
    default="document",
    show_default=True,
    help="What each row of the output is.",
)
@add_input_options
@add_analysis_options
@click.option("--jobs", type=click.IntRange(1), default=1, metavar="N", help="Processes to use.")
@click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Score a directory of Parquet files on this Dask cluster, into the directory -o.",
)
def score(
    inputs: tuple[str, ...],
    output: Path | None,
    jobs: int,
    scheduler: str | None,
    input_options: InputOptions,
    **options: Any,
) -> None:
    """Add scores to the rows of files, directories or standard input."""
    config = ScoringConfig(**options)
    if scheduler is None:
        writer = select_output_writer(output)
        with open_sources(default_to_stdin(inputs), print_note, input_options) as sources:
            print_note(format_status_counts(score_files(sources, config, writer, output, jobs)))
        return

    if output is None or output.is_file() or jobs > 1:
        raise InputError("--scheduler requires -o DIRECTORY, and cannot be combined with --jobs.")
    counts, skipped = score_on_cluster(inputs, input_options, output, config, scheduler, print_note)
    print_note(f"{format_status_counts(counts)} {skipped:,} files were already done.")
