"""Smoke tests of each library in the `train` extra."""

import sys
from pathlib import Path

import pandas as pd
import pytest
from fixtures import NEGATIVE_TEXT, POSITIVE_TEXT
from spacy.cli import app as spacy_command
from typer.testing import CliRunner

from workflow import external_scorers
from workflow.evaluation import doc_tables, plots
from workflow.labelling.lexicon import lemmatize_word, stem_word
from workflow.step import run_step


def test_run_step_parses_command_line(monkeypatch):
    arguments = []

    def record_arguments(corpus: Path, seed: int = 0, baseline: Path | None = None):
        arguments.extend([corpus, seed, baseline])

    monkeypatch.setattr(sys, "argv", ["step", "corpus", "--seed", "3"])
    with pytest.raises(SystemExit, match="0"):
        run_step(record_arguments)
    assert arguments == [Path("corpus"), 3, None]


@pytest.mark.parametrize("command", ["train", "package", "project run"])
def test_spacy_commands_print_help(command):
    result = CliRunner().invoke(spacy_command, [*command.split(), "--help"], catch_exceptions=False)
    assert result.exit_code == 0 and result.output


def test_lemmatizes_and_stems_inflections():
    assert lemmatize_word("wept") == "weep"
    assert stem_word("frightening") == stem_word("frightened")


def test_external_scorers_distinguish_positive_and_negative_text():
    vader, nrclex = external_scorers.create_vader_scorer(), external_scorers.create_nrclex_scorer()
    assert vader(POSITIVE_TEXT)["compound"] > 0 > vader(NEGATIVE_TEXT)["compound"]
    assert nrclex(POSITIVE_TEXT)["joy"] > 0 and nrclex(NEGATIVE_TEXT)["fear"] > 0


def test_renders_markdown_table_and_png_plot():
    polarities = pd.DataFrame({"ours": [-0.5, 0.1, 0.7], "VADER": [-0.2, 0.4, 0.3]})
    assert "ours" in doc_tables.format_markdown_table(polarities).splitlines()[0]
    assert plots.plot_polarity_densities(polarities).startswith(b"\x89PNG")
