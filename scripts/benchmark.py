"""Time each interface, VADER and NRCLex, and write the tables of docs/speed.md and the README.

Each job runs `repeats` times, most on `words` words of `articles`. `output` gets the JSON results.
"""

import platform
import re
import tempfile
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer
from tqdm import tqdm

from spacy_affect.files.readers import open_sources
from workflow.datasets.news import iter_article_texts
from workflow.evaluation.accuracy_page import write_readme_table
from workflow.evaluation.benchmark import Benchmark
from workflow.evaluation.doc_tables import format_markdown_table, write_table
from workflow.evaluation.results import save_results
from workflow.evaluation.timing import BenchmarkRunner
from workflow.step import run_step


def _describe_environment(repeat_count: int) -> dict[str, object]:
    match = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text(encoding="utf-8"))
    return {
        "Processor": match[1] if match else platform.machine(),
        "Python": platform.python_version(),
        "Runs of each timing": repeat_count,
    }


def main(
    output: Path,
    articles: Annotated[list[Path] | None, typer.Argument()] = None,
    words: int = 2_000_000,
    repeats: int = 3,
    page: Path = Path("docs/speed.md"),
) -> None:
    with open_sources(articles or [Path("assets/articles.jsonl")], print) as sources:
        texts = list(iter_article_texts(sources))
    with tempfile.TemporaryDirectory() as directory, tqdm(unit=" timings") as progress:
        benchmark = Benchmark(texts, words, BenchmarkRunner(Path(directory), repeats, progress))
        tables = {
            "throughput": list(benchmark.measure_throughput()),
            "costs": list(benchmark.measure_overheads()),
            "models": list(benchmark.measure_models()),
            "conditions": [_describe_environment(repeats)],
        }
    save_results(tables, output)
    write_readme_table(output.parent)
    for name, rows in tables.items():
        write_table(page, name, pd.DataFrame(rows))
        print(format_markdown_table(pd.DataFrame(rows)), end="\n\n")


if __name__ == "__main__":
    run_step(main)
