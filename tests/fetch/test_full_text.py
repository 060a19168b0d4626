"""Tests of `affect fetch --full-text` and `--links`: extraction, crawling and address policy."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
from email.utils import formatdate
from itertools import pairwise

import pytest
from fixtures import build_newsapi_article, build_newsapi_response
from loopback import (
    ARTICLE_BODY,
    ARTICLE_PARAGRAPHS,
    ARTICLE_SUMMARY,
    LoopbackServer,
    build_article_page,
    build_link_feed,
    build_oversized_gzip_response,
    build_redirect_response,
    build_rss_feed,
    build_rss_item,
    build_slow_response,
    read_stored_articles,
)
from saved_files import read_input_file

from spacy_affect.fetch import crawler
from spacy_affect.fetch.address_policy import is_public

PAYWALLED = {"isAccessibleForFree": False}
PARTLY_PAYWALLED = PAYWALLED | {"hasPart": PAYWALLED | {"cssSelector": ".rest"}}


def build_json_ld(data):
    article = {"@context": "https://schema.org", "@type": "NewsArticle"} | data
    return f'<script type="application/ld+json">{json.dumps(article)}</script>'


@pytest.fixture(autouse=True)
def dns_records(monkeypatch):
    """Mock DNS with a dict from host to addresses, or to a function that returns them.

    A connection to any address but 127.0.0.1 is blocked and fails the test.
    """
    records, blocked_addresses = {"127.0.0.1": ["127.0.0.1"]}, []
    original_connect = socket.socket.connect

    def resolve_host(host, port, *_, **__):
        if host not in records:
            raise socket.gaierror
        addresses = records[host]() if callable(records[host]) else records[host]
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", (ip, port or 0)) for ip in addresses]

    def connect_to_loopback(self, socket_address):
        if socket_address[0] != "127.0.0.1":
            blocked_addresses.append(socket_address)
            raise ConnectionRefusedError
        original_connect(self, socket_address)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_host)
    monkeypatch.setattr(socket.socket, "connect", connect_to_loopback)
    monkeypatch.setattr(crawler, "REQUEST_INTERVAL_SECONDS", 0)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    yield records
    assert blocked_addresses == []


@pytest.fixture
def site():
    with LoopbackServer() as site:
        yield site


@pytest.fixture
def path(tmp_path):
    return tmp_path / "articles.jsonl"


@pytest.fixture
def fetch_pages(run_cli, site, path):
    """Fetch the full text of a feed of `links`, and return each article's `full_text_error`.

    The function's `stderr` attribute holds the standard error of its last call.
    """

    def run_fetch(*links, options=()):
        site.routes["/feed"] = build_link_feed(*links)
        result = run_cli("fetch", "--feed", f"{site.url}/feed", "--full-text", *options, "-o", path)
        run_fetch.stderr = result.stderr
        articles = read_stored_articles(path)
        for article in articles:
            assert article["description"] == ARTICLE_SUMMARY
            assert article["snippet"] is bool(article["full_text_error"])
        return [article["full_text_error"] for article in articles]

    return run_fetch


def test_completes_stored_snippets_and_does_not_refetch_them(run_cli, site, path):
    site.routes = {
        "/feed": build_link_feed("/1", "/2"),
        "/1": build_redirect_response("/one"),
        "/one": build_article_page(),
    }
    run_cli("fetch", "--feed", site.url + "/feed", "-o", path)
    notes = run_cli("fetch", "--full-text", "-o", path).stderr
    assert "of 1 article." in notes and "1 HTTP 404" in notes
    actual = [(article["content"], article["snippet"]) for article in read_stored_articles(path)]
    assert actual == [(ARTICLE_BODY, False), (None, True)]
    site.routes["/2"], site.requests = build_article_page(), []
    run_cli("fetch", "--feed", site.url + "/feed", "--full-text", "-o", path)
    assert site.requested_paths == ["/feed", "/robots.txt", "/2"]
    articles = read_stored_articles(path)
    actual = [(article["title"], article["full_text_error"]) for article in articles]
    assert actual == [("Story 0", None), ("Story 1", None)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("links.txt", "\ufeff# Mine\r\n{0}/1\r\n\r\n {0}/2 \r\nftp://127.0.0.1/3\r\n{0}/1"),
        ("links.csv", "{0}/1\n{0}/2\nnone\n"),
        ("links.csv", "Stance,URL\nfor,{0}/1\nagainst,{0}/2\nfor,\n"),
    ],
)
def test_fetches_articles_from_link_file(run_cli, site, path, name, text):
    site.routes = {"/1": build_article_page(), "/2": build_article_page()}
    (link_file := path.with_name(name)).write_bytes(text.format(site.url).encode())
    notes = run_cli("fetch", "--links", link_file, "-o", path).stderr
    assert "Left out 1 " in notes and "Added 2 new" in notes and "0 are snippets" in notes
    first, _ = read_stored_articles(path)
    assert [first[name] for name in ("title", "source", "publishedAt", "content")] == [
        "Boats stay in",
        "Ellery Gazette",
        "2020-03-04T00:00:00Z",
        ARTICLE_BODY,
    ]
    assert first.get("Stance") == ("for" if "Stance" in text else None)
    run_cli("fetch", "--links", link_file, "-o", path)
    assert len(read_stored_articles(path)) == 2 and len(site.requested_paths) == 3


def test_reports_missing_file_links_or_extra(run_cli, path, monkeypatch):
    run_cli("fetch", "--full-text", "-o", path, expected_error="does not exist")
    (link_file := path.with_name("links.txt")).write_text("my notes")
    run_cli("fetch", link_file, "--full-text", "-o", path, expected_error="--links")
    run_cli("fetch", "--links", link_file, "-o", path, expected_error="no http")
    (table := path.with_name("links.csv")).write_text("http://127.0.0.1/1,A\nhttp://127.0.0.1/2,B")
    run_cli("fetch", "--links", table, "-o", path, expected_error="column named url")
    for name in ("crawler", "full_text"):
        monkeypatch.delitem(sys.modules, f"spacy_affect.fetch.{name}")
    monkeypatch.delattr("spacy_affect.fetch.crawler")
    monkeypatch.setitem(sys.modules, "protego", None)
    run_cli("fetch", "--links", link_file, "-o", path, expected_error="[fulltext]")


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        ((403, {}, build_article_page()), "HTTP 403"),
        ((200, {"Content-Type": "application/pdf"}, "%PDF"), "not a web page"),
        ("<html><body></body></html>", "no article in the page"),
        (
            build_article_page(["We and our partners use cookies to show you adverts."] * 20),
            "consent wall",
        ),
        (
            build_article_page([ARTICLE_PARAGRAPHS[0], "Subscribe now to continue reading."]),
            "paywall or login",
        ),
        (
            build_article_page(
                ARTICLE_PARAGRAPHS[:3], trailing_html="<aside>Log in to read on</aside>"
            ),
            "paywall or login",
        ),
        (build_article_page(head_html=build_json_ld(PAYWALLED)), "paywall or login"),
        (
            build_article_page([], head_html=build_json_ld({"articleBody": ARTICLE_BODY})),
            "no article in the page",
        ),
        (
            build_article_page(["Please enable JavaScript to see what this site can offer."]),
            "browser check",
        ),
        (build_redirect_response("/account/login?next=1"), "paywall or login"),
        (build_redirect_response("/"), "redirected to the front page"),
        (build_redirect_response("/1"), "too many redirects"),
        (build_redirect_response("file:///notes.txt"), "not an http or https link"),
        (build_oversized_gzip_response(), "over the limit of 10 MB"),
        ("<br>" * 150_001, "over the limit of 150,000 tags"),
        (build_slow_response(), "timed out"),
        ((200, {"Content-Length": "99999"}, build_article_page()), "broken reply"),
    ],
    ids=lambda value: value if isinstance(value, str) and "<" not in value else "",
)
def test_failed_page_keeps_snippet_and_records_reason(fetch_pages, site, path, response, reason):
    site.routes = {"/1": response, "/2": build_article_page()}
    assert fetch_pages("/1", "/2", options=["--timeout=1"]) == [reason, None]
    assert read_stored_articles(path)[0]["content"] is None
    assert f"1 {reason}" in fetch_pages.stderr


def test_accepts_article_that_contains_notice(fetch_pages, site):
    quote = "“We use cookies to follow you,” the notice said."
    site.routes = {
        "/1": build_article_page([ARTICLE_PARAGRAPHS[0], quote]),
        "/2": build_article_page([*ARTICLE_PARAGRAPHS, "Already a subscriber?"]),
    }
    assert fetch_pages("/1", "/2") == [None, None]


def test_extracts_only_free_part_of_paywalled_page(fetch_pages, site, path):
    paywalled_html = f'<div class="body rest"><p>{ARTICLE_PARAGRAPHS[-1]}</p></div>'
    site.routes["/1"] = build_article_page(
        ARTICLE_PARAGRAPHS[:3],
        head_html=build_json_ld(PARTLY_PAYWALLED),
        trailing_html=paywalled_html,
    )
    assert fetch_pages("/1") == ["paywall or login"]
    assert read_stored_articles(path)[0]["content"] == "\n\n".join(ARTICLE_PARAGRAPHS[:3])


def test_keeps_snippet_for_shorter_page_and_shared_or_missing_link(run_cli, site, path):
    long_item = build_rss_item(link="/1", **{"content:encoded": ARTICLE_BODY + "…"})
    shared_link_items = [build_rss_item(link=f"/live#{n}", title=f"Update {n}") for n in range(2)]
    site.routes = {
        "/feed": build_rss_feed(long_item, *shared_link_items, build_rss_item(title="Note")),
        "/1": build_article_page(ARTICLE_PARAGRAPHS[:4]),
    }
    run_cli("fetch", "--feed", site.url + "/feed", "--full-text", "-o", path)
    assert [article["full_text_error"] for article in read_stored_articles(path)] == [
        "shorter than the snippet",
        *["link shared by several articles"] * 2,
        "no link",
    ]
    assert read_stored_articles(path)[0]["content"] == ARTICLE_BODY + "…"


@pytest.mark.parametrize(
    ("headers", "head"),
    [({"Content-Type": "text/html; charset=windows-1252"}, ""), ({}, "<meta charset=iso-8859-1>")],
)
def test_decodes_page_with_declared_encoding(fetch_pages, site, path, headers, head):
    last_paragraph = "The café’s naïve owners aren’t happy about £5."
    html = build_article_page([*ARTICLE_PARAGRAPHS, last_paragraph], head)
    site.routes["/1"] = 200, headers, html.encode("cp1252")
    assert fetch_pages("/1") == [None]
    assert read_stored_articles(path)[0]["content"].endswith(last_paragraph)


def test_obeys_robots_txt_including_after_redirects(fetch_pages, site):
    rules = "User-agent: *\nDisallow:\n\nUser-agent: spacy-affect\nDisallow: /*/paid\n"
    with LoopbackServer() as disallowing_site, LoopbackServer() as failing_site:
        disallowing_site.routes["/robots.txt"] = "User-agent: *\nDisallow: /"
        failing_site.routes["/robots.txt"] = 500, {}, ""
        site.routes = {
            "/robots.txt": rules,
            "/1": build_article_page(),
            "/2": build_redirect_response(disallowing_site.url + "/2"),
        }
        assert fetch_pages("/1", "/a/paid", "/2", failing_site.url + "/3") == [
            None,
            *["disallowed by robots.txt"] * 2,
            "robots.txt answered 500",
        ]
    assert disallowing_site.requested_paths == failing_site.requested_paths == ["/robots.txt"]
    assert "/a/paid" not in site.requested_paths
    assert all(headers["User-Agent"].startswith("spacy-affect/") for *_, headers in site.requests)


@pytest.mark.parametrize(
    ("interval", "robots"), [(0.2, ""), (0, "User-agent: *\nCrawl-delay: 0.2")]
)
def test_enforces_request_interval_per_site(fetch_pages, site, monkeypatch, interval, robots):
    monkeypatch.setattr(crawler, "REQUEST_INTERVAL_SECONDS", interval)
    site.routes = {"/robots.txt": robots, "/1": build_article_page(), "/2": build_article_page()}
    assert fetch_pages("/1", "/2") == [None, None]
    timestamps = [timestamp for _, timestamp, _ in site.requests[1:]]
    assert all(later - earlier >= 0.2 for earlier, later in pairwise(timestamps))


def test_fetches_sites_concurrently(fetch_pages, site):
    barrier = threading.Barrier(2, timeout=10)

    def wait_for_both_requests(handler):
        barrier.wait()
        return build_article_page()

    with LoopbackServer() as other_site:
        site.routes["/1"] = other_site.routes["/1"] = wait_for_both_requests
        assert fetch_pages("/1", other_site.url + "/1") == [None, None]


def test_waits_for_short_retry_after(fetch_pages, site):
    responses = [(429, {"Retry-After": "1"}, ""), build_article_page()]
    site.routes["/1"] = lambda _: responses.pop(0)
    assert fetch_pages("/1") == [None]
    assert site.requests[-1][1] - site.requests[-2][1] >= 1


@pytest.mark.parametrize("retry_after", ["3600", formatdate(4e9, usegmt=True)])
def test_long_retry_after_persists_across_runs(fetch_pages, site, retry_after):
    site.routes["/1"] = 503, {"Retry-After": retry_after}, ""
    for _ in range(2):
        assert fetch_pages("/1", "/2") == ["site asks to wait"] * 2
    assert site.requested_paths == ["/feed", "/robots.txt", "/1", "/feed"]


def test_skips_failing_site_and_prioritizes_untried_pages_in_next_run(fetch_pages, site):
    with LoopbackServer() as stopped_site:
        pass
    site.routes = {f"/{n}": lambda handler: None for n in range(3)} | {"/3": build_article_page()}
    links = "/0", "/1", "/2", "/3", stopped_site.url + "/1"
    assert fetch_pages(*links) == [*["broken reply"] * 3, "site not answering", "no connection"]
    assert fetch_pages(*links)[3] is None


@pytest.mark.parametrize("address", ["127.0.0.1", "10.1.2.3", "169.254.1.1", "::ffff:10.1.2.3"])
def test_blocks_link_to_private_address(fetch_pages, site, dns_records, address):
    dns_records["inside.test"] = [address]
    private_url = f"http://inside.test:{site.server_port}/secret"
    site.routes = {"/1": build_redirect_response(private_url), "/secret": build_article_page()}
    assert fetch_pages(private_url, "/1") == ["private address"] * 2
    assert "/secret" not in site.requested_paths and "--allow-host" in fetch_pages.stderr


def test_blocks_feed_and_robots_txt_redirects_to_private_address(
    run_cli, fetch_pages, site, dns_records, path
):
    dns_records["inside.test"] = ["127.0.0.1"]
    redirect = build_redirect_response(f"http://inside.test:{site.server_port}/secret")
    site.routes = {"/robots.txt": redirect, "/moved": redirect}
    assert fetch_pages("/1") == ["private address"]
    run_cli("fetch", "--feed", site.url + "/moved", "-o", path, expected_error="private address")
    assert "/secret" not in site.requested_paths


def test_blocks_dns_rebinding(fetch_pages, site, dns_records):
    dns_answers = [["127.0.0.1"]] * 2
    dns_records["mine.test"] = lambda: dns_answers.pop() if dns_answers else ["10.1.2.3"]
    link = f"http://mine.test:{site.server_port}/1"
    assert fetch_pages(link, options=["--allow-host=mine.test"]) == ["private address"]
    assert site.requested_paths == ["/feed", "/robots.txt"]


def test_link_file_does_not_trust_other_private_hosts(run_cli, site, dns_records, path):
    dns_records["inside.test"], site.routes["/1"] = ["127.0.0.1"], build_article_page()
    (link_file := path.with_name("links.txt")).write_text(
        f"http://inside.test:{site.server_port}/1"
    )
    assert "private address" in run_cli("fetch", "--links", link_file, "-o", path).stderr
    run_cli("fetch", "--full-text", "--allow-host", "Inside.test", "-o", path)
    assert read_stored_articles(path)[0]["content"] == ARTICLE_BODY


def test_does_not_request_private_address_through_proxy(
    fetch_pages, site, dns_records, monkeypatch
):
    dns_records |= {"inside.test": ["10.1.2.3"], "outside.test": ["100.1.2.3"]}
    with LoopbackServer() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        proxy.routes["http://outside.test/1"] = build_article_page()
        reasons = fetch_pages("http://inside.test/1", "http://outside.test/1")
    assert reasons == ["private address", None]
    assert all("outside" in url for url in proxy.requested_paths)


@pytest.mark.parametrize(
    "address",
    "0.0.0.0 127.9.9.9 100.64.0.1 172.16.0.1 192.168.0.1 224.0.0.1 :: ::1 fe80::1%1 fd00::1 "
    "fec0::1 ff02::1 ::10.0.0.1 64:ff9b::10.0.0.1 2002:a00:1::".split(),
)
def test_is_public_rejects_non_public_address(address):
    assert not is_public(address) and is_public("100.1.2.3") and is_public("64:ff9b::100.1.2.3")


def test_page_requests_send_no_credentials(run_cli, site, path, monkeypatch):
    (netrc := path.with_name("netrc")).write_text("default login me password secret")
    monkeypatch.setenv("NETRC", str(netrc))
    monkeypatch.setenv("NEWSAPI_KEY", "secret-key-0123456789")
    monkeypatch.setenv("NEWSAPI_URL", site.url)
    response = build_newsapi_response([build_newsapi_article(1, url=site.url + "/1")])
    site.routes = {"/everything": json.dumps(response), "/1": build_article_page()}
    run_cli("fetch", "tolls", "--full-text", "-o", path)
    assert read_stored_articles(path)[0]["content"] == ARTICLE_BODY
    has_credentials = [bool(headers["Authorization"]) for *_, headers in site.requests]
    assert has_credentials == [True, False, False]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such signals")
@pytest.mark.parametrize("signal_name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_resumes_after_signal(run_cli, site, path, signal_name):
    def signal_after_first_save(handler):
        while ARTICLE_BODY[:30] not in path.read_text():
            threading.Event().wait(0.02)
        process.send_signal(getattr(signal, signal_name))
        build_slow_response()(handler)

    site.routes = {
        "/feed": build_link_feed("/1", "/2"),
        "/1": build_article_page(),
        "/2": signal_after_first_save,
    }
    program = (
        "from spacy_affect.fetch import crawler; crawler.REQUEST_INTERVAL_SECONDS = 0; "
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
        "from spacy_affect.__main__ import run; run()"
    )
    arguments = ["fetch", "--feed", site.url + "/feed", "--full-text", "-o", path]
    with subprocess.Popen([sys.executable, "-c", program, *arguments]) as process:
        assert process.wait(60) != 0
    assert [article["snippet"] for article in read_stored_articles(path)] == [False, True]
    site.routes["/2"], site.requests = build_article_page(), []
    run_cli("fetch", "--full-text", "-o", path)
    assert site.requested_paths == ["/robots.txt", "/2"]
    assert [article["content"] for article in read_stored_articles(path)] == [ARTICLE_BODY] * 2


@pytest.mark.parametrize("column", ["comment", "text", "content", "summary", "snippet"])
def test_link_table_column_is_stored_but_not_scored(run_cli, site, path, column):
    note = "Check this dreadful one before quoting it"
    site.routes = {"/1": build_article_page()}
    rows = [f"Link,Headline,{column}", *(f"{site.url}/{n},Boats,{note}" for n in (1, 2))]
    (link_file := path.with_name("links.csv")).write_text("\n".join(rows))
    for _ in range(2):
        run_cli("fetch", "--links", link_file, "-o", path)
    name = f"input_{column}" if column in ("content", "snippet") else column
    for article in read_stored_articles(path):
        assert article[name] == note
        assert (article["Link"], article["Headline"]) == (article["url"], "Boats")
        assert list(article.values()).count(note) == 1
    assert read_input_file(path)[1] == [f"Boats\n\n{ARTICLE_BODY}", "Boats"]


def test_merges_link_table_columns_into_stored_articles(run_cli, fetch_pages, site, path):
    site.routes = {"/1": build_article_page()}
    fetch_pages("/1")
    for stance in ("for", "against", "for"):
        (link_file := path.with_name("links.csv")).write_text(
            f"url,title,stance\n{site.url}/1,Mine,{stance}"
        )
        run_cli("fetch", "--links", link_file, "-o", path)
    (article,) = read_stored_articles(path)
    fields = ("title", "input_title", "stance", "input_stance", "content")
    assert [article[name] for name in fields] == ["Story 0", "Mine", "for", "against", ARTICLE_BODY]


def test_skips_site_after_repeated_503(fetch_pages, site):
    site.routes = {f"/{n}": (503, {}, "") for n in range(5)}
    assert fetch_pages(*list(site.routes)) == ["HTTP 503"] * 3 + ["site not answering"] * 2


def test_cookie_lasts_for_one_redirect_chain(fetch_pages, site):
    def require_cookie(handler):
        if handler.headers["Cookie"] == "seen=1":
            return build_article_page()
        return build_redirect_response("/bounce")

    site.routes = {
        "/1": require_cookie,
        "/bounce": (302, {"Location": "/1", "Set-Cookie": "seen=1; Path=/"}, ""),
        "/2": build_article_page(),
    }
    assert fetch_pages("/1", "/2") == [None, None]
    assert site.requested_paths[-1] == "/2" and site.requests[-1][2]["Cookie"] is None


@pytest.mark.parametrize(
    "paragraphs",
    [
        ["Dieser Artikel ist nur mit einem Abo verfügbar. Melden Sie sich an, um weiterzulesen."],
        [
            *ARTICLE_PARAGRAPHS[:2],
            "La suite est réservée aux abonnés. Déjà abonné ? Connectez-vous.",
        ],
        [ARTICLE_PARAGRAPHS[0], "Suscríbete para seguir leyendo."],
        [ARTICLE_PARAGRAPHS[0], "この記事は有料会員限定です。"],
        ["Το περιεχόμενο αυτό είναι διαθέσιμο μόνο για τους συνδρομητές της εφημερίδας μας."],
    ],
    ids=["de", "fr", "es", "ja", "el"],
)
def test_non_english_paywall_notice_keeps_snippet(fetch_pages, site, path, paragraphs):
    site.routes = {"/1": build_article_page(paragraphs, head_html='<meta charset="utf-8">')}
    assert fetch_pages("/1") == ["paywall or login"]
    assert read_stored_articles(path)[0]["content"] is None


def test_accepts_short_non_english_article_about_subscriptions(fetch_pages, site):
    paragraphs = [
        "Der Fährbetrieb hat im vergangenen Jahr deutlich mehr Abonnenten gewonnen als erwartet.",
        "Nach Angaben des Hafens fahren die Schiffe deshalb im Sommer jede Stunde zur Insel.",
        "Die Preise sollen vorerst gleich bleiben, teilte die Gemeinde am Montag in Ellery mit.",
    ]
    site.routes = {"/1": build_article_page(paragraphs, head_html='<meta charset="utf-8">')}
    assert fetch_pages("/1") == [None]


def test_skips_google_news_link(fetch_pages):
    assert fetch_pages("https://news.google.com/rss/articles/1") == ["Google News link"]
