"""Run the methods of four published studies, and our default, on the studies' splits.

Writes the results to `output` as JSON, and to the table in docs/classifiers.md.
"""

from pathlib import Path

import pandas as pd

from spacy_affect.classify.progress import show_progress_bar
from spacy_affect.jobs.runner import limit_blas_threads
from workflow.evaluation.doc_tables import write_table
from workflow.evaluation.published_classifiers import PUBLISHED_STUDIES, reproduce_study
from workflow.evaluation.results import save_results
from workflow.step import run_step


def main(output: Path) -> None:
    results = []
    for study in PUBLISHED_STUDIES:
        with limit_blas_threads(), show_progress_bar(study.dataset_name) as progress:
            results += reproduce_study(study, progress)
    save_results(results, output)
    write_table(Path("docs/classifiers.md"), "classifiers", pd.DataFrame(results))


if __name__ == "__main__":
    run_step(main)
