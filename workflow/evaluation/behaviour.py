"""Behavioural test cases: sentences with a known expected result.

A case has `text`, `kind` (a category for reporting) and `check`, which is one of:

- `affect`: `word` is tagged with the affect `expect`.
- `untagged`: `word` has no tag.
- `sign`: the valence label is `expect`, or is not X if `expect` is "not_X".
- `same`, `greater`: the valence is about equal to, or greater than, that of the text `other`.
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd
from spacy.language import Language

DEVELOPMENT_CASES_PATH = Path(__file__).with_name("cases.jsonl")
_SAME_TOLERANCE = 0.05
_GREATER_MARGIN = 0.02


def read_cases(path: Path = DEVELOPMENT_CASES_PATH) -> list[dict[str, str]]:
    """Return the cases in the JSON Lines file `path`."""
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line]


def is_case_satisfied(nlp: Language, case: Mapping[str, str]) -> bool:
    """Return True if the pipeline `nlp` passes the check of `case`."""
    doc, check = nlp(case["text"]), case["check"]
    if check in ("affect", "untagged"):
        labels = {span.label_.lower() for span in doc.spans["affect"] if span.text == case["word"]}
        return case["expect"] in labels if check == "affect" else not labels
    if check == "sign":
        label, expected = doc._.affect.valence_label, case["expect"]
        if expected.startswith("not_"):
            return label != expected.removeprefix("not_")
        return label == expected
    difference = doc._.affect.valence - nlp(case["other"])._.affect.valence
    if check == "same":
        return bool(abs(difference) <= _SAME_TOLERANCE)
    return bool(difference > _GREATER_MARGIN)


def compute_pass_rates(nlp: Language, cases: Sequence[Mapping[str, str]]) -> dict[str, float]:
    """Return the fraction of `cases` that `nlp` passes: of "all", of "tags", and of each `kind`."""
    table = pd.DataFrame(cases).assign(passed=[is_case_satisfied(nlp, case) for case in cases])
    return {
        "all": float(table["passed"].mean()),
        "tags": float(table["passed"][table["check"].isin(["affect", "untagged"])].mean()),
        **table.groupby("kind")["passed"].mean().to_dict(),
    }
