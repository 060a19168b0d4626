"""The speed benchmark: time each interface, and VADER as a reference, on the same news text."""

import random
import re
import string
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pandas as pd

from spacy_affect.errors import InputError
from spacy_affect.models.accurate.download import REPOSITORY
from spacy_affect.text.sentences import split_sentences
from workflow.evaluation.timing import (
    BenchmarkJob,
    BenchmarkRunner,
    Timing,
    create_command_job,
    time_job,
)

TableRow = dict[str, Any]

_TARGET_COUNT = 100
_TERM_COUNT = 10_000
# The benchmark's lexicon skips this many of the commonest words, as a user's lexicon would.
_SKIPPED_WORD_COUNT = 1000
_MIN_TRAINING_ARTICLES = 40
# Transformers are slow, so their word count is divided by this, down to a few sentences.
_TRANSFORMER_WORD_DIVISOR = 800
_MIN_TRANSFORMER_WORDS = 200


def _count_words(texts: Sequence[str]) -> int:
    return sum(len(text.split()) for text in texts)


def _take_texts(texts: Sequence[str], word_count: int) -> list[str]:
    """Return the shortest prefix of `texts` that has `word_count` words, or all of `texts`."""
    prefix = []
    for text in texts:
        if word_count <= 0:
            break
        prefix.append(text)
        word_count -= len(text.split())
    return prefix


def _generate_random_texts(word_count: int) -> list[str]:
    """Return texts of 20 words, each of 8 random letters, with about `word_count` words in all."""
    rng = random.Random(0)
    return [
        " ".join("".join(rng.choices(string.ascii_lowercase, k=8)) for _ in range(20))
        for _ in range(word_count // 20)
    ]


def _find_frequent_matches(pattern: str, texts: Sequence[str], max_count: int) -> list[str]:
    counts = Counter(re.findall(pattern, " ".join(texts)))
    return [match for match, _ in counts.most_common(max_count)]


class Benchmark:
    """The measurements for the tables of docs/speed.md."""

    def __init__(self, articles: Sequence[str], word_count: int, runner: BenchmarkRunner) -> None:
        """Prepare `word_count` words of `articles`. Raises InputError if there are fewer."""
        self._word_count, self._runner = word_count, runner
        # Repeated sentences are removed, so that they do not inflate cache hit rates.
        unique_sentences: dict[str, None] = {}
        self._all_articles = []
        for sentences in split_sentences(articles):
            new_sentences = {text: None for text in sentences if text not in unique_sentences}
            if new_sentences:
                unique_sentences |= new_sentences
                self._all_articles.append(" ".join(new_sentences))
        self._articles = _take_texts(self._all_articles, word_count)
        self._sentences = _take_texts(list(unique_sentences), word_count)
        if (actual_count := _count_words(self._sentences)) < word_count:
            raise InputError(
                f"--words is {word_count:,}, but the input has only {actual_count:,} words without "
                "its repeated sentences. Lower --words."
            )

    def measure_throughput(self) -> Iterator[TableRow]:
        """Yield the words per second and peak memory of each interface on each type of input."""
        sentences, articles, word_count = self._sentences, self._articles, self._word_count
        yield self._measure_job("VADER", "Sentences", sentences, None)
        nrclex_sentences = _take_texts(sentences, word_count // 4)
        yield self._measure_workload("NRCLex", "Sentences", nrclex_sentences, "time_nrclex")
        yield self._measure_workload("`score()`", "Sentences", sentences)
        yield self._measure_workload("`score()`", "Articles", articles)
        for level in ("sentence", "word"):
            interface = f'`score(level="{level}")`'
            yield self._measure_workload(interface, "Articles", articles, level=level)
        for input_name, texts in (("Sentences", sentences), ("Articles", articles)):
            yield self._measure_workload(
                "`score()`", input_name, _take_texts(texts, word_count // 10)
            )
        # The language check would skip many of these texts as non-English.
        random_texts = _generate_random_texts(word_count // 10)
        yield self._measure_workload(
            "`score(check_language=False)`", "Made-up words", random_texts, check_language=False
        )
        yield self._measure_command("Sentences", sentences)
        yield self._measure_command("Articles", articles)
        # If there is enough text, a larger input shows whether memory grows with input size.
        more_articles = _take_texts(self._all_articles, 3 * word_count)
        if _count_words(more_articles) > 2 * word_count:
            yield self._measure_command("Articles", more_articles)
        interface = "`load().pipe`, reading `doc._.affect`"
        yield self._measure_workload(interface, "Sentences", sentences, "time_pipe")

    def measure_overheads(self) -> Iterator[TableRow]:
        """Yield the time cost of spaCy pipelines, options, start-up and classifier training."""
        for measure, result in (
            *self._measure_pipelines(),
            *self._measure_options(),
            *self._measure_startup(),
            self._measure_training(),
        ):
            yield {"Measure": measure, "Result": result}

    def measure_models(self) -> Iterator[TableRow]:
        """Yield the speed of each model. The transformers need the `accurate` extra installed."""
        runner = self._runner
        (fast,) = runner.time_interleaved(runner.create_workload_job("time_score", self._articles))
        yield self._build_model_row("`fast`", self._articles, fast)
        if find_spec("torch") and find_spec("transformers"):
            word_count = max(self._word_count // _TRANSFORMER_WORD_DIVISOR, _MIN_TRANSFORMER_WORDS)
            texts = _take_texts(self._sentences, word_count)
            accurate, reference = runner.time_interleaved(
                runner.create_workload_job("time_score", texts, model="accurate"),
                runner.create_workload_job("time_transformer", texts, repository=REPOSITORY),
            )
            yield self._build_model_row("`accurate`", texts, accurate)
            reference_name = "roberta-base in a plain `transformers` pipeline"
            yield self._build_model_row(reference_name, texts, reference)

    def _create_vader_job(self, word_count: int) -> BenchmarkJob:
        sentences = _take_texts(self._sentences, word_count)
        return self._runner.create_workload_job("time_vader", sentences)

    def _write_input_file(self, **columns: Sequence[object]) -> Path:
        path = self._runner.directory / "input.jsonl"
        pd.DataFrame(columns).to_json(path, orient="records", lines=True)
        return path

    def _create_score_job(self, texts: list[str]) -> BenchmarkJob:
        output_path = self._runner.directory / "scores.parquet"
        return create_command_job("score", self._write_input_file(text=texts), "-o", output_path)

    def _measure_job(
        self, interface: str, input_name: str, texts: list[str], job: BenchmarkJob | None
    ) -> TableRow:
        """Time `job` and VADER on as many words as `texts` has. If `job` is None, report VADER."""
        word_count = _count_words(texts)
        vader_job = self._create_vader_job(word_count)
        timings = self._runner.time_interleaved(vader_job, *[job] if job else [])
        vader_word_count = _count_words(_take_texts(self._sentences, word_count))
        vader_rate = vader_word_count / timings[0].elapsed_seconds
        rate = word_count / timings[-1].elapsed_seconds
        return {
            "Interface": interface,
            "Input": input_name,
            "Words": f"{word_count:,}",
            "Words a second": f"{rate:,.0f}",
            "Times VADER": f"{rate / vader_rate:.2f}",
            "Peak MB": timings[-1].peak_megabytes,
        }

    def _measure_workload(
        self,
        interface: str,
        input_name: str,
        texts: list[str],
        workload: str = "time_score",
        **options: Any,
    ) -> TableRow:
        job = self._runner.create_workload_job(workload, texts, **options)
        return self._measure_job(interface, input_name, texts, job)

    def _measure_command(self, input_name: str, texts: list[str]) -> TableRow:
        job = self._create_score_job(texts)
        return self._measure_job("`affect score`, JSON Lines to Parquet", input_name, texts, job)

    def _measure_pipelines(self) -> Iterator[tuple[str, str]]:
        runner = self._runner
        vader, host, host_with_scorer = runner.time_interleaved(
            self._create_vader_job(self._word_count),
            runner.create_workload_job("time_host_pipeline", self._sentences, with_scorer=False),
            runner.create_workload_job("time_host_pipeline", self._sentences, with_scorer=True),
        )
        overhead = (host_with_scorer.elapsed_seconds - host.elapsed_seconds) / vader.elapsed_seconds
        yield "`affect_scorer` in a host pipeline, on sentences", f"{overhead:.2f} of VADER's time"
        sentences = _take_texts(self._sentences, self._word_count // 10)
        vader, pipeline = runner.time_interleaved(
            runner.create_workload_job("time_vader", sentences, warm=True),
            runner.create_workload_job("time_pipeline_call", sentences),
        )
        ratio = pipeline.elapsed_seconds / vader.elapsed_seconds
        yield "`nlp()` on one sentence, warm", f"{ratio:.1f} times VADER's call"

    def _measure_options(self) -> Iterator[tuple[str, str]]:
        articles = self._articles
        names = _find_frequent_matches(r"(?<=[a-z] )[A-Z][a-z]{3,}\b", articles, _TARGET_COUNT)
        words = _find_frequent_matches(
            r"\b[a-z]{4,}\b", articles, _SKIPPED_WORD_COUNT + _TERM_COUNT
        )
        terms = words[_SKIPPED_WORD_COUNT:]
        lexicon = {term: (index % 19 - 9) / 10 for index, term in enumerate(terms)}
        variants: dict[str, dict[str, Any]] = {
            f"`about=` with {len(names):,} targets": {"about": names},
            '`voice="narration"`': {"voice": "narration"},
            f"`lexicon=` with {len(terms):,} terms": {"lexicon": lexicon},
        }
        for input_name, texts in (("articles", articles), ("sentences", self._sentences)):
            jobs = (
                self._runner.create_workload_job("time_score", texts, **options)
                for options in ({}, *variants.values())
            )
            default, *timings = self._runner.time_interleaved(*jobs)
            for variant, timing in zip(variants, timings, strict=True):
                overhead = timing.elapsed_seconds / default.elapsed_seconds - 1
                yield f"{variant}, on {input_name}", f"{overhead:+.0%} time in `score()`"

    def _measure_startup(self) -> Iterator[tuple[str, str]]:
        job = self._create_score_job(self._sentences[:1])
        (cached,) = self._runner.time_interleaved(job)
        yield "`affect score` on one sentence", f"{cached.elapsed_seconds:.2f} s"
        uncached = time_job(job, NUMBA_CACHE_DIR=str(self._runner.directory / "empty cache"))
        yield "The same on its first run, which compiles", f"{uncached.elapsed_seconds:.1f} s"

    def _measure_training(self) -> tuple[str, str]:
        texts = self._all_articles[: max(self._word_count // 1000, _MIN_TRAINING_ARTICLES)]
        # Any labels will do for timing, so they are derived from the text length.
        labels = ["abcd"[len(text) % 4] for text in texts]
        input_path = self._write_input_file(text=texts, label=labels)
        output_path = self._runner.directory / "classifier"
        timing = time_job(create_command_job("classify", "train", input_path, "-o", output_path))
        size = f"{len(texts):,} articles ({_count_words(texts):,} words)"
        return f"`affect classify train` on {size}", f"{timing.elapsed_seconds:.0f} s"

    def _build_model_row(self, name: str, texts: list[str], timing: Timing) -> TableRow:
        rate = _count_words(texts) / timing.elapsed_seconds
        article_length = round(_count_words(self._articles) / len(self._articles))
        minutes = float(f"{1000 * article_length / rate / 60:.2g}")  # Two significant digits.
        return {
            "Model": name,
            "Words timed": f"{_count_words(texts):,}",
            "Words a second": f"{rate:,.0f}",
            "Peak MB": timing.peak_megabytes,
            f"Minutes for 1,000 articles of {article_length:,} words": f"{minutes:g}",
        }
