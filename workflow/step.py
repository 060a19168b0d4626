"""The command-line entry point that the workflow scripts share."""

from collections.abc import Callable

import typer

from spacy_affect.cli.shared import exit_on_user_error


def run_step(step: Callable[..., None]) -> None:
    """Run `step` as a Typer command: its parameters are the options, its docstring the --help."""
    # Typer's tracebacks can print local variables, which may include an API key.
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command()(step)
    with exit_on_user_error():
        app()
