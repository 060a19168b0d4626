"""Weak labelling: label each word from the lexicon, then remove the labels that a rule matches."""

from collections.abc import Mapping

import pandas as pd

from workflow.labelling.candidates import find_candidates
from workflow.labelling.lexicon import Lexicon
from workflow.labelling.rules import (
    CONTEXT_RULES,
    LabellingRule,
    UsageStatistics,
    build_usage_rules,
)


def _apply_rules(candidates: pd.DataFrame, rules: Mapping[str, LabellingRule]) -> pd.DataFrame:
    """Return a boolean table with one row per candidate and one column per rule."""
    return pd.DataFrame({name: rule(candidates) for name, rule in rules.items()}, candidates.index)


class WeakLabeller:
    """A `lexicon` and labelling rules, whose usage statistics come from `corpus`.

    `corpus` is a table of passages with `text`, and optionally a teacher's `shares`.
    """

    def __init__(self, lexicon: Lexicon, corpus: pd.DataFrame) -> None:
        self.lexicon = lexicon
        candidates = find_candidates(corpus, lexicon)
        usage = UsageStatistics(candidates[~_apply_rules(candidates, CONTEXT_RULES).any(axis=1)])
        self.rules = CONTEXT_RULES | build_usage_rules(usage)

    def label_passages(self, passages: pd.DataFrame) -> pd.DataFrame:
        """Return `passage`, `token` and `mask` of each tagged or unlabelled word in `passages`."""
        candidates = find_candidates(passages, self.lexicon)
        is_removed = _apply_rules(candidates, self.rules).any(axis=1)
        return candidates.loc[~is_removed, ["passage", "token", "mask"]]

    def compute_rule_coverage(self, passages: pd.DataFrame) -> pd.DataFrame:
        """Return the fraction of the lexicon's tags in `passages` that each rule removes.

        The columns are `Rule`, `Clears` and `Clears alone`: removed by this rule and by no other.
        """
        candidates = find_candidates(passages, self.lexicon)
        matches = _apply_rules(candidates[candidates["mask"] > 0], self.rules)
        unique_matches = matches.mul(matches.sum(axis=1) == 1, axis=0)
        coverage = pd.DataFrame({"Clears": matches.mean(), "Clears alone": unique_matches.mean()})
        return coverage.reset_index(names="Rule")
