"""Options, messages and error handling that the commands share."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from spacy_affect.errors import InputError, MissingExtraError, escape_control_characters

PATH_TYPE = click.Path(path_type=Path)
_STATUSES = ("ok", "blank", "not_english")

inputs_argument = click.argument("inputs", nargs=-1, metavar="INPUT...")
table_output_option = click.option(
    "-o", "--output", type=PATH_TYPE, help="A .csv, .tsv, .jsonl, .xlsx or .parquet file."
)
language_option = click.option(
    "--language-check/--no-language-check",
    "check_language",
    default=True,
    help="Leave clearly foreign text unscored (the default), or score everything.",
)


def print_note(message: str) -> None:
    """Print `message` to standard error, with its control characters escaped."""
    click.echo(escape_control_characters(message), err=True)


def split_terms(term_list: str) -> list[str]:
    """Return the comma-separated terms of `term_list`, stripped, without the empty ones."""
    return [term.strip() for term in term_list.split(",") if term.strip()]


def default_to_stdin(inputs: tuple[str, ...]) -> tuple[str, ...]:
    """Return `inputs`, or ("-",) if there are none. Raises InputError if stdin is then a TTY."""
    if not inputs and sys.stdin.isatty():
        raise InputError("No input. Pass a file or directory, or pipe text to standard input.")
    return inputs or ("-",)


def format_status_counts(counts: Counter[str]) -> str:
    """Return a summary of `counts`, from `count_statuses`: rows by status, and text columns."""
    row_count = sum(counts[status] for status in _STATUSES)
    statuses = ", ".join(f"{counts[status]:,} {status}" for status in _STATUSES)
    snippets = f" {counts['snippets']:,} hold only a snippet." if counts["snippets"] else ""
    columns = ", ".join(key.removeprefix("column ") for key in counts if key.startswith("column "))
    rows = f"{row_count:,} row{'s' * (row_count != 1)}"
    return f"{rows}: {statuses}.{snippets} Columns read: {columns or 'none'}."


@contextmanager
def exit_on_user_error() -> Iterator[None]:
    """Convert InputError, MissingExtraError and OSError to a one-line message and exit status 1."""
    try:
        yield
    except BrokenPipeError:
        # Click exits silently when the reader closes the pipe.
        raise
    except (InputError, MissingExtraError, OSError) as error:
        message = str(error)
        if isinstance(error, OSError) and error.strerror:
            message = f"{error.filename or 'Reading or writing'}: {error.strerror}."
        raise SystemExit(f"Error: {escape_control_characters(' '.join(message.split()))}") from None
