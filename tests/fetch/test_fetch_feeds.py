"""Tests of `affect fetch --feed`: deduplication, failures, dates and Retry-After."""

import pytest
from loopback import (
    LoopbackServer,
    build_link_feed,
    build_oversized_gzip_response,
    build_redirect_response,
    build_rss_feed,
    build_rss_item,
    build_slow_response,
    read_stored_articles,
)

NOON = "Wed, 01 Jul 2026 12:00:00"


@pytest.fixture
def site():
    with LoopbackServer() as site:
        yield site


@pytest.fixture
def fetch(run_cli, site, tmp_path):
    """Serve every response as a feed, fetch them all, and return the stored articles."""

    def run_fetch(*responses, options=(), expected_error=None):
        site.routes |= {f"/{number}.rss": response for number, response in enumerate(responses)}
        feeds = [f"--feed={site.url}/{number}.rss" for number in range(len(responses))]
        output_path = tmp_path / "a.jsonl"
        run_cli("fetch", *feeds, *options, "-o", output_path, expected_error=expected_error)
        return read_stored_articles(output_path)

    return run_fetch


@pytest.mark.parametrize(
    "build_fields",
    [
        lambda n: {"guid": n, "link": "/", "title": f"Story {n}"},
        lambda n: {"guid": n, "link": "/", "title": "Restored"},
        lambda n: {"link": "/", "title": f"Story {n}", "pubDate": NOON},
        lambda n: {"link": f"/{n}", "title": "Briefing", "pubDate": f"{n + 1} Jul 2026 12:00 GMT"},
        lambda n: {"link": f"/{n}", "title": "Briefing", "description": "News", "pubDate": NOON},
        lambda n: {"guid": "tag:same", "link": f"/{n}", "title": f"Story {n}"},
        lambda n: {"description": f"Note {n}"},
    ],
)
def test_stores_each_distinct_item_once(fetch, build_fields):
    items = [build_rss_item(**build_fields(number)) for number in range(4)]
    assert len(fetch(build_rss_feed(*items[:3], items[0]))) == 3
    assert len(fetch(build_rss_feed(*items[::-1]))) == 4


def test_guids_distinguish_items_across_fetches(fetch):
    same_link = [build_rss_item(guid=index, link="/", title=f"Story {index}") for index in range(3)]
    assert len(fetch(*map(build_rss_feed, same_link))) == 3
    same_guid = [
        build_rss_item(guid=9, link=f"/{index}", title=f"Post {index}") for index in (0, 1)
    ]
    assert len(fetch(*map(build_rss_feed, same_guid))) == 5


@pytest.mark.parametrize(
    "edit",
    [{"title": "Pier reopens"}, {"link": "/pier-2"}, {"guid": "tag:2"}, {"description": "Mended"}],
)
def test_edited_item_is_not_duplicated(fetch, edit):
    fields = {"guid": "tag:1", "link": "/pier", "title": "Pier shuts", "pubDate": NOON}
    original, edited = build_rss_item(**fields), build_rss_item(**fields | edit)
    assert len(fetch(build_rss_feed(original), build_rss_feed(edited))) == 1


def test_resolves_relative_links_without_credentials(fetch, site):
    with LoopbackServer() as other_site:
        other_site.routes["/feed"] = build_link_feed("/posts/1")
        secret_url = other_site.url.replace("//", "//me:secret@") + "/feed?token=secret"
        articles = fetch(build_link_feed("/posts/1"), options=["--feed", secret_url])
    links = [article["url"] for article in articles]
    assert links == [site.url + "/posts/1", other_site.url + "/posts/1"]
    assert other_site.requests[0][2]["Authorization"]


@pytest.mark.parametrize(
    ("response", "message"),
    [
        ((404, {}, ""), "404"),
        ("<html></html>", "not an RSS"),
        (build_slow_response(), "timed out"),
        (build_slow_response(b"HTTP/1.0 200 OK\r\nX-Slow: "), "timed out"),
        (build_slow_response(b"HTTP/1.0 302 Found\r\nLocation: /1.rss\r\n\r\n"), "timed out"),
        (build_redirect_response("/0.rss"), "too many redirects"),
        (build_redirect_response("file:///feed.rss"), "not an http"),
    ],
)
def test_failed_feed_does_not_stop_other_feeds(fetch, response, message):
    options = ["--timeout=1"]
    assert len(fetch(response, build_link_feed("/1"), options=options, expected_error=message)) == 1


@pytest.mark.parametrize(
    "response",
    [build_oversized_gzip_response(), build_oversized_gzip_response(302, Location="/1.rss")],
)
def test_enforces_feed_size_limit(fetch, response):
    assert len(fetch(response, build_link_feed("/1"), expected_error="50 MB")) == 1


@pytest.mark.parametrize("name", ["media:description", "itunes:summary"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_media_caption_is_not_stored_as_content(fetch, name, encoding):
    caption, summary = {name: "A caption"}, {"description": "The summary"}
    items = (
        build_rss_item(link="/1", **caption | summary),
        build_rss_item(link="/2", **summary | caption),
        build_rss_item(link="/3", **caption),
    )
    declaration = f'<?xml version="1.0" encoding="{encoding}"?>'
    articles = fetch((declaration + build_rss_feed(*items)).encode(encoding))
    assert [article["description"] for article in articles] == ["The summary"] * 2 + ["A caption"]
    assert all(article["snippet"] and article["content"] is None for article in articles)


def test_truncated_content_is_snippet(fetch):
    texts = ["All is well.", "All is […]", "<![CDATA[<p>All <a href='/'>Read more</a></p>]]>"]
    articles = fetch(
        build_rss_feed(*(build_rss_item(**{"content:encoded": text}) for text in texts))
    )
    assert [article["snippet"] for article in articles] == [False, True, True]


def test_converts_time_zones_to_utc(fetch):
    expected_times = {
        "CEST": "10:00:00Z",
        "BST": "11:00:00Z",
        "AEST": "02:00:00Z",
        "ACST": "02:30:00Z",
        "EDT": "16:00:00Z",
        "GMT": "12:00:00Z",
        "+0530": "06:30:00Z",
        "IST": "12:00:00",
    }
    articles = fetch(
        build_rss_feed(
            *(build_rss_item(title=zone, pubDate=f"{NOON} {zone}") for zone in expected_times)
        )
    )
    assert {article["title"]: article["publishedAt"] for article in articles} == {
        zone: f"2026-07-01T{time}" for zone, time in expected_times.items()
    }


@pytest.mark.parametrize("status", [429, 503])
def test_waits_for_short_retry_after_and_persists_long_one(fetch, site, status):
    responses = [(status, {"Retry-After": "1"}, ""), build_link_feed("/1")]
    assert len(fetch(lambda _: responses.pop(0))) == 1
    assert site.requests[1][1] - site.requests[0][1] >= 1
    for _ in range(2):
        fetch(
            (status, {"Retry-After": "3600"}, ""), expected_error="asks to wait). Try again after"
        )
    assert len(site.requests) == 3


def test_status_503_suggests_retry(fetch):
    fetch(build_link_feed("/1"), (503, {}, ""), expected_error="returned HTTP 503. Try again later")


def test_parses_textual_dates_despite_trailing_markup(fetch):
    dates = ["January 4, 2027", "4 Jan 2027 10:00 PM ET", "13/01/2027", "05/01/2027", "soon"]
    feed = build_rss_feed(
        *(build_rss_item(title=f"Story {index}", pubDate=date) for index, date in enumerate(dates))
    )
    assert [
        article["publishedAt"] for article in fetch(feed + "<script>a < b && c()</script>")
    ] == [
        "2027-01-04T00:00:00Z",
        "2027-01-05T03:00:00Z",
        "2027-01-13T00:00:00Z",
        "2027-01-05T00:00:00Z",
        None,
    ]


def test_preserves_ambiguous_date_string(fetch):
    articles = fetch(build_rss_feed(build_rss_item(title="Story", pubDate="05/01/2027")))
    assert articles[0]["publishedAt"] == "05/01/2027"
