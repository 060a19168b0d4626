"""Groups of command-line options: analysis, input files and labels.

Each `add_*_options` decorator adds one group to a command, and passes its values as one object.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from functools import wraps
from typing import Any

import click

from spacy_affect.cli import shared
from spacy_affect.errors import InputError
from spacy_affect.files.source import NO_HEADER, InputOptions, Source
lazy from spacy_affect.analyzer import Analyzer, AnalyzerConfig
lazy from spacy_affect.classify.dataset import LabelledDataset, LabelSet, read_labelled_dataset
lazy from spacy_affect.files.readers import open_sources

type Callback = Callable[..., None]

_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}


def _parse_targets(values: tuple[str, ...]) -> dict[str, list[str]]:
    """Return each target's terms from the --about `values`. A repeated name accumulates terms."""
    targets: dict[str, list[str]] = {}
    for value in values:
        name, separator, term_list = value.partition("=")
        terms = shared.split_terms(term_list)
        if not name.strip() or (separator and not terms):
            raise InputError(f"--about {value!r} lacks a name or a term. Write Name=term,term.")
        if not separator and "," in name:
            hint = f"Repeat --about for several, or write Name={value} for one."
            raise InputError(f"--about {value!r} could be one target or several. {hint}")
        targets.setdefault(name.strip(), []).extend(terms or [name.strip()])
    return targets


def _parse_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError, UnicodeError:
        raise ValueError(f"{name!r} is not a text encoding, such as utf-8 or cp1252.") from None
    return name


def _parse_delimiter(value: str) -> str:
    delimiter = _DELIMITER_NAMES.get(value.lower(), value)
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise ValueError(f'expected tab or one character except " and newline, not {value!r}.')
    return delimiter


def _parse_header(value: str) -> int:
    if value.lower() == "none":
        return NO_HEADER
    if not value.isdecimal() or int(value) < 1:
        raise ValueError(f"expected a row number, counted from 1, or none, not {value!r}.")
    return int(value)


_ANALYSIS_OPTIONS = [
    click.option(
        "--model",
        metavar="NAME|DIR",
        help='"fast" (the default), "accurate", or a trained pipeline\'s directory.',
    ),
    click.option(
        "--about",
        multiple=True,
        metavar="TERM|NAME=TERM,TERM",
        help="A person, firm or topic to find the tone toward; repeat it for several.",
    ),
    click.option(
        "--lexicon",
        type=shared.PATH_TYPE,
        help="Your own terms: a table with term, valence and perhaps affects.",
    ),
    click.option(
        "--voice",
        type=click.Choice(["all", "narration", "quoted"], case_sensitive=False),
        default="all",
        show_default=True,
        help="Read everything, only what is outside quotations, or only what is inside.",
    ),
    shared.language_option,
]
_INPUT_OPTIONS = [
    click.option(
        "--text-column", "text_columns", multiple=True, metavar="COLUMN",
        help="The column to read; repeat it for several. By default, the usual names are found.",
    ),
    click.option("--lines", is_flag=True, help="Read each line as a text of its own."),
    click.option(
        "--single-text", is_flag=True,
        help="Read each document as one text, even if it looks like an export of many.",
    ),
    click.option(
        "--encoding", type=_parse_encoding, metavar="NAME", help="Such as utf-8 or cp1252."
    ),
    click.option(
        "--delimiter", type=_parse_delimiter, metavar="CHAR",
        help="What separates cells, such as tab.",
    ),
    click.option(
        "--quotes/--no-quotes", default=None,
        help="Whether quotation marks enclose cells, or are only text.",
    ),
    click.option(
        "--header", type=_parse_header, metavar="ROW",
        help="The row that names the columns, counted from 1, or none.",
    ),
    click.option("--no-header", is_flag=True, help="The same as --header none."),
    click.option(
        "--sheet", "sheets", multiple=True, metavar="NAME",
        help="The sheet of a workbook to read; repeat it for several.",
    ),
]  # fmt: skip


def _apply_options(
    options: Sequence[Callable[[Callback], Callback]], command: Callback
) -> Callback:
    """Return `command` decorated with `options`, which --help lists in the same order."""
    for option in reversed(options):
        command = option(command)
    return command


def _pop_fields(arguments: dict[str, Any], dataclass_type: Any) -> dict[str, Any]:
    """Remove and return those `arguments` that are fields of `dataclass_type`."""
    return {field.name: arguments.pop(field.name) for field in fields(dataclass_type)}


def add_analysis_options(command: Callback) -> Callback:
    """Add the options of `AnalyzerConfig` to `command`, and pass it an `analyzer` instead."""

    @wraps(command)
    def call_command(**arguments: Any) -> None:
        arguments["about"] = _parse_targets(arguments["about"])
        config = AnalyzerConfig(**_pop_fields(arguments, AnalyzerConfig))
        command(analyzer=Analyzer(config), **arguments)

    return _apply_options(_ANALYSIS_OPTIONS, call_command)


def add_input_options(command: Callback) -> Callback:
    """Add the options of `InputOptions` to `command`, and pass it `input_options` instead."""

    @wraps(command)
    def call_command(*, no_header: bool, **arguments: Any) -> None:
        if no_header:
            if arguments["header"]:
                raise click.UsageError("Pass --header or --no-header, not both.")
            arguments["header"] = NO_HEADER
        input_options = InputOptions(**_pop_fields(arguments, InputOptions))
        command(input_options=input_options, **arguments)

    return _apply_options(_INPUT_OPTIONS, call_command)


@dataclass
class LabelReader:
    """A reader of labelled datasets that records its sources and notes for an HTML page.

    Attributes:
        options: How to parse the files.
        columns: The values of --label-column.
        separator: The value of --label-separator.
        sources: The files read so far, which the page must not overwrite.
        notes: The notes printed so far, which the page repeats.
    """

    options: InputOptions
    columns: tuple[str, ...]
    separator: str | None
    sources: list[Source] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def record_note(self, message: str) -> None:
        """Print `message` to standard error, and append it to `notes`."""
        self.notes.append(message)
        shared.print_note(message)

    def read_dataset(self, path: str, label_set: LabelSet | None = None) -> LabelledDataset:
        """Return the labelled rows at `path`. `label_set` fixes the labels and the task."""
        notify = self.record_note
        with open_sources([path], notify, self.options) as sources:
            dataset = read_labelled_dataset(
                sources, notify, self.columns, self.separator, label_set
            )
        # The temporary copy of a pipe has been deleted at this point.
        self.sources += [source for source in sources if source.path.exists()]
        return dataset


def add_label_options(command: Callback) -> Callback:
    """Add the label and input options to `command`, and pass it a `LabelReader` as `reader`."""

    @add_input_options
    @click.option(
        "--label-column",
        multiple=True,
        metavar="COLUMN",
        help="The column of labels; repeat it for 0/1 columns. By default, they are found.",
    )
    @click.option(
        "--label-separator",
        metavar="MARK",
        help='What stands between the labels in one cell, or "none" if each cell is one label.',
    )
    @wraps(command)
    def call_command(*, input_options: InputOptions, **arguments: Any) -> None:
        columns, separator = arguments.pop("label_column"), arguments.pop("label_separator")
        command(reader=LabelReader(input_options, columns, separator), **arguments)

    return call_command
