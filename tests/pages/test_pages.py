"""Tests of the shared page components: formatting, charts, tables and scripts."""

import re
from xml.etree import ElementTree

import browser
import numpy as np
import pandas as pd
import pytest
from browser import INJECTION_MARKUP
from hypothesis import given
from hypothesis import strategies as st

from spacy_affect.affects import AFFECTS
from spacy_affect.pages import charts, formatting, rendering
from spacy_affect.pages.formatting import parse_http_url, shorten_labels
from spacy_affect.pages.series import Series, plot_lines, plot_scatter

LONG_PREFIX = "The Independent Evening Chronicle and Advertiser of the"
NAMES = [
    "Bugle",
    f"{LONG_PREFIX} North",
    f"{LONG_PREFIX} South",
    "<b>bold</b> &lt; %{x}",
    INJECTION_MARKUP,
    "=1+1",
]
MEANS = np.array([0.31, 0.12, -0.0001, -0.08, -0.2, np.nan])
SAMPLE_TEMPLATE = """{% extends "pages/base.html" %}
{% from "pages/parts.html" import chart, choice, key, link, score, table %}
{% block content %}
<div class="figures"><div><b>{{ score(-0.3) }}</b>valence</div>
<div><b>{{ score(0.3) }}</b>tone</div></div>
{{ key() }}{{ link("bad", "javascript:alert(1)") }}
{% for name, figure in figures.items() %}{{ chart(figure, name, name) }}{% endfor %}
{{ table(groups, "groups", open=true, formats={"mean": "signed"}, links={"name": "url"},
         anchors={"mean": "anchor"}) }}
{% call(option) choice("Measure", ["joy", "fear"]) %}
{{ chart(figures.bars, option, option) }}{{ table(wide_table, option) }}{% endcall %}
{% endblock %}"""


def build_sample_charts():
    rng = np.random.default_rng(0)
    months = pd.to_datetime(["2025-01", "2025-02", "2025-03", "2025-09", "2026-01", "2026-02"])
    trends = [
        Series(name, months, values, values - 0.05, values + 0.05)
        for name, values in zip(NAMES[:4], rng.normal(0, 0.1, (4, 6)), strict=True)
    ]
    clusters = [Series(f"label {n}", *rng.normal(n % 5, 1, (2, 20))) for n in range(28)]
    edges, matrix, identity = np.linspace(-1, 1, 9), rng.normal(0, 1, (6, 10)), np.eye(6, dtype=int)
    long_title = "contribution to the group's mean valence"
    return {
        "means": charts.plot_means(
            NAMES,
            MEANS,
            MEANS - 0.05,
            MEANS + 0.05,
            axis_title="valence",
            counts=range(998, 1004),
            reference_value=0.03,
            anchors=["fear"] * 6,
        ),
        "bars": charts.plot_bars(NAMES, MEANS, axis_title=long_title),
        "histogram": charts.plot_histogram(edges, range(8), x_title="valence", y_title="texts"),
        "heat-map": charts.plot_heat_map(NAMES, AFFECTS, matrix, is_diverging=True),
        "confusion": charts.plot_heat_map(NAMES, NAMES, identity, y_title="true", x_title="got"),
        "lines": plot_lines(trends, y_title="valence", period="month"),
        "scatter": plot_scatter(clusters),
        "single-bar": charts.plot_bars(["one"], [0.5], axis_title="valence"),
        "empty": charts.plot_bars([], [], axis_title="valence"),
    }


@pytest.fixture(scope="module")
def sample_path(tmp_path_factory):
    urls = ["https://example.org/a", "javascript:alert(1)", "//example.org", None, "#a", ""]
    groups = pd.DataFrame({"name": NAMES, "mean": MEANS, "url": urls, "anchor": "fear"})
    wide_table = pd.DataFrame(np.ones((3, 20)), columns=[f"measure_{n}" for n in range(20)])
    template = rendering._get_environment().from_string(SAMPLE_TEMPLATE)
    path = tmp_path_factory.mktemp("pages") / "page.html"
    figures = build_sample_charts()
    html = template.render(
        title=INJECTION_MARKUP, figures=figures, groups=groups, wide_table=wide_table
    )
    path.write_text(html, "utf-8")
    return path


@given(st.floats(-2, 2) | st.floats(-0.001, 0.001), st.integers(0, 4))
def test_formatted_numbers_round_trip_and_zero_has_no_sign(value, digits):
    for text in (formatting.format_number(value, digits), formatting.format_signed(value, digits)):
        assert float(text.replace("−", "-")) == round(value, digits)
        assert not re.fullmatch(r"[-−+][0.]+", text)


def test_missing_numbers_format_as_dash():
    for formatter in (
        formatting.format_number,
        formatting.format_signed,
        formatting.format_percent,
        formatting.format_p_value,
    ):
        assert formatter(None) == formatter(float("nan")) == "–"


@given(
    st.lists(st.text("ab (2)", max_size=4).map(lambda infix: f"{LONG_PREFIX}{infix}{LONG_PREFIX}"))
)
def test_shortened_labels_stay_distinct(labels):
    shortened = shorten_labels(labels)
    assert len(set(shortened)) == len(set(labels))
    assert all(len(label) <= 50 for label in shortened)


def test_shortened_labels_keep_first_difference():
    assert [label[-6:] for label in shorten_labels(NAMES)[:3]] == ["Bugle", "…North", "…South"]


def test_parse_http_url_rejects_other_values():
    assert parse_http_url(" HTTPS://example.org/a?b=1 ") == "HTTPS://example.org/a?b=1"
    for value in ("javascript:a//http://b", "data:,", "file:///a", "http://", "a.org", None, 1.0):
        assert parse_http_url(value) is None


def test_dict_key_takes_precedence_over_method():
    assert rendering._get_environment().from_string("{{ a.clear }}").render(a={"clear": 1}) == "1"


def test_lines_have_gap_at_missing_period():
    days = pd.to_datetime(["2026-01-01", "2026-02-01", "2026-04-01"], utc=True)
    line = plot_lines([Series("all", days, [1, 2, 3])], y_title="", period="month")["data"][-1]
    assert line["y"] == [1, 2, None, 3]


def test_page_renders_on_phones_in_both_themes_and_in_print(sample_path, page):
    browser.open_page(page, sample_path)
    browser.check_page_rendering(page)
    assert "empty: there is nothing to draw" in page.inner_text("main")
    assert page.locator("#chart-scatter .legendtext").count() == 28
    assert page.locator(".legend .scrollbar[height]:not([height='0'])").count() == 0


def test_text_is_escaped_in_page_and_downloads(sample_path, page):
    browser.open_page(page, sample_path)
    browser.check_markup_escaped(page)
    assert page.inner_text("h1") == INJECTION_MARKUP
    assert page.locator("a[href^='http']").all_inner_texts() == ["Bugle"]
    assert NAMES[3] in page.locator("#chart-bars .ytick").all_text_contents()
    svg = ElementTree.fromstring(browser.download_chart_svg(page, "bars"))
    assert NAMES[3] in svg.itertext()
    table = browser.download_table(page, "groups")
    assert list(table) == ["name", "mean", "url"]
    assert list(table["name"]) == [*NAMES[:-1], "'=1+1"]


def test_tables_sort_and_anchors_reveal_hidden_panels(sample_path, page):
    browser.open_page(page, sample_path)
    means = page.locator("#groups td:nth-child(2)")
    page.click("#groups th:nth-child(2)")
    page.click("#groups th:nth-child(2)")
    assert means.all_inner_texts() == ["−0.20", "−0.08", "0.00", "+0.12", "+0.31", "–"]
    assert not page.is_visible("#fear")
    means.first.locator("a").click()
    page.wait_for_selector("#chart-fear .main-svg")
    assert page.is_visible("#fear") and not page.is_visible("#chart-joy")
    page.select_option(".choice select", "joy")
    page.locator("#chart-means .point").first.click(force=True)
    page.wait_for_selector("#fear")
