"""Tests of date parsing: directly, through `compare()` and through the report."""

from datetime import UTC, datetime

import pandas as pd
import pytest
from fixtures import NEGATIVE_TEXT, POSITIVE_TEXT
from hypothesis import given
from hypothesis import strategies as st
from reporting import create_report_runner

from spacy_affect import InputError, compare
from spacy_affect.files.dates import parse_date_range, parse_dates

run_report = pytest.fixture(create_report_runner, name="run_report")


def normalize_dates(*texts):
    timestamps = parse_dates(texts, "a file")
    return [timestamp and f"{timestamp:%Y-%m-%d %H:%M}" for timestamp in timestamps]


@given(
    st.datetimes(datetime(1980, 1, 1), datetime(2026, 12, 31)),
    st.sampled_from(
        ["%Y%m%d%H", "%Y%m%d%H%M", "%Y%m%d%H%M%S", "%Y%m%d%H%M%S000", "%Y%m%dT%H%M%SZ"]
    ),
)
def test_compact_timestamps_round_trip(timestamp, date_format):
    (parsed,) = parse_dates([timestamp.strftime(date_format)], "a file")
    assert parsed.strftime(date_format) == timestamp.strftime(date_format)


@given(st.integers(315_532_800, 1_798_000_000), st.sampled_from([1, 10**3, 10**6, 10**9]))
def test_unix_times_round_trip(seconds, ticks_per_second):
    (parsed,) = parse_dates([str(seconds * ticks_per_second)], "a file")
    assert abs(parsed - datetime.fromtimestamp(seconds, UTC)).total_seconds() < 0.001


@given(st.lists(st.text("0123456789-/.: TZ+ESTmay,", max_size=24), max_size=3))
def test_any_text_yields_date_none_or_input_error(texts):
    try:
        timestamps = parse_dates(texts, "a file")
        assert all(timestamp is None or timestamp.tzinfo is UTC for timestamp in timestamps)
    except InputError as error:
        assert str(error).startswith("a file: ")


def test_infers_compact_date_or_unix_time_per_column():
    assert normalize_dates("202605041200", "202613041200") == ["2026-05-04 12:00", None]
    assert normalize_dates("197942400000", "198028800000") == [
        "1976-04-10 00:00",
        "1976-04-11 00:00",
    ]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["26-05-04", "26-05-31", "26-02-30x"], None),
        (["26-05-04", "25-12-18"], None),
        (["26/05/04", "26/05/18"], None),
        (["98-05-04", "01-05-04"], ["1998-05-04", "2001-05-04"]),
        (["15/05/24", "16/05/24"], ["2024-05-15", "2024-05-16"]),
        (["05/15/24", "05/06/24"], ["2024-05-15", "2024-05-06"]),
        (["4-5-24", "16-5-24"], ["2024-05-04", "2024-05-16"]),
    ],
)
def test_two_digit_years_require_unique_field_order(texts, expected):
    if expected is None:
        with pytest.raises(InputError, match="year could be first or last"):
            normalize_dates(*texts)
    else:
        assert [timestamp[:10] for timestamp in normalize_dates(*texts)] == expected


def test_option_sets_field_order(run_report):
    rows = {"text": [POSITIVE_TEXT, NEGATIVE_TEXT], "date": ["26-05-04", "26-05-18"]}
    run_report(rows, expected_error="--year-first")
    for option, expected in (("--year-first", "2026-05-18"), ("--day-first", "2018-05-26")):
        assert run_report(rows, option).read_table("article_scores")["date"].max() == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2026-05-01 02:00 JST", "2026-04-30 17:00"),
        ("2026-05-01 02:00 (msk)", "2026-04-30 23:00"),
        ("Fri May 01 02:00:00 AEST 2026", "2026-04-30 16:00"),
        ("May 31, 2026 10:00 PM ET", "2026-06-01 02:00"),
        ("January 5, 2026 10:00 p.m. PT", "2026-01-06 06:00"),
        ("2026-05-01 02:00 +0530 IST", "2026-04-30 20:30"),
        ("2026-05-01 02:00 +0800 (CST)", "2026-04-30 18:00"),
        ("Tues, 5 May 2026 02:00 GMT+1", "2026-05-05 01:00"),
        ("May 4-May 10, 2026", "2026-05-04 00:00"),
    ],
)
def test_parses_time_zones_and_alternative_spellings(text, expected):
    assert normalize_dates(text) == [expected]


@pytest.mark.parametrize("zone", ["IST", "AST", "XYZT"])
def test_rejects_ambiguous_time_zone(run_report, zone):
    dates = [f"2026-05-01 02:00 {zone}"]
    run_report({"text": [POSITIVE_TEXT], "date": dates}, expected_error="UTC offset")
    with pytest.raises(InputError, match=zone):
        compare(pd.DataFrame({"valence": [0.1], "date": dates}), date="date")


@pytest.mark.parametrize(
    ("text", "last_day"),
    [
        ("2026", "2026-12-31"),
        ("2026-Q2", "2026-06-30"),
        ("2026-W19", "2026-05-10"),
        ("February 2026", "2026-02-28"),
        ("202602", "2026-02-28"),
        ("1 May 2026", "2026-05-01"),
        ("20260501", "2026-05-01"),
    ],
)
def test_date_range_ends_at_last_second_of_period(text, last_day):
    assert f"{parse_date_range(text, '--to')[1]:%F %T}" == f"{last_day} 23:59:59"
