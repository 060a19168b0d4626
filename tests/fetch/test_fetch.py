"""Tests of `affect fetch` against a mock NewsAPI server."""

import json
import os
import signal
import time

import pytest
from click.testing import CliRunner
from fixtures import RSS_FEED, build_newsapi_article, build_newsapi_response
from loopback import LoopbackServer, build_oversized_gzip_response, build_slow_response

from spacy_affect.cli.main import main

API_KEY = "not-a-real-key-0123456789"


@pytest.fixture
def fetch(run_cli, mock_server, monkeypatch, tmp_path):
    """Run `affect fetch` against the loopback server, and return the stored articles."""
    monkeypatch.setenv("NEWSAPI_KEY", API_KEY + "\n")
    monkeypatch.setenv("NEWSAPI_URL", mock_server.url + "/v2")
    output_path = tmp_path / "articles.jsonl"

    def run_fetch(*arguments, expected_error=None):
        result = run_cli("fetch", *arguments, "-o", output_path, expected_error=expected_error)
        stored = output_path.read_text() if output_path.exists() else ""
        assert API_KEY not in result.output + stored
        return [json.loads(line) for line in stored.splitlines()]

    return run_fetch


def build_error_response(status, code, message="Refused."):
    return status, {"status": "error", "code": code, "message": message}


def build_page_response(article_numbers, total=None):
    articles = [build_newsapi_article(number) for number in article_numbers]
    return 200, build_newsapi_response(articles, total)


def build_paged_handler(total, later_response=None):
    """Return a handler that serves `total` articles, or `later_response` after the first page."""

    def handle_query(query):
        start = (int(query["page"]) - 1) * 100
        if start and later_response:
            return later_response
        return build_page_response(range(start, min(total, start + 100)), total)

    return handle_query


def test_follows_pagination_without_adding_duplicates(fetch, mock_server):
    mock_server.handle_query = build_paged_handler(230)
    assert len(fetch("harbour")) == 230
    stored = fetch("tolls")
    assert len(stored) == 230
    fields = [stored[0][name] for name in ("source", "snippet", "article_format")]
    assert fields == ["Ellery Gazette", True, 2]
    assert [request["page"] for request in mock_server.requests] == ["1", "2", "3"] * 2
    assert all(
        request["key"] == API_KEY and API_KEY not in request["path"]
        for request in mock_server.requests
    )


def test_records_every_matching_query_regardless_of_order(fetch, mock_server, tmp_path):
    numbers_by_query = {"a": (1, 2), "b": (2, 3)}
    mock_server.handle_query = lambda query: build_page_response(numbers_by_query[query["q"]])
    assert [article["query"] for article in fetch("a", "b")] == ["a", ["a", "b"], "b"]
    (tmp_path / "articles.jsonl").unlink()
    assert [article["query"] for article in fetch("b", "a")] == [["a", "b"], "b", "a"]


def test_continues_pagination_after_short_page(fetch, mock_server):
    numbers = {"1": range(98), "2": range(100, 150), "3": ()}
    mock_server.handle_query = lambda query: build_page_response(numbers[query["page"]], 5000)
    assert len(fetch("harbour")) == 148 and len(mock_server.requests) == 3


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (build_slow_response(), "timed out"),
        (build_oversized_gzip_response(), "10 MB"),
        (build_oversized_gzip_response(503), "10 MB"),
    ],
)
def test_enforces_timeout_and_size_limit(fetch, monkeypatch, response, message):
    with LoopbackServer() as server:
        server.routes["/everything"] = response
        monkeypatch.setenv("NEWSAPI_URL", server.url)
        fetch("harbour", "--timeout=1", expected_error=message)
    assert len(server.requests) == 1


def test_does_not_follow_redirect_with_api_key(fetch, monkeypatch):
    with LoopbackServer() as server:
        server.routes["/everything"] = 302, {"Location": "/elsewhere"}, ""
        monkeypatch.setenv("NEWSAPI_URL", server.url)
        fetch("harbour", expected_error="302")
    assert server.requested_paths == ["/everything"]


@pytest.mark.parametrize(
    ("end_date", "expected"),
    [
        ("2026-12", "2026-12-31T23:59:59"),
        ("February 2024", "2024-02-29T23:59:59"),
        ("2026", "2026-12-31T23:59:59"),
        ("2026-04-01", "2026-04-01T23:59:59"),
        ("2026-04-01 10:30", "2026-04-01T10:30:00"),
    ],
)
def test_end_date_includes_entire_period(fetch, mock_server, end_date, expected):
    mock_server.handle_query = build_paged_handler(1)
    fetch("harbour", "--to", end_date)
    assert mock_server.requests[0]["to"] == expected


def test_reaches_result_cap_only_once(fetch, mock_server):
    mock_server.handle_query = build_paged_handler(
        900, build_error_response(426, "maximumResultsReached")
    )
    assert len(fetch("harbour", "tolls")) == 100
    assert [request["page"] for request in mock_server.requests] == ["1", "2", "1"]


def test_drops_removed_articles_and_continues_pagination(fetch, mock_server):
    first_page = [build_newsapi_article(number, title="[Removed]") for number in range(99)]
    first_page.append(dict.fromkeys(build_newsapi_article(0)) | {"title": "Kept"})

    def handle_query(query):
        articles = first_page if query["page"] == "1" else [build_newsapi_article(7)]
        return 200, build_newsapi_response(articles, 101)

    mock_server.handle_query = handle_query
    assert [article["title"][:7] for article in fetch("harbour")] == ["Kept", "Harbour"]


def test_short_api_key_is_not_redacted_from_articles(fetch, mock_server, monkeypatch):
    monkeypatch.setenv("NEWSAPI_KEY", "story")
    mock_server.handle_query = build_paged_handler(1)
    assert fetch("harbour")[0]["title"].startswith("Harbour story")


def test_sends_options_as_query_parameters(fetch, mock_server):
    mock_server.handle_query = build_paged_handler(1)
    fetch(
        '"a b" & c', "--from", "2026-03-01T01:00+02:00", "--to", "4 March 2026", "--sources", "a, b"
    )
    request = mock_server.requests[0]
    assert (request["q"], request["sources"], request["language"]) == ('"a b" & c', "a,b", "en")
    assert (request["from"], request["to"]) == ("2026-02-28T23:00:00", "2026-03-04T23:59:59")


@pytest.mark.parametrize(
    ("response", "message", "request_count"),
    [
        (build_error_response(429, "rateLimited"), "quota", 2),
        (build_error_response(429, "apiKeyExhausted"), "quota", 2),
        (build_error_response(401, "apiKeyInvalid", f"{API_KEY} is wrong"), "Check NEWSAPI_KEY", 2),
        (
            build_error_response(426, "parameterInvalid", "As far back as 2026-02-01."),
            "2026-02-01",
            2,
        ),
        (build_error_response(200, "somethingNew"), "somethingNew", 2),
        (build_error_response(500, "unexpectedError"), "500", 5),
        ((400, {}), "400", 2),
        ((200, b"<html>"), "not a JSON object", 2),
        ((200, []), "not a JSON object", 2),
    ],
)
def test_error_response_preserves_fetched_articles(
    fetch, mock_server, response, message, request_count
):
    mock_server.handle_query = build_paged_handler(300, response)
    assert len(fetch("harbour", expected_error=message)) == 100
    assert len(mock_server.requests) == request_count


def test_interrupt_preserves_fetched_articles(fetch, run_cli, mock_server, tmp_path):
    def send_interrupt(query):
        if query["page"] == "2":
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(0.2)
        return build_paged_handler(300)(query)

    mock_server.handle_query = send_interrupt
    assert CliRunner().invoke(main, ["fetch", "harbour", "-o", str(tmp_path / "a.jsonl")]).exit_code
    assert len((tmp_path / "a.jsonl").read_text().splitlines()) == 100


def test_rejects_invalid_search_before_any_request(fetch, mock_server, monkeypatch, tmp_path):
    fetch(" ", expected_error="empty")
    fetch("x" * 501, expected_error="500 characters")
    fetch("harbour", "--from", "2026-13-45", expected_error="not a clear date")
    fetch("harbour", "--from", "01/02/2026", expected_error="not a clear date")
    monkeypatch.setenv("NEWSAPI_KEY", "two\nlines")
    fetch("harbour", expected_error="Copy it again")
    monkeypatch.delenv("NEWSAPI_KEY")
    fetch("harbour", expected_error="--feed")
    assert mock_server.requests == []


def test_rejects_plain_http_for_remote_host(fetch, monkeypatch):
    monkeypatch.setattr("requests.Session.send", lambda *_, **__: pytest.fail("It was sent."))
    monkeypatch.setenv("NEWSAPI_URL", "http://news.invalid/v2")
    fetch("harbour", expected_error="must use https")


def test_rejects_output_file_that_is_not_store(run_cli, mock_server, tmp_path):
    (output_path := tmp_path / "notes.jsonl").write_text("my notes")
    run_cli("fetch", "--feed", mock_server.url, "-o", output_path, expected_error="line 1")
    assert output_path.read_text() == "my notes"


def test_fetches_feed_without_sending_or_printing_secrets(fetch, mock_server):
    mock_server.handle_query = lambda query: (200, RSS_FEED)
    first, _ = fetch("--feed", mock_server.url, "--feed", mock_server.url)
    assert first["title"] == "Café wins wonderful prize"
    assert first["publishedAt"] == "2026-03-04T04:30:00Z"
    assert mock_server.requests[0]["key"] is None
    mock_server.handle_query = lambda query: (404, b"")
    assert len(fetch("--feed", f"{mock_server.url}?token={API_KEY}", expected_error="404")) == 2
    fetch("--feed", "feed.rss", expected_error="http://")


def test_reports_count_and_date_of_unfetched_results(fetch, run_cli, mock_server, tmp_path):
    def fetch_notes(*options):
        return run_cli("fetch", "harbour", *options, "-o", tmp_path / "a.jsonl").stderr

    mock_server.handle_query = build_paged_handler(450)
    notes = fetch_notes("--limit", 150)
    assert "newest 150 of 450 results. 300 older ones are left, from 2026-03-04T10:00:00Z" in notes
    assert "--limit 450" in notes and "--to 2026-03-04T10:00:00Z" in notes
    assert "are left" not in fetch_notes("--limit", 450)
    mock_server.handle_query = build_paged_handler(
        450, later_response=build_error_response(426, "maximumResultsReached")
    )
    notes = fetch_notes()
    assert "350 older ones are left" in notes and "plan caps" in notes and "--limit" not in notes
