"""Correlate the polarity of `model` with NRCLex, VADER and, if it is trained, `baseline`.

Uses up to `limit` validation `sentences`. Writes `output` as JSON, and a .png and .md beside it.
"""

from pathlib import Path

import pandas as pd

from workflow import systems
from workflow.evaluation.comparison import compute_pairwise_correlations
from workflow.evaluation.doc_tables import format_markdown_table
from workflow.evaluation.plots import plot_polarity_densities
from workflow.evaluation.results import save_results
from workflow.step import run_step


def main(model: Path, baseline: Path, sentences: Path, output: Path, limit: int = 10_000) -> None:
    table = pd.read_parquet(sentences)
    texts = table.loc[~table["training"], ["text"]][:limit]
    scorers = {"ours": systems.create_model_system(model)}
    if systems.find_trained_pipeline(baseline):
        scorers["baseline"] = systems.load_baseline_system(baseline)
    scorers |= {"NRCLex": systems.score_with_nrclex, "VADER": systems.score_with_vader}
    polarities = pd.DataFrame({name: scorer(texts)["polarity"] for name, scorer in scorers.items()})
    correlations = compute_pairwise_correlations(polarities)
    save_results({"sentences": len(texts), "correlations": correlations}, output)
    output.with_suffix(".png").write_bytes(plot_polarity_densities(polarities))
    report = f"Polarity of {len(texts):,} unseen sentences: Pearson's r with 95% intervals\n\n"
    report += format_markdown_table(pd.DataFrame(correlations)) + "\n"
    output.with_suffix(".md").write_text(report, encoding="utf-8")
    print(report)


if __name__ == "__main__":
    run_step(main)
