"""The `affect serve` command."""

from pathlib import Path

import click
lazy from werkzeug.serving import make_server

from spacy_affect.cli import shared
from spacy_affect.cli.options import add_analysis_options
lazy from spacy_affect.analyzer import Analyzer
lazy from spacy_affect.classify.classifier import Classifier
lazy from spacy_affect.serve.app import create_app

_LOOPBACK_HOSTS = ["127.0.0.1", "localhost"]


@click.command()
@click.option(
    "--classifier", "directory", type=shared.PATH_TYPE, metavar="DIR", help="Also show its labels."
)
@add_analysis_options
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    help="0 picks a free one.",
)
def serve(directory: Path | None, analyzer: Analyzer, host: str, port: int) -> None:
    """Serve a page where one types text, and the same as JSON at /api."""
    classifier = None if directory is None else Classifier.from_disk(directory)
    app = create_app(analyzer, classifier, _LOOPBACK_HOSTS if host in _LOOPBACK_HOSTS else None)
    server = make_server(host, port, app, threaded=True)
    click.echo(f"Serving on http://{host}:{server.server_port} (Ctrl+C stops it)")
    server.serve_forever()
