"""The `affect` command. Its subcommands import their dependencies lazily, to start quickly."""

from typing import Any

import click

from spacy_affect.cli.classify import classify
from spacy_affect.cli.explain import explain
from spacy_affect.cli.fetch import fetch
from spacy_affect.cli.report import report
from spacy_affect.cli.score import score
from spacy_affect.cli.serve import serve
from spacy_affect.cli.shared import exit_on_user_error
from spacy_affect.version import __version__


class _ErrorHandlingGroup(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        with exit_on_user_error():
            return super().invoke(ctx)


@click.group(
    cls=_ErrorHandlingGroup,
    commands=[score, explain, fetch, report, classify, serve],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__)
def main() -> None:
    """Score text for valence, emotions and affect words."""
