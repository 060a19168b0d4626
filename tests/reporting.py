"""Synthetic articles, a stub model, and helpers that build and read reports."""

import html
import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from spacy_affect.affects import AFFECTS, EMOTIONS
from spacy_affect.analyzer import Analyzer, AnalyzerConfig
from spacy_affect.files.readers import open_sources
from spacy_affect.files.rows import read_rows
from spacy_affect.models.protocol import WordRatings
from spacy_affect.report.build import build_report
from spacy_affect.report.config import ReportConfig

MONTHLY_DATES = ["2026-01-15", "2026-02-15", "2026-03-15", "2026-04-15"]
_SUBJECTS = "Growers Sailors Pupils Weavers Drivers Bakers Nurses Miners".split()
_TOPICS = "bridge harvest timetable market harbour library tunnel quarry".split()
_POSITIVE_WORDS = ["delighted", "thrilled", "happy"]
_NEGATIVE_WORDS = ["furious", "terrified", "miserable"]


def generate_article_text(rng, positive_rate=0.5, sentence_count=8):
    """Return sentences that are each positive with probability `positive_rate`, or else negative.

    A random number makes each sentence unique, so that none is detected as boilerplate.
    """
    return " ".join(
        f"{rng.choice(_SUBJECTS)} were "
        f"{rng.choice(_POSITIVE_WORDS if rng.random() < positive_rate else _NEGATIVE_WORDS)} "
        f"about the {rng.choice(_TOPICS)} in district {rng.integers(10**6)}."
        for _ in range(sentence_count)
    )


def generate_article_table(*batches, seed=0):
    """Return a table of articles from `batches` of (outlet, date, count, positive_rate)."""
    rng = np.random.default_rng(seed)
    rows = [
        {"outlet": outlet, "date": date, "text": generate_article_text(rng, positive_rate)}
        for outlet, date, count, positive_rate in batches
        for _ in range(count)
    ]
    urls = [f"https://news.example/{index}" for index in range(len(rows))]
    return pd.DataFrame(rows).assign(url=urls)


class SlowToyModel:
    """A stub model that rates six affect words, and counts its input in `scored_word_count`.

    A token's target tone is the sum of the values in its sentence, clipped to [-1, 1].
    """

    is_slow = True

    def __init__(self):
        self.scored_word_count = 0

    def rate(self, tokens):
        self.scored_word_count += int(tokens.is_word.sum())
        words = tokens.words()
        value = np.isin(words, _POSITIVE_WORDS) * 1.0 - np.isin(words, _NEGATIVE_WORDS)
        affects = np.zeros((len(AFFECTS), len(words)), dtype=bool)
        affects[AFFECTS.index("positive")] = value > 0
        affects[AFFECTS.index("negative")] = value < 0
        weight = 1 + 8 * np.abs(value)
        tone = np.bincount(tokens.sentence, value).clip(-1, 1)[tokens.sentence]
        emotion_logits = np.full((len(EMOTIONS), len(words)), -4.0)
        return WordRatings(affects, value, weight, emotion_logits, weight, tone)

    def to_files(self):
        return {}


@dataclass
class ReportOutput:
    """The page's `path` and the `console_output` of one run of `affect report`."""

    path: Path
    console_output: str

    @property
    def text(self):
        return extract_page_text(self.path.read_text(encoding="utf-8"))

    @property
    def findings(self):
        return extract_findings(self.path.read_text(encoding="utf-8"))

    def read_table(self, name, measure=None):
        """Return the saved table `name`, or only its rows for `measure`."""
        table = pd.read_csv(self.path.with_name("tables") / f"{name}.csv")
        return table if measure is None else table[table["measure"] == measure]


def extract_page_text(page):
    """Return the visible text of the HTML `page`, with whitespace collapsed."""
    text = re.sub(r"<(script|style)\b.*?</\1>|<[^>]*>", "", page, flags=re.DOTALL)
    return " ".join(html.unescape(text).split())


def extract_findings(page):
    """Return the text of the list of findings in the HTML `page`."""
    return extract_page_text(re.search('<ul class="lead".*?</ul>', page, re.DOTALL)[0])


def run_report_command(run_cli, directory, rows, *arguments, expected_error=None):
    """Save `rows` as in.csv in `directory`, and run `affect report` on it with `arguments`."""
    pd.DataFrame(rows).to_csv(directory / "in.csv", index=False)
    output_options = ["-o", directory / "report.html", "--tables", directory / "tables"]
    result = run_cli(
        "report", directory / "in.csv", *output_options, *arguments, expected_error=expected_error
    )
    return ReportOutput(directory / "report.html", result.output)


def build_report_with_model(model, directory, rows, about=None, **options):
    """Return a `Report` on `rows` by the object `model`, which the CLI cannot take."""
    rows.to_csv(directory / "in.csv", index=False)
    with open_sources([directory / "in.csv"], print) as sources:
        analyzer = Analyzer(AnalyzerConfig(model, about=about))
        return build_report(read_rows(sources), ReportConfig(**options), analyzer, "Toy", True)


def create_report_runner(run_cli, tmp_path):
    """Return `run_report_command` bound to `run_cli` and `tmp_path`. Wrap it as a fixture."""
    return partial(run_report_command, run_cli, tmp_path)
