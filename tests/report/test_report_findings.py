"""Tests of the findings, trends and keywords in a report."""

import numpy as np
import pandas as pd
import pytest
from fixtures import NEGATIVE_TEXT, NEUTRAL_TEXT, POSITIVE_TEXT
from reporting import (
    MONTHLY_DATES,
    SlowToyModel,
    build_report_with_model,
    create_report_runner,
    extract_findings,
    extract_page_text,
    generate_article_table,
)

from spacy_affect import score

report = pytest.fixture(create_report_runner, name="report")


@pytest.fixture
def toy_report(tmp_path):
    """A function that returns (findings, page text, tables), using a model with fixed scores."""

    def build(rows, model=None, **options):
        result = build_report_with_model(model or SlowToyModel(), tmp_path, rows, **options)
        return extract_findings(result.page), extract_page_text(result.page), result.tables

    return build


def select_valence(table):
    return table[table["measure"] == "valence"]


def test_reports_group_difference_only_when_present(toy_report):
    findings, _, _ = toy_report(
        generate_article_table(
            ("Sun", MONTHLY_DATES[0], 15, 0.8), ("Fog", MONTHLY_DATES[0], 15, 0.2)
        )
    )
    assert "Tone is highest in Sun (+" in findings and "lowest in Fog (−" in findings
    findings, _, _ = toy_report(
        generate_article_table(
            *((name, month, 5, 0.5) for name in "ABC" for month in MONTHLY_DATES)
        )
    )
    assert "no clear difference in tone by outlet" in findings
    assert "no clear lasting change" in findings and "unusually" not in findings


def test_reports_lowest_of_many_groups(toy_report):
    batches = [(f"Paper {index}", MONTHLY_DATES[0], 11, 0.6) for index in range(24)]
    findings, _, tables = toy_report(
        generate_article_table(*batches, ("Gloom", MONTHLY_DATES[0], 8, 0))
    )
    assert "lower in Gloom" in findings
    assert select_valence(tables["extremes"]).set_index("which").loc["lowest", "outlet"] == "Gloom"


def generate_shifting_mix(rate_drop=0.0):
    """Return articles whose majority outlet changes from the positive Sun to the negative Fog.

    From the third month, each outlet's positive rate is lower by `rate_drop`.
    """
    sun_counts = dict(zip(MONTHLY_DATES, (20, 16, 6, 4), strict=True))
    batches = [
        (name, month, count, positive_rate - rate_drop * (month >= MONTHLY_DATES[2]))
        for month, sun_count in sun_counts.items()
        for name, count, positive_rate in (("Sun", sun_count, 0.9), ("Fog", 24 - sun_count, 0.4))
    ]
    return generate_article_table(*batches)


def test_change_in_outlet_mix_is_not_change_point(toy_report):
    findings, _, tables = toy_report(generate_shifting_mix(), period="month")
    assert "With the mix of outlets held fixed, tone shows no clear lasting change" in findings
    assert np.ptp(select_valence(tables["time"])["mean"]) < 0.1
    assert set(tables["groups_over_time"]["outlet"]) == {"Sun", "Fog"}


def test_reports_date_of_change_point(toy_report):
    findings, _, _ = toy_report(generate_shifting_mix(rate_drop=0.3), period="month")
    assert "held fixed, tone fell from" in findings and "around March 2026" in findings


def test_explains_when_trend_cannot_be_adjusted(toy_report):
    rows = generate_article_table(
        ("Sun", MONTHLY_DATES[0], 9, 0.9), ("Fog", MONTHLY_DATES[1], 9, 0.1)
    )
    findings, text, tables = toy_report(rows, period="month")
    assert "No overall trend can be given" in findings and "fell" not in findings
    assert "No overall trend is drawn" in text and "time" not in tables
    text = toy_report(rows.assign(desk=rows["outlet"], outlet="Echo"), by=("desk",))[1]
    assert "The mix of groups could not be held fixed" in text


def test_reports_small_outlier_period_with_keywords(toy_report):
    months = [f"2026-{month:02}-15" for month in range(1, 8)]
    rows = generate_article_table(
        *(("Echo", month, *((10, 0) if month == months[3] else (40, 0.7))) for month in months)
    )
    rows.loc[rows["date"] == months[3], "text"] += [
        f" Landslide {index} shut a road." for index in range(10)
    ]
    findings, _, tables = toy_report(rows, period="month")
    assert "unusually low in April 2026" in findings and "“landslide”" in findings
    assert "no clear lasting change" in findings
    assert list(select_valence(tables["time"])["n"]) == [40, 40, 40, 10, 40, 40, 40]


def test_group_keywords_have_example_sentences(toy_report):
    rows = generate_article_table(
        ("Sun", MONTHLY_DATES[0], 10, 1), ("Fog", MONTHLY_DATES[0], 10, 0)
    )
    rows["text"] += [f" Only {index} were happy." for index in range(20)]
    words = toy_report(rows)[2]["group_words"].set_index("word")
    assert "happy" not in words.index and "district" not in words.index
    row = words.loc["furious"]
    assert (row["outlet"], row["kind"], row["date"]) == ("Fog", "negative", MONTHLY_DATES[0])
    assert row["sentence"] in rows.set_index("url").loc[row["link"], "text"]
    assert "furious" in row["sentence"]


def test_distinguishes_mixed_from_neutral_articles(toy_report):
    texts = ["Bakers were happy. Miners were furious.", NEUTRAL_TEXT, "Nurses were happy."]
    _, _, tables = toy_report(pd.DataFrame({"text": texts}))
    assert list(tables["mixed"]["title"]) == texts[:1]


def test_reports_tone_toward_targets(toy_report):
    rows = generate_article_table(
        ("Sun", MONTHLY_DATES[0], 12, 0.9), ("Fog", MONTHLY_DATES[0], 12, 0.1)
    )
    about = {"Trades": ["Bakers", "Miners", "Weavers"], "Nobody": ["Okafor"]}
    findings, text, tables = toy_report(rows, about=about)
    assert "Tone toward Trades is highest in Sun" in findings
    assert "No article mentions Nobody" in text
    assert {"tone_Trades", "mentions_Trades"} <= set(tables["groups"]["measure"])


def test_limits_rescoring_with_slow_model(toy_report):
    rows = generate_article_table(("Echo", MONTHLY_DATES[0], 30, 0.5))
    rows["text"] += [f" “We {index} are happy,” they said." for index in range(30)]
    model = SlowToyModel()
    tables = toy_report(pd.concat([rows, rows.assign(outlet="Post")]), model)[2]
    corpus_word_count = tables["article_scores"].drop_duplicates("doc")["words"].sum()
    assert model.scored_word_count < 1.25 * corpus_word_count


def test_voice_valences_match_score(report):
    texts = [
        f'{POSITIVE_TEXT} "It is a horrible disaster," she said. "We are ruined. I hate it."',
        f"{NEGATIVE_TEXT}\n\n“I love it.\n\n“It is wonderful,” he said bitterly. Is it? “No.”",
        NEUTRAL_TEXT,
    ]
    output = report({"title": list("ABC"), "text": texts})
    actual = output.read_table("article_scores").sort_values("title")
    titled_texts = [f"{title}\n\n{text}" for title, text in zip("ABC", texts, strict=True)]
    for voice in ("narration", "quoted"):
        expected = score(titled_texts, voice=voice)["valence"]
        np.testing.assert_allclose(actual[f"valence_{voice}"], expected, atol=1e-4)
    assert "Narration and quotations" in output.text
    assert "Only quotations were read" in report({"text": texts}, "--voice", "quoted").text


def test_reports_elevated_emotion(report):
    texts = [f"All {index} families are terrified and afraid." for index in range(2, 9)]
    assert "Fear stands out" in report({"text": texts}).findings
