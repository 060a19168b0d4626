"""The `affect classify` command group."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import click

from spacy_affect.classify.method_names import AFFECT_METHOD, METHOD_NAMES
from spacy_affect.cli import shared
from spacy_affect.cli.options import LabelReader, add_input_options, add_label_options
from spacy_affect.errors import InputError, escape_control_characters
from spacy_affect.files.source import InputOptions
lazy from spacy_affect.classify import evaluation, exploration, pages, prediction, training
lazy from spacy_affect.classify.classifier import Classifier
lazy from spacy_affect.classify.coreml import build_coreml_specification
lazy from spacy_affect.classify.dataset import read_classifier_rows
lazy from spacy_affect.classify.progress import show_progress_bar
lazy from spacy_affect.classify.resampling import split_folds
lazy from spacy_affect.cli.output import print_dataframe, select_output_writer
lazy from spacy_affect.files.atomic import write_atomically
lazy from spacy_affect.files.readers import open_sources
lazy from spacy_affect.jobs.runner import limit_blas_threads, run_job
lazy from spacy_affect.pages.export import prepare_page_output

_directory_argument = click.argument("directory", type=shared.PATH_TYPE, metavar="DIR")
_page_option = click.option(
    "-o", "--output", type=shared.PATH_TYPE, help="Also write this HTML page."
)


def _report_results(
    compute_results: Callable[[], evaluation.Evaluation | exploration.Exploration],
    render_page: Callable[[Any, str, list[str]], str],
    title: str,
    reader: LabelReader,
    output: Path | None,
) -> None:
    """Print the result of `compute_results`, and write its HTML page to `output` if that is set."""
    page_output = prepare_page_output(output, reader.sources) if output else nullcontext()
    with page_output as page_path, limit_blas_threads():
        results = compute_results()
        if page_path:
            page_path.write_text(render_page(results, title, reader.notes), encoding="utf-8")
    # Print last, so that the page is written even if standard output is closed early.
    click.echo(escape_control_characters("\n".join(results.list_findings())))
    for heading, table in results.build_tables().items():
        print_dataframe(heading, table)


@click.group()
def classify() -> None:
    """Train and use a classifier on your own labels."""


@classify.command()
@click.argument("data")
@click.option(
    "-o", "--output", type=shared.PATH_TYPE, required=True, metavar="DIR", help="Where to save it."
)
@click.option("--dev", metavar="DATA", help="Validation rows. By default, a fifth of DATA.")
@add_label_options
@click.option(
    "--method",
    type=click.Choice(METHOD_NAMES, case_sensitive=False),
    default=AFFECT_METHOD,
    show_default=True,
)
@click.option(
    "--features", type=click.Choice(["tfidf", "bow"]), default="tfidf", show_default=True,
    help="What the other methods read.",
)  # fmt: skip
@click.option("--search", is_flag=True, help="Choose the method's settings by grid search.")
@click.option("--folds", type=click.IntRange(2), metavar="N", help="Cross-validate first.")
@click.option(
    "--resample", type=click.Choice(["under", "over", "smote"]), help="Even out the training rows."
)
def train(
    data: str,
    output: Path,
    dev: str | None,
    reader: LabelReader,
    folds: int | None,
    **options: Any,
) -> None:
    """Train on a file of texts and labels."""
    if output.is_file():
        raise InputError(f"--output {output} is a file; expected a directory for the classifier.")
    config = training.TrainingConfig(**options)
    dataset = reader.read_dataset(data)
    training.check_trainable(dataset, folds)
    validation = None if dev is None else reader.read_dataset(dev, label_set=dataset)
    with limit_blas_threads():
        if folds:
            with show_progress_bar("Cross-validating") as progress:
                splits = split_folds(dataset.targets, folds)
                results = training.cross_validate(dataset, config, splits, progress)
            summary = results.agg(["mean", "std"]).T.reset_index(names="measure")
            print_dataframe(f"Across {len(results)} folds", summary)
        with show_progress_bar("Training") as progress:
            classifier = training.train_classifier(dataset, config, validation, progress)
    classifier.to_disk(output)
    shared.print_note(
        f"Trained {config.method} {classifier.settings} on {len(dataset.texts):,} rows with "
        f"{len(dataset.labels)} labels, and saved it in {output}."
    )


@classify.command()
@_directory_argument
@shared.inputs_argument
@shared.table_output_option
@add_input_options
@shared.language_option
def predict(
    directory: Path,
    inputs: tuple[str, ...],
    output: Path | None,
    input_options: InputOptions,
    check_language: bool,
) -> None:
    """Add the predicted labels, confidences and evidence to each row."""
    writer = select_output_writer(output)
    predict_batch = partial(
        prediction.predict_rows, Classifier.from_disk(directory), check_language
    )
    with open_sources(shared.default_to_stdin(inputs), shared.print_note, input_options) as sources:
        counts = run_job(sources, read_classifier_rows(sources), predict_batch, writer, output)
        shared.print_note(shared.format_status_counts(counts))


@classify.command()
@_directory_argument
@click.argument("data")
@_page_option
@add_label_options
@shared.language_option
def evaluate(
    directory: Path, data: str, output: Path | None, reader: LabelReader, check_language: bool
) -> None:
    """Measure a classifier on labelled rows."""
    classifier = Classifier.from_disk(directory)
    dataset = reader.read_dataset(data, label_set=classifier)
    dataset = prediction.filter_predictable_rows(dataset, check_language, reader.record_note)
    title = f"The {classifier.method} classifier on {Path(data).name}"
    compute_results = partial(evaluation.evaluate_classifier, classifier, dataset)
    _report_results(compute_results, pages.render_evaluation_page, title, reader, output)


@classify.command()
@click.argument("data")
@_page_option
@add_label_options
def explore(data: str, output: Path | None, reader: LabelReader) -> None:
    """Show how the labels are spread, and whether they cluster."""
    title = f"Labels and clusters in {Path(data).name}"
    compute_results = partial(exploration.explore_dataset, reader.read_dataset(data))
    _report_results(compute_results, pages.render_exploration_page, title, reader, output)


@classify.command()
@_directory_argument
@click.option(
    "--coreml", type=shared.PATH_TYPE, required=True, metavar="FILE", help="The .mlmodel to write."
)
def export(directory: Path, coreml: Path) -> None:
    """Export a linear bag-of-words classifier."""
    if coreml.suffix != ".mlmodel":
        raise InputError(f"--coreml {coreml} must end in .mlmodel.")
    specification = build_coreml_specification(Classifier.from_disk(directory))
    with write_atomically(coreml) as temporary_path:
        temporary_path.write_bytes(specification)
