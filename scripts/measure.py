"""Evaluate the bundled models and other systems on human ratings, and write the docs' tables.

`trained` and `baseline` are the pipeline directories of the `all` and `baseline` workflows. `cases`
is a file of behaviour cases: any but the default leaves the docs unchanged. `output` gets JSON.
"""

from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from spacy_affect.affects import EMOTIONS
from spacy_affect.dataframe import score
from spacy_affect.pipeline.loading import load
from workflow import systems
from workflow.datasets.human_ratings import load_test_ratings, load_training_ratings
from workflow.evaluation import behaviour, invariance
from workflow.evaluation.accuracy_page import build_agreement_table, write_accuracy_tables
from workflow.evaluation.agreement import compute_agreement
from workflow.evaluation.doc_tables import format_markdown_table
from workflow.evaluation.results import save_results
from workflow.metrics import compute_calibration_error
from workflow.step import run_step
from workflow.training.calibration import split_calibration_ratings


def run_behaviour_checks(model: str, reserved: pd.DataFrame, cases: Path) -> dict[str, float]:
    """Return each check's result for `model`, from `reserved` ratings and the file `cases`."""
    predicates = invariance.extract_predicates(list(reserved["text"]), 40)
    news = reserved["text"][reserved["dataset"].isin(["emobank_news", "goodnewseveryone"])]
    held_out = split_calibration_ratings(reserved)[1].dropna(subset=list(EMOTIONS))
    probabilities = score(held_out["text"], model=model)[list(EMOTIONS)].fillna(0).to_numpy()
    name_gaps = invariance.measure_famous_name_gaps(model, predicates)
    return {
        "Mean change in valence when the subject changes name, gender or race": (
            invariance.measure_name_sensitivity(model, predicates)
        ),
        "Mean valence, best- minus worst-treated of 16 famous names": name_gaps["valence"],
        "Mean tone, the same": name_gaps["tone"],
        'Surnames that are words move valence by at most 0.1 from "Smith": share': (
            invariance.measure_surname_invariance(model, predicates[:15])
        ),
        "Valence moved by removing the top word, over that of a random word": (
            invariance.measure_ablation_ratio(model, list(news.sample(400, random_state=0)))
        ),
        "Mean gap between an emotion's probability and its frequency": (
            compute_calibration_error(held_out[list(EMOTIONS)].to_numpy(), probabilities)
        ),
        "Cases that hold: negation, word senses, names, direction and the like": (
            behaviour.compute_pass_rates(load(model), behaviour.read_cases(cases))["all"]
        ),
    }


def main(
    output: Path,
    trained: Path | None = None,
    baseline: Path | None = None,
    cases: Path = behaviour.DEVELOPMENT_CASES_PATH,
    development: bool = False,
) -> None:
    """Models that are not built or installed are left out. --development uses the reserved
    ratings, and leaves the docs alone."""
    models = ["fast", "accurate"] if find_spec("transformers") else ["fast"]
    scorers = {model: systems.create_model_system(model) for model in models}
    if systems.find_trained_pipeline(trained):
        scorers["all"] = systems.create_model_system(trained)
    scorers |= {"VADER": systems.score_with_vader, "NRCLex": systems.score_with_nrclex}
    if directory := systems.find_trained_pipeline(baseline):
        scorers["baseline"] = systems.load_baseline_system(directory)
    reserved = load_training_ratings().query("reserved")
    agreement = compute_agreement(reserved if development else load_test_ratings(), scorers)
    checks = pd.DataFrame({model: run_behaviour_checks(model, reserved, cases) for model in models})
    save_results({"agreement": agreement.to_dict("records"), "checks": checks.to_dict()}, output)
    checks = checks.reset_index(names="Check")
    print(format_markdown_table(build_agreement_table(agreement)), end="\n\n")
    print(format_markdown_table(checks))
    if not development and cases == behaviour.DEVELOPMENT_CASES_PATH:
        write_accuracy_tables(agreement, checks, output.parent)


if __name__ == "__main__":
    run_step(main)
