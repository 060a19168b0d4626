"""Identifies the articles and the score columns in a user's table of scores."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from spacy_affect.affects import IntArray, label_valences
from spacy_affect.errors import InputError
from spacy_affect.files import columns
from spacy_affect.files.cells import format_cell_value

_METADATA_KEYS = (columns.OUTLET_KEYS, columns.DATE_KEYS, columns.LINK_KEYS, columns.TITLE_KEYS)
_POSITION_COLUMNS = ("field", "sentence", "start", "target")
_SCORE_COLUMNS = ("valence", "tone", "contribution")


def resolve_score_columns(table: pd.DataFrame, reserved: Collection[str]) -> pd.DataFrame:
    """Return `table` with each prefixed column of `affect score` under its unprefixed name.

    The input column of that name is dropped, unless either name is in `reserved`. Raises
    InputError if a join has left an input column under the name `valence`.
    """
    for name, column in columns.find_prefixed_columns(map(str, table)).items():
        if name not in reserved and column not in reserved:
            table = table.drop(columns=name, errors="ignore").rename(columns={column: name})
    if {"valence", "valence_label"} <= set(table) and "valence" not in reserved:
        labels = table["valence_label"].to_numpy(object, na_value=None)
        consistent_names = [
            name
            for name, values in table.select_dtypes("number").items()
            if "valence" in str(name)
            and (label_valences(values.to_numpy(float, na_value=np.nan)) == labels).all()
        ]
        if consistent_names and "valence" not in consistent_names:
            raise InputError(
                "The column 'valence' is not from score(), whose valence is in "
                f"{consistent_names[0]!r}. Rename the input column before the join."
            )
    return table


def _encode_columns(table: pd.DataFrame, names: Sequence[str]) -> list[IntArray]:
    """Return integer codes for each of `names` that `table` has. Cells may be unhashable."""
    return [
        pd.factorize(column.map(format_cell_value) if column.dtype == object else column)[0]
        for column in (table[name] for name in names if name in table)
    ]


def combine_codes(codes: Sequence[IntArray]) -> IntArray:
    """Return one code for each distinct combination of `codes`, in lexicographic order."""
    keys = pd.DataFrame(dict(enumerate(codes)))
    return np.asarray(keys.groupby(list(keys)).ngroup())


def _find_conflicting_rows(keys: Sequence[IntArray], values: Sequence[IntArray]) -> IntArray:
    """Return the rows whose `values` differ from those of the first row with the same `keys`."""
    groups, variants = combine_codes(keys), combine_codes([*keys, *values])
    return np.flatnonzero(variants != variants[np.unique(groups, return_index=True)[1]][groups])


def assign_article_ids(table: pd.DataFrame) -> IntArray:
    """Return an article id for each row of `table`. A row without `doc` is a separate article.

    Rows that share `doc` but differ in outlet, date, link or title are different articles, unless
    they repeat the same scores, as the copies that `DataFrame.explode` makes do.
    """
    unique_ids = len(table) + np.arange(len(table))
    if "doc" not in table:
        return unique_ids
    doc_codes = pd.factorize(table["doc"], sort=True)[0]
    ids = np.where(doc_codes < 0, unique_ids, doc_codes)
    header = [name for name in table if isinstance(name, str)]
    names = [*columns.match_columns(header, keys)[:1] for keys in _METADATA_KEYS]
    # `affect score` writes a long cell only in the first row of its article.
    metadata = _encode_columns(table[names].groupby(ids).ffill(), names) if names else []
    if not metadata or not len(_find_conflicting_rows([ids], metadata)):
        return ids
    variants = combine_codes([ids, *metadata])
    row_codes = combine_codes([ids, *_encode_columns(table, _POSITION_COLUMNS + _SCORE_COLUMNS)])
    content_codes = pd.factorize(pd.Series(row_codes).groupby(variants).agg(frozenset))[0]
    return combine_codes([ids, content_codes[variants]])


def check_article_ids(table: pd.DataFrame, units: IntArray) -> None:
    """Raise InputError if rows of `table` with one id in `units` cannot come from one text.

    Such rows hold one position twice with different scores, or have sentence numbers that
    contradict their offsets, as after `pd.concat` of two results of `score()`.
    """
    if not {"doc", "sentence"} <= set(table):
        return
    scores = _encode_columns(table, ["end", "text", *_SCORE_COLUMNS])
    positions = [units, *_encode_columns(table, _POSITION_COLUMNS)]
    conflicts = [_find_conflicting_rows(positions, scores)]
    if "valence" in table:
        # Each mention in a sentence has that sentence's valence, in the voice that was scored.
        sentences = [units, *_encode_columns(table, ["sentence", "quoted"])]
        conflicts.append(_find_conflicting_rows(sentences, _encode_columns(table, ["valence"])))
    if "start" in table:
        text_ids = combine_codes([units, *_encode_columns(table, ["field"])])
        starts, numbers = (pd.to_numeric(table[name], "coerce") for name in ("start", "sentence"))
        order = np.lexsort((-numbers, starts, text_ids))
        is_reversed = (np.diff(text_ids[order]) == 0) & (np.diff(numbers.to_numpy()[order]) < 0)
        conflicts.append(order[1:][is_reversed])
    if len(rows := np.concatenate(conflicts)):
        raise InputError(
            f"Rows with doc={table['doc'].iloc[rows[0]]} come from different texts, as after "
            "joining two results of score(). Score the texts in one call, or make doc unique, as "
            "with second['doc'] += first['doc'].max() + 1."
        )
