"""The estimates, error rates and argument validation of `compare()`."""

import numpy as np
import pandas as pd
import pytest
from fixtures import generate_articles
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from spacy_affect import InputError, compare, score

MONTHS = ["2026-01-15", "2026-02-15", "2026-03-15", "2026-04-15"]


def generate_sentence_scores(rng, sizes, scales=0.1):
    """Return eight sentences per article, with a random article effect and no outlet effect."""
    outlets = np.repeat(np.arange(len(sizes)), sizes)
    article_effects = rng.normal(0, np.broadcast_to(scales, len(sizes))[outlets])
    table = pd.DataFrame(
        {"doc": np.arange(len(outlets)), "outlet": outlets, "valence": article_effects}
    )
    table = table.loc[table.index.repeat(8)]
    return table.assign(valence=table["valence"] + rng.normal(0, 0.1, len(table)))


def generate_shifting_mix(rng, change=0.0):
    """Return articles whose mix shifts from a positive outlet to a negative one over `MONTHS`.

    The only true period effect is `change`, in the last month.
    """
    rows = [
        (month, outlet, mean + change * (month == MONTHS[-1]) + rng.normal(0, scale))
        for month, sun_count in zip(MONTHS, (36, 30, 10, 4), strict=True)
        for outlet, mean, scale, article_count in (
            ("Sun", 0.3, 0.05, sun_count),
            ("Fog", -0.3, 0.1, 40 - sun_count),
        )
        for _ in range(article_count)
    ]
    return pd.DataFrame(rows, columns=["date", "outlet", "valence"])


def test_two_groups_match_scipy():
    rng = np.random.default_rng(0)
    sample_a, sample_b = rng.normal(0.1, 0.2, 12), rng.normal(0, 0.1, 30)
    table = pd.DataFrame({"group": ["a"] * 12 + ["b"] * 30, "valence": [*sample_a, *sample_b]})
    result = compare(table, by="group")
    assert list(result)[:9] == "group period measure n mean low high difference p".split()
    row, welch = result.iloc[0], stats.ttest_ind(sample_a, sample_b, equal_var=False)
    assert list(result["n"]) == [12, 30]
    assert [row.low, row.high] == pytest.approx(
        stats.ttest_1samp(sample_a, 0).confidence_interval()
    )
    assert [row.difference_low, row.difference_high] == pytest.approx(welch.confidence_interval())
    assert list(result["p"]) == pytest.approx([welch.pvalue] * 2)


@pytest.mark.parametrize(
    ("sizes", "scales"), [([25] * 5, 0.1), ([15, 30, 80], [0.2, 0.1, 0.05]), ([3, 5, 40] * 6, 0.1)]
)
def test_coverage_and_false_positive_rate_under_null(sizes, scales):
    rng = np.random.default_rng(1)
    results = [
        compare(generate_sentence_scores(rng, sizes, scales), by="outlet") for _ in range(300)
    ]
    rows = pd.concat(results)
    assert list(results[0]["n"]) == sizes
    assert 0.93 < ((rows["low"] < 0) & (rows["high"] > 0)).mean() < 0.97
    assert ((rows["difference_low"] < 0) & (rows["difference_high"] > 0)).mean() > 0.93
    assert 0.01 < np.mean([(result["p"] < 0.05).any() for result in results]) < 0.08


def test_adjustment_removes_effect_of_outlet_mix():
    rng = np.random.default_rng(2)
    assert (compare(generate_shifting_mix(rng), date="date", period="month")["p"] < 0.01).all()
    results = [
        compare(generate_shifting_mix(rng), date="date", period="month", adjust="outlet")
        for _ in range(200)
    ]
    rows = pd.concat(results)
    assert rows.groupby("period")["mean"].mean().abs().max() < 0.005
    assert 0.93 < ((rows["low"] < 0) & (rows["high"] > 0)).mean() < 0.97
    assert 0.01 < np.mean([(result["p"] < 0.05).any() for result in results]) < 0.08


def test_adjusted_change_matches_hc2_regression():
    table = generate_shifting_mix(np.random.default_rng(3), change=0.2)
    result = compare(table, date="date", period="month", adjust="outlet")
    is_sun = (table["outlet"] == "Sun").astype(float)
    design = np.column_stack([pd.get_dummies(table["date"]), is_sun - is_sun.mean()])
    inverse = np.linalg.pinv(design)
    coefficients = inverse @ table["valence"]
    variances = (table["valence"] - design @ coefficients) ** 2 / (1 - np.diag(design @ inverse))
    margin_of_error = stats.t.ppf(0.975, 39) * np.sqrt(inverse**2 @ variances)
    assert list(result["mean"]) == pytest.approx(coefficients[:4])
    assert list(result["high"]) == pytest.approx((coefficients + margin_of_error)[:4])
    assert result["difference"].iloc[-1] == pytest.approx(0.2, abs=0.05)
    assert result["p"].iloc[-1] < 0.001


def test_periods_without_shared_outlet_get_nan():
    table = pd.DataFrame({
        "date": np.repeat(MONTHS[:3], 2), "outlet": list("aabbbb"), "valence": np.arange(6) / 10
    })  # fmt: skip
    result = compare(table, date="date", period="month", adjust="outlet")
    assert list(result["mean"].isna()) == [True, False, False]
    assert compare(table[:4], date="date", adjust="outlet")["mean"].isna().all()


def test_articles_in_both_groups_match_paired_test():
    rng = np.random.default_rng(4)
    first_tones, noise = rng.normal(0, 0.3, 30), rng.normal(0.02, 0.02, 30)
    second_tones = first_tones + noise
    table = pd.DataFrame({"doc": [*range(30)] * 2, "target": ["a"] * 30 + ["b"] * 30})
    table["tone"] = [*first_tones, *second_tones]
    row = compare(table, by="target").iloc[1]
    paired = stats.ttest_rel(second_tones, first_tones).confidence_interval()
    assert [row.difference_low, row.difference_high] == pytest.approx(paired, rel=0.05)


def test_all_levels_give_same_estimates():
    texts = generate_articles(6)
    expected = compare(score(texts)).set_index("measure")
    for level, measures in (("sentence", expected.index), ("word", ["valence"])):
        result = compare(score(texts, level=level)).set_index("measure")
        pd.testing.assert_frame_equal(result.loc[measures], expected.loc[measures], atol=1e-4)
    assert {"valence", "fear", "fear_per_1000"} <= set(expected.index)


def test_merges_label_spellings_and_expands_lists():
    labels = ["Le Café", "Le Café", "le cafe\u0301.", "ＢＢＣ", '["BBC", "Le Café"]', ["BBC"], None]
    result = compare(pd.DataFrame({"group": labels, "valence": 0.1, "id": 7}), by="group")
    assert result[["group", "n"]].to_numpy().tolist() == [["(none)", 1], ["BBC", 3], ["Le Café", 4]]
    assert list(result["p"].dropna()) == pytest.approx([1, 1])


@given(st.integers(0, 1000), st.sampled_from([None, "desk"]))
def test_result_is_independent_of_row_order(seed, adjust):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({
        "outlet": rng.choice(["a", "A", "b", "c"], 20), "desk": rng.choice(list("xyz"), 20),
        "date": rng.choice(MONTHS[:2], 20), "valence": rng.uniform(-1, 1, 20),
    })  # fmt: skip
    results = [
        compare(rows, "outlet", "date", "month", adjust)
        for rows in (table, table.sample(frac=1, random_state=seed))
    ]
    pd.testing.assert_frame_equal(*results)
    assert results[0]["n"].sum() == 20


def test_groups_by_multiple_columns_and_period():
    table = pd.DataFrame({
        "a": [1, 1, 2], "n": "x", "valence": 0.0, "day": ["4 March 2026", "2026-03-08", "soon"]
    })  # fmt: skip
    with pytest.warns(UserWarning, match="1 rows have no date"):
        result = compare(table, by=["a", "n"], date="day", period="week")
    assert result[["a", "by_n", "period", "n"]].to_numpy().tolist() == [
        [1, "x", pd.Timestamp("2026-03-02"), 2]
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"by": "desk"}, "no column 'desk'"),
        ({"period": "month"}, "needs a column of dates"),
        ({"date": "year", "period": "decade"}, "period must be"),
        ({"date": "day"}, "either way round"),
        ({"by": "valence"}, "no column of scores"),
    ],
)
def test_invalid_arguments_raise_input_error(arguments, message):
    with pytest.raises(InputError, match=message):
        compare(pd.DataFrame({"valence": [0.1], "year": 2026, "day": "01/02/2026"}), **arguments)
