"""Tests of how `affect report` converts rows to articles, groups and periods."""

import numpy as np
import pandas as pd
import pytest
from fixtures import FRENCH_TEXT, NEGATIVE_TEXT, NEUTRAL_TEXT, POSITIVE_TEXT
from hypothesis import given
from hypothesis import strategies as st
from reporting import (
    MONTHLY_DATES,
    create_report_runner,
    generate_article_table,
    generate_article_text,
)

from spacy_affect import compare, score
from spacy_affect.files.dates import parse_dates

BOILERPLATE = "Sorry, this awful player is broken and unsupported."

report = pytest.fixture(create_report_runner, name="report")


def read_group_sizes(output, *columns):
    return output.read_table("groups", "valence").set_index(list(columns))["n"].to_dict()


def test_group_table_matches_compare(report):
    rows = generate_article_table(
        ("Gazette", MONTHLY_DATES[0], 6, 0.8), ("Bugle", MONTHLY_DATES[0], 4, 0.2)
    )
    expected = compare(rows.join(score(rows["text"])), by="outlet").set_index(["outlet", "measure"])
    actual = report(rows).read_table("groups")
    assert list(actual) == [
        "outlet",
        *expected.reset_index("measure").columns[[1, 0]],
        *expected.columns[1:],
    ]
    actual = actual.set_index(["outlet", "measure"]).drop(columns="period")
    assert {"valence", "fear", "fear_per_1000"} <= set(actual.index.levels[1])
    np.testing.assert_allclose(actual, expected.loc[actual.index, actual.columns], 1e-5, 1e-4)


def test_output_is_independent_of_row_order(report, tmp_path):
    rows = generate_article_table(
        *((name, month, 3, 0.5) for name in ("Echo", "echo", "Post") for month in MONTHLY_DATES)
    )
    duplicates = rows[:6].assign(
        outlet="Post", text=rows["text"].str.upper(), date=MONTHLY_DATES[2]
    )
    rows = pd.concat([rows, duplicates, rows[:3].assign(date=MONTHLY_DATES[3])])
    results = []
    for ordered_rows in (rows, rows[::-1]):
        findings = report(ordered_rows).findings
        results.append(
            [findings, {path.name: path.read_bytes() for path in tmp_path.glob("tables/*.csv")}]
        )
    assert results[0] == results[1]
    assert len(results[0][1]) == 15


def test_duplicates_count_once_per_group(report):
    texts = [
        POSITIVE_TEXT,
        NEGATIVE_TEXT,
        POSITIVE_TEXT,
        NEGATIVE_TEXT,
        f"<p>{POSITIVE_TEXT.upper().replace(chr(39), '’')}</p>",
        POSITIVE_TEXT,
        NEUTRAL_TEXT,
    ]
    output = report({"source": ["Wire"] * 2 + ["Echo"] * 3 + ["Post"] * 2, "text": texts})
    assert read_group_sizes(output, "source") == {"Echo": 2, "Post": 2, "Wire": 2}
    assert "2 articles are in several groups" in output.text


def test_punctuation_distinguishes_duplicates(report):
    output = report({"source": "Echo", "text": ["Lunch :)", "Lunch :(", "Rents +5%", "Rents -5%"]})
    assert read_group_sizes(output, "source") == {"Echo": 4}


def test_reports_duplicate_blank_non_english_and_snippet_counts(report):
    texts = [POSITIVE_TEXT, POSITIVE_TEXT, FRENCH_TEXT, "", f"{NEGATIVE_TEXT} So… [+900 chars]"]
    output = report({"id": range(5), "text": texts})
    for fragment in (
        "1 duplicate was",
        "1 blank and 1 not in English",
        "1 of the 2 articles are snip",
    ):
        assert fragment in output.text and fragment in output.console_output


def test_warns_about_unscored_group(report):
    output = report(
        {"source": ["Echo", "Post", "Le Soir"], "text": [POSITIVE_TEXT, NEGATIVE_TEXT, FRENCH_TEXT]}
    )
    assert "could not be scored in Le Soir (1 of 1). --no-language-check" in output.text
    assert list(output.read_table("unscored").iloc[0, :2]) == ["Le Soir", "not_english"]


def test_warns_when_snippet_fractions_differ(report):
    rows = generate_article_table(
        ("Echo", MONTHLY_DATES[0], 6, 0.5), ("Post", MONTHLY_DATES[0], 6, 0.5)
    )
    assert "groups differ" not in report(rows.assign(snippet=[True, False] * 6)).text
    output = report(rows.assign(snippet=rows["outlet"] == "Post"))
    assert "share of snippets, from 0% in Echo to 100% in Post" in output.text


def test_excludes_and_lists_boilerplate(report):
    clean = generate_article_table(
        ("Echo", MONTHLY_DATES[0], 12, 0.9), ("Post", MONTHLY_DATES[0], 12, 0.9)
    )
    rows = clean.copy()
    rows.loc[:5, "text"] += f" {BOILERPLATE}"
    rows.loc[6:11, "text"] = "This dreadful video is unsupported on your device " + rows["text"]
    expected, output = report(clean).read_table("groups", "valence"), report(rows)
    np.testing.assert_allclose(
        output.read_table("groups", "valence")["mean"], expected["mean"], atol=1e-3
    )
    assert output.read_table("boilerplate").to_numpy().tolist() == [
        [6, "Echo", BOILERPLATE],
        [6, "Echo", "This dreadful video is unsupported on your device"],
    ]
    assert BOILERPLATE in output.text
    with_boilerplate = report(rows, "--keep-boilerplate").read_table("groups", "valence")
    assert with_boilerplate["mean"].iloc[0] < expected["mean"].iloc[0] - 0.02


def test_shared_quotations_and_wire_stories_are_not_boilerplate(report):
    rows = generate_article_table(
        *((name, MONTHLY_DATES[0], 12, 0.5) for name in ("Echo", "Post", "Mail"))
    )
    rows.loc[[*range(11), 12], "text"] += ' The mayor, who opened the lock last May, said "never".'
    rows.loc[rows.index % 2 == 0, "text"] += " The flood has left forty families homeless."
    wire_story = generate_article_text(np.random.default_rng(9))
    updates = [
        {"outlet": name, "text": f"Update {index}.\n\n{wire_story}"}
        for index, name in enumerate(["Mail"] * 6 + ["Post"])
    ]
    assert report(pd.concat([rows, pd.DataFrame(updates)])).read_table("boilerplate").empty


@pytest.mark.parametrize("text_column", ["text", "content"])
def test_joins_rows_with_same_doc(report, run_cli, tmp_path, text_column):
    rows = generate_article_table(
        ("Echo", MONTHLY_DATES[0], 3, 0.8), ("Post", MONTHLY_DATES[0], 4, 0.2)
    ).assign(title=NEGATIVE_TEXT)
    expected = report(rows.rename(columns={"text": text_column})).read_table("groups", "valence")
    run_cli("score", tmp_path / "in.csv", "--level", "sentence", "-o", tmp_path / "sentences.csv")
    output = report(pd.read_csv(tmp_path / "sentences.csv").sample(frac=1, random_state=0))
    pd.testing.assert_frame_equal(output.read_table("groups", "valence"), expected, atol=1e-4)
    assert "7 articles" in output.text


def test_groups_by_normalized_labels_lists_and_multiple_columns(report):
    rows = generate_article_table(("x", MONTHLY_DATES[0], 6, 0.5)).assign(
        outlet=["Le Café", "Le Café", "le cafe\u0301.", "ＢＢＣ", "BBC", "BBC"],
        query=['["oil", "gas"]', "oil", "gas", '["gas", "oil"]', "oil", "oil"],
    )
    assert read_group_sizes(report(rows, "--by", "query"), "query") == {"gas": 3, "oil": 5}
    assert read_group_sizes(report(rows, "--by", "outlet", "--by", "Query"), "outlet", "query") == {
        ("BBC", "gas"): 1, ("BBC", "oil"): 3, ("Le Café", "gas"): 2, ("Le Café", "oil"): 2
    }  # fmt: skip
    assert read_group_sizes(report(rows.drop(columns="outlet")), "site") == {"news.example": 6}


def test_topic_and_where_filter_rows(report):
    texts = ["Floods hit the town.", "The storm passed.", "A floodlit match.", "A quiet day."]
    rows = {"source": "Echo", "desk": ["News", "news", "Sport", "Arts"], "text": texts}
    assert read_group_sizes(report(rows, "--topic", "flood*"), "source") == {"Echo": 2}
    assert read_group_sizes(report(rows, "--topic", "flood,storm"), "source") == {"Echo": 1}
    output = report(rows, "--where", "desk=NEWS", "--where", "desk=Arts")
    assert read_group_sizes(output, "source") == {"Echo": 3} and "which left out 1" in output.text
    report(rows, "--topic", "drought", expected_error="No article mentions drought")
    report(rows, "--where", "desk=Money", expected_error="No row has desk=Money")
    report(rows, "--where", "desk", expected_error="COLUMN=VALUE")


@pytest.mark.parametrize(
    ("value", "expected_count"),
    [
        ("https://echo.example/1", 1),
        ("https://echo.example/?p=3", 1),
        ("echo.example/4", 1),
        ("https://echo.example/", 4),
        ("www.echo.example", 4),
    ],
)
def test_where_url_selects_page_or_site(report, value, expected_count):
    urls = [f"https://echo.example/{path}" for path in ("1", "2", "?p=3")]
    urls += ["echo.example/4", "https://post.example/1"]
    rows = {"source": "Echo", "url": urls, "text": [f"Story {word}." for word in "abcde"]}
    output = report(rows, "--where", f"url={value}")
    assert read_group_sizes(output, "source") == {"Echo": expected_count}


def test_warns_about_missing_outlet_and_date_columns(report):
    rows = {
        "Paper": ["Echo", "Post"],
        "Day": MONTHLY_DATES[:2],
        "text": [POSITIVE_TEXT, NEGATIVE_TEXT],
    }
    output = report(rows)
    for fragment in ("Name one with --by", "Name one with --date", "Paper and Day"):
        assert fragment in output.text and fragment in output.console_output
    output = report({"date": ["soon"], "text": [POSITIVE_TEXT]})
    assert "no readable dates, such as “soon”" in output.text


def test_mixed_date_formats_form_one_series(report):
    dates = "2026-03-04|4 March 2026 Wednesday|Wed, 04 Mar 2026 10:00:00 GMT|2026/3/25|25/03/2026"
    dates = [*dates.split("|"), "04.03.2026", "soon", "2016-03-04"]
    output = report(generate_article_table(*(("Echo", date, 1, 0.5) for date in dates)))
    trend = output.read_table("time", "valence")
    assert trend[["period", "n"]].to_numpy().tolist() == [["2026-03-04", 4], ["2026-03-25", 2]]
    assert "1 article has no usable date (such as “soon”)" in output.text
    assert "1 article is dated far from the rest (“2016-03-04”)" in output.text


def test_ambiguous_dates_require_order_option(report):
    rows = {"text": [POSITIVE_TEXT, NEGATIVE_TEXT], "date": ["01/02/2026", "01/03/2026"]}
    report(rows, expected_error="--day-first or --month-first")
    for option, expected in (("--month-first", "2026-01-03"), ("--day-first", "2026-03-01")):
        assert report(rows, option).read_table("time")["period"].max() == expected


@given(
    st.dates(pd.Timestamp("1990-01-01").date(), pd.Timestamp("2050-01-01").date()),
    st.sampled_from(
        "%Y-%m-%d|%Y/%m/%d|%d/%m/%Y|%d.%m.%Y|%d %b %Y|%B %d, %Y|%Y%m%d|%Y-%m-%dT08:00Z".split("|")
    ),
)
def test_formatted_dates_round_trip(date, date_format):
    assert parse_dates([date.strftime(date_format)], "a file", "day")[0].date() == date


@pytest.mark.parametrize(
    ("raw_date", "expected"),
    [
        ("Wed Mar 04 2026 00:30:00 GMT+0100 (Central European Time)", "2026-03-03 23:30"),
        ("2026\u201103\u201104", "2026-03-04"),
        ("20260304.0", "2026-03-04"),
        ("20260304123000", "2026-03-04 12:30"),
        ("1772582400000000000", "2026-03-04"),
        ("202603", "2026-03-01"),
        ("Q2 2026", "2026-04-01"),
        ("2026-W10", "2026-03-02"),
        ("03/03/68", "1968-03-03"),
    ],
)
def test_parses_machine_generated_date_formats(raw_date, expected):
    assert parse_dates([raw_date], "a file", None) == [pd.Timestamp(expected, tz="UTC")]


def test_rejects_invalid_input_and_preserves_input_file(report, run_cli, tmp_path):
    report({"text": [POSITIVE_TEXT]}, "--by", "desk", expected_error="no column 'desk'")
    report({"text": [POSITIVE_TEXT]}, "--period", "month", expected_error="--date")
    rows = {"text": [POSITIVE_TEXT], "when": ["soon"]}
    report(rows, "--date", "when", expected_error="holds no dates")
    report({"text": [FRENCH_TEXT]}, expected_error="no English text")
    report({"id": [1], "text": [""]}, expected_error="no English text")
    source = (tmp_path / "in.csv").rename(tmp_path / "groups.csv")
    output_options = ["-o", tmp_path / "r.html", "--tables", tmp_path]
    run_cli("report", source, *output_options, expected_error="groups.csv")
    assert list(pd.read_csv(source)) == ["id", "text"]
