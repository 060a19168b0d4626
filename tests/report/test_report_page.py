"""Browser tests of the report page."""

import json

import pytest
from browser import (
    INJECTION_MARKUP,
    check_markup_escaped,
    check_page_rendering,
    download_table,
    open_page,
    wait_for_charts,
)
from fixtures import INJECTION_TEXT
from reporting import (
    MONTHLY_DATES,
    SlowToyModel,
    build_report_with_model,
    create_report_runner,
    generate_article_table,
)

OUTLET_NAME = "The Northern Counties Weekly Agricultural and Commercial Advertiser, {} edition"

report = pytest.fixture(create_report_runner, name="report")


@pytest.fixture(scope="module")
def rows():
    dates = ["2024-06-15", *MONTHLY_DATES[:3]]
    positive_rates = {
        OUTLET_NAME.format("morning"): 0.9,
        OUTLET_NAME.format("evening"): 0.5,
        "Fog": 0.1,
    }
    table = generate_article_table(
        *((name, date, 4, rate) for name, rate in positive_rates.items() for date in dates)
    )
    return table.assign(
        text=table["text"] + [f" “We {index} are happy,” said Okafor." for index in table.index]
    )


@pytest.fixture(scope="module")
def report_path(rows, tmp_path_factory):
    directory = tmp_path_factory.mktemp("report")
    result = build_report_with_model(
        SlowToyModel(), directory, rows, about="Okafor", period="month"
    )
    (directory / "report.html").write_text(result.page, encoding="utf-8")
    return directory / "report.html"


def read_chart_data(page, name):
    return json.loads(page.text_content(f"#chart-{name} script"))


def test_renders_on_mobile_in_dark_mode_and_in_print(report_path, page):
    open_page(page, report_path)
    check_page_rendering(page)
    assert len(set(page.locator("#chart-groups-0 .ytick").all_text_contents())) == 3
    assert read_chart_data(page, "time-0")["data"][-1]["x"][:3] == [
        "2024-06-01",
        None,
        "2026-01-01",
    ]
    assert page.locator("#chart-target-1 svg").count() > 0
    page.select_option("select >> nth=0", "fear")
    wait_for_charts(page)
    assert "Fear by outlet" in page.inner_text("main")


def test_evidence_dialog_survives_reload_and_history_navigation(report_path, rows, page):
    open_page(page, report_path)
    page.click("#tone-by-group tr:has-text('Fog') a")
    card = page.locator("dialog[open] article").first
    article = rows.set_index("url").loc[card.locator("a").get_attribute("href")]
    card_text = card.inner_text()
    assert article["outlet"] == "Fog" and article["date"] in card_text and "in.csv, " in card_text
    assert card.locator(".quote span").last.inner_text() in article["text"]
    assert str(report_path.parent) not in page.content()
    page.reload()
    assert card.inner_text() == card_text
    page.go_back()
    page.wait_for_selector("dialog", state="hidden")
    page.go_forward()
    page.click("dialog button")
    page.wait_for_url(lambda url: "#" not in url)


def test_every_valence_anchor_has_sentences(report_path, page):
    open_page(page, report_path)
    empty_anchors = page.evaluate(
        """[...new Set([...document.querySelectorAll("a[href^='#see-0']")].map(a => a.hash))]
        .filter(hash => {
          history.replaceState(null, "", hash);
          showEvidence();
          return !document.querySelector("dialog[open] article");
        })"""
    )
    assert empty_anchors == [] and page.locator("a[href^='#see-0']").count() > 10


def test_escapes_markup_and_formulas(report, page):
    rows = generate_article_table(
        *(
            (name, month, 3, 0.1)
            for name in (INJECTION_MARKUP, "=1+1")
            for month in MONTHLY_DATES[:2]
        )
    )
    rows = rows.assign(title=f"{INJECTION_TEXT} 1 < 2", url="javascript:alert(1)")
    rows["text"] += [
        f" Awful &lt;img src=x onerror=alert({index})&gt; {INJECTION_MARKUP}"
        for index in rows.index
    ]
    rows = rows.rename(columns={"outlet": INJECTION_MARKUP})
    options = ["--by", INJECTION_MARKUP, "--title", INJECTION_TEXT, "--about", "<b>Awful"]
    open_page(page, report(rows, *options).path)
    assert "<script>alert(1)" in page.inner_text("h1")
    assert "'=1+1" in list(download_table(page, "groups").iloc[:, 0])
    page.click("#findings a")
    page.wait_for_selector("dialog[open] article")
    check_markup_escaped(page)
