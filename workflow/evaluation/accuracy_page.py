"""Write the tables of measured results into docs/accuracy.md and the README."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from workflow.evaluation.doc_tables import write_table
from workflow.evaluation.results import load_results

ACCURACY_PAGE_PATH, README_PATH = Path("docs/accuracy.md"), Path("README.md")
_DATASET_TITLES = {
    "nyt_editorials": "Editorials",
    "semeval2007_headlines": "Headlines",
    "vader_tweets": "Tweets",
    "goemotions_test": "Comments",
    "newsmtsc_rw": "People in news (rw)",
    "newsmtsc_mt": "People in news (mt)",
}
_README_ROW_TITLES = {
    ("nyt_editorials", "valence r"): "Valence, New York Times editorials (r)",
    ("semeval2007_headlines", "valence r"): "Valence, SemEval-2007 headlines (r)",
    ("vader_tweets", "valence r"): "Valence, tweets (r)",
    ("semeval2007_headlines", "emotions mean r"): "Six emotions, SemEval-2007 headlines (r)",
    ("newsmtsc_rw", "tone macro-F1"): "Tone toward a person, NewsMTSC (macro-F1)",
}


def _pivot_by_system(agreement: pd.DataFrame, cells: list[str]) -> pd.DataFrame:
    """Arrange `cells`, one per row of `agreement`, by (set, measure) rows and system columns."""
    return agreement.assign(cell=cells).pivot_table(
        "cell", ["set", "measure"], "system", "first", sort=False
    )


def build_agreement_table(agreement: pd.DataFrame) -> pd.DataFrame:
    """Format the result of `compute_agreement` as "value (low–high)", one column per system."""
    estimates = agreement[["value", "low", "high"]].to_numpy()
    cells = [f"{value:.3f} ({low:.2f}–{high:.2f})" for value, low, high in estimates]
    table = _pivot_by_system(agreement, cells)
    return table.rename(index=_DATASET_TITLES).reset_index(names=["Set", "Measure"])


def write_readme_table(metrics_directory: Path) -> None:
    """Write the README's table of models, if the `measure` and `benchmark` steps have both run."""
    accuracy = load_results(metrics_directory / "agreement.json")
    speed = load_results(metrics_directory / "speed.json")
    if not accuracy or not speed:
        return
    agreement = pd.DataFrame(accuracy["agreement"])
    table = _pivot_by_system(agreement, [f"{value:.3f}" for value in agreement["value"]])
    table = table.loc[list(_README_ROW_TITLES)].filter(["fast", "accurate", "VADER", "NRCLex"])
    table = table.set_axis(list(_README_ROW_TITLES.values()))
    minutes = pd.DataFrame(speed["models"]).set_index("Model").iloc[:, -1]
    table.loc[f"{minutes.name}, on one core"] = minutes.rename(lambda name: name.strip("`"))
    write_table(README_PATH, "headlines", table.reset_index(names="Measure"))


def _iter_recognizer_tables(metrics_directory: Path) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield (table name, table) for the steps whose results are in `metrics_directory`."""
    if evaluation := load_results(metrics_directory / "evaluation.json"):
        table = pd.DataFrame(evaluation["weak_labels"]).T
        table = table.set_axis(["Precision", "Recall", "F1"], axis=1)
        for system, scores in (load_results(metrics_directory / "withheld.json") or {}).items():
            table[f"F1 on withheld families, {system}"] = pd.DataFrame(scores).loc["f"]
        yield "recognizer", table.rename(index=str.lower).reset_index(names="Affect")
        summary = pd.Series(summarize_recognizer_metrics(evaluation), name="`all`")
        yield "context", summary.rename_axis("Measure").reset_index()
    if comparison := load_results(metrics_directory / "comparison.json"):
        yield "comparison", pd.DataFrame(comparison["correlations"])
    if rules := load_results(metrics_directory / "rules.json"):
        yield "rules", pd.DataFrame(rules)


def summarize_recognizer_metrics(results: Mapping[str, Any]) -> dict[str, float]:
    """Return F1 and the metrics that put it in context, by title, from `evaluate`'s `results`."""
    probe_scores = results["new_words"]
    return {
        "F1 against the weak labels": results["weak_labels"]["micro"]["f"],
        "F1 of a look-up of each word's commonest label, without context": results["look_up"],
        "Share of the words that it tags that are unlabelled, and so unjudged": results["unjudged"],
        "Share of all words that are unlabelled": results["unlabelled_share"],
        "F1 against plain NRC matches": results["plain_nrc_matches"]["f"],
        "Emotion words that NRC lacks, given the right emotion": probe_scores["right_emotion"],
        "Rare neutral words that get a tag": probe_scores["neutral_tagged"],
    }


def write_accuracy_tables(
    agreement: pd.DataFrame, checks: pd.DataFrame, metrics_directory: Path
) -> None:
    """Write `agreement`, the behaviour `checks` and the saved results to both pages."""
    write_readme_table(metrics_directory)
    tables = {"agreement": build_agreement_table(agreement), "behaviour": checks}
    tables.update(_iter_recognizer_tables(metrics_directory))
    for name, table in tables.items():
        write_table(ACCURACY_PAGE_PATH, name, table)
