"""The `affect explain` command."""

import io
import sys

import click
lazy from rich.console import Console

from spacy_affect.cli import shared
from spacy_affect.cli.options import add_analysis_options
from spacy_affect.errors import InputError
lazy from spacy_affect.affects import NOT_ENGLISH
lazy from spacy_affect.analyzer import Analyzer
lazy from spacy_affect.explanation.explain import build_explanation
lazy from spacy_affect.files.documents import read_single_text
lazy from spacy_affect.files.readers import STANDARD_INPUT_PATH, open_sources
lazy from spacy_affect.files.rows import read_rows


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("words", nargs=-1, metavar="TEXT")
@add_analysis_options
def explain(words: tuple[str, ...], analyzer: Analyzer) -> None:
    """Show a text's scores, with the sentences and words behind them."""
    text = " ".join(shared.default_to_stdin(words))
    if text == STANDARD_INPUT_PATH:
        with open_sources([STANDARD_INPUT_PATH], shared.print_note) as sources:
            text = next(read_rows(sources, reader=read_single_text)).texts[0].rstrip()
    explanation = build_explanation(text, analyzer)
    if explanation.status == NOT_ENGLISH:
        raise InputError("The text is not English (not_english). Pass --no-language-check.")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe on Windows uses a legacy code page, which cannot encode most characters.
        sys.stdout.reconfigure(errors="backslashreplace")
    Console().print(explanation)
