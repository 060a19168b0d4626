"""Search NewsAPI. The API key comes from the environment, and appears in no message or file."""

import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import requests
from newsapi import NewsApiClient
from newsapi.newsapi_exception import NewsAPIException

from spacy_affect.errors import InputError
from spacy_affect.fetch import http
from spacy_affect.fetch.address_policy import is_loopback, parse_host, resolve_private_hosts
from spacy_affect.fetch.store import ArticleStore
from spacy_affect.files.articles import Article, from_newsapi, is_removed

DEFAULT_BASE_URL = "https://newsapi.org/v2"
MAX_RESPONSE_BYTES = 10_000_000
_PAGE_SIZE = 100
_TRANSIENT_STATUSES = (500, 502, 503, 504)
_RETRY_DELAYS_SECONDS = (0, 0.6, 1.2)
_MIN_REAL_KEY_LENGTH = 8
_MAX_QUERY_LENGTH = 500
_MAX_SOURCES = 20
_QUOTA_CODES = ("rateLimited", "apiKeyExhausted")
_HINTS_BY_CODE = {
    "apiKeyMissing": "Check NEWSAPI_KEY.",
    "apiKeyInvalid": "Check NEWSAPI_KEY.",
    "apiKeyDisabled": "Set NEWSAPI_KEY to a new key.",
    "parameterInvalid": "Change the query or the dates.",
    "parametersMissing": "Pass a query.",
    "parametersIncompatible": "Change the options.",
    "sourcesTooMany": "Pass fewer ids to --sources.",
    "sourceDoesNotExist": "Check the ids in --sources.",
}


class FetchError(InputError):
    """A NewsAPI request that failed or was rejected."""


class QuotaError(FetchError):
    """A rejection because the API key has reached its request quota."""


@dataclass(frozen=True)
class SearchRequest:
    """One query, with its date range, its NewsAPI source ids and a `limit` on its articles.

    Raises InputError for values that NewsAPI would reject, since rejections use up the quota.
    """

    query: str
    start_time: datetime | None = None
    end_time: datetime | None = None
    sources: Sequence[str] = ()
    limit: int = 1000

    def __post_init__(self) -> None:
        if not self.query.strip():
            raise InputError("The query is empty. Pass a word or phrase to search for.")
        if len(self.query) > _MAX_QUERY_LENGTH:
            expected = f"at most {_MAX_QUERY_LENGTH} characters"
            raise InputError(f"The query has length {len(self.query)}; expected {expected}.")
        if len(self.sources) > _MAX_SOURCES:
            raise InputError(f"--sources has {len(self.sources)} ids; the limit is {_MAX_SOURCES}.")
        if self.start_time and self.end_time and self.start_time > self.end_time:
            raise InputError(f"--from {self.start_time} is after --to {self.end_time}. Swap them.")


def read_api_key() -> str | None:
    """Return NEWSAPI_KEY, or None if it is unset or blank. Raises InputError if it is malformed."""
    key = os.environ.get("NEWSAPI_KEY", "").strip()
    if key and not re.fullmatch(r"[!-~]+", key):
        raise InputError("NEWSAPI_KEY must be printable ASCII without spaces. Copy it again.")
    return key or None


class _Transport:
    """A session for `NewsApiClient` that sends its requests to NEWSAPI_URL, with retries."""

    def __init__(self, timeout_seconds: float) -> None:
        self.base_url = (os.environ.get("NEWSAPI_URL", "").strip() or DEFAULT_BASE_URL).rstrip("/")
        self.last_status: int | None = None
        self._timeout_seconds = timeout_seconds
        self.host = parse_host(self.base_url)
        if not self.host:
            raise InputError("NEWSAPI_URL is not an http or https URL. Correct or unset it.")
        if not self.base_url.lower().startswith("https:") and not is_loopback(self.host):
            raise InputError(f"NEWSAPI_URL must use https, as {self.host} is not a loopback host.")

    def _send_request(self, url: str, auth: Any, params: Any) -> requests.Response:
        response = http.fetch_url(
            url.replace(DEFAULT_BASE_URL, self.base_url),
            self._timeout_seconds,
            MAX_RESPONSE_BYTES,
            address_policy=None,
            # A proxy would see the key of a plain http request, and so would a redirect's target.
            trust_env=not is_loopback(self.host),
            allow_redirects=False,
            auth=auth,
            params=params,
        )
        self.last_status = response.status_code
        return response

    def get(self, url: str, auth: Any, params: Any, timeout: float) -> requests.Response:
        """Request `url`, retrying transient failures except timeouts. `timeout` is ignored."""
        for delay_seconds in _RETRY_DELAYS_SECONDS:
            try:
                response = self._send_request(url, auth, params)
                if response.status_code not in _TRANSIENT_STATUSES:
                    return response
            except http.RequestTimeoutError:
                raise
            except http.UnreachableError:
                pass
            time.sleep(delay_seconds)
        return self._send_request(url, auth, params)


def _format_timestamp(timestamp: datetime | None) -> str | None:
    return timestamp.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S") if timestamp else None


def _redact_secret(secret: str, value: Any) -> Any:
    """Return the JSON `value` with `secret` replaced in every string value."""
    if isinstance(value, dict):
        return {name: _redact_secret(secret, item) for name, item in value.items()}
    if isinstance(value, list):
        return [_redact_secret(secret, item) for item in value]
    return value.replace(secret, "[key]") if isinstance(value, str) else value


def _describe_remainder(
    search: SearchRequest, received: int, total: int | None, oldest_date: Any
) -> str:
    """Return a note on the results of `search` that its limit or the plan's cap left unfetched."""
    note = f"{search.query!r}: fetched the newest {received:,}"
    if total is not None:
        note += f" of {total:,} results. {total - received:,} older ones are left"
    else:
        note += " results. Older ones are left"
    note += f", from {oldest_date} back." if oldest_date else "."
    hint = f"run again with --to {oldest_date or 'an earlier date'}"
    if received < search.limit:
        return f"{note} The plan caps the results of one query, so {hint}."
    return f"{note} To get them, give --limit {total}, or {hint}."


class NewsApi:
    """A client for the /everything endpoint. `timeout_seconds` applies to each request."""

    def __init__(self, api_key: str, timeout_seconds: float) -> None:
        self._api_key = api_key
        self.transport = _Transport(timeout_seconds)
        self._client = NewsApiClient(api_key, session=self.transport)
        # Set when the plan's cap is first reached, which saves a request in each later query.
        self.max_page_number: int | None = None

    def _fetch_page(self, search: SearchRequest, page_number: int) -> dict[str, Any]:
        """Return the JSON body of a page of results or of an error, with the API key redacted."""
        try:
            body = self._client.get_everything(
                q=search.query,
                sources=",".join(search.sources) or None,
                from_param=_format_timestamp(search.start_time),
                to=_format_timestamp(search.end_time),
                language="en",
                sort_by="publishedAt",
                page=page_number,
                page_size=min(_PAGE_SIZE, search.limit),
            )
        except NewsAPIException as error:
            body = error.get_exception()
        except http.RequestFailedError as error:
            raise FetchError(f"NewsAPI request failed ({error}). Check the connection.") from None
        except requests.JSONDecodeError, RecursionError:
            body = None
        if not isinstance(body, dict):
            return {"message": "The response body is not a JSON object."}
        # The service may echo the key anywhere. A short placeholder such as "test" also occurs
        # in ordinary words, so it is redacted only from the error message.
        is_real_key = len(self._api_key) >= _MIN_REAL_KEY_LENGTH
        sensitive_fields = body if is_real_key else {"message": body.get("message", "")}
        return body | _redact_secret(self._api_key, sensitive_fields)

    def _build_error(self, body: dict[str, Any]) -> FetchError:
        code, status = str(body.get("code") or "no code"), self.transport.last_status
        detail = " ".join(str(body.get("message", "")).split())
        message = f"NewsAPI returned HTTP {status} ({code}): {detail}"
        if code in _QUOTA_CODES or status == requests.codes.too_many_requests:
            return QuotaError(f"{message} The quota is used up; run again later.")
        return FetchError(f"{message} {_HINTS_BY_CODE.get(code, 'Try again later.')}")

    def iter_pages(
        self, search: SearchRequest, notify: Callable[[str], None]
    ) -> Iterator[list[Article]]:
        """Yield the articles that match `search`, one page at a time, newest first.

        `notify` receives a note if results remain unfetched. Raises FetchError if a request fails.
        """
        page_number = received = 0
        total = oldest_date = None
        while received < search.limit and page_number != self.max_page_number:
            page_number += 1
            body = self._fetch_page(search, page_number)
            if body.get("code") == "maximumResultsReached":
                self.max_page_number = page_number - 1 or None
                break
            if body.get("status") != "ok" or not isinstance(items := body.get("articles"), list):
                raise self._build_error(body)
            items = items[: search.limit - received]
            # NewsAPI returns only the start of each article.
            fields = {"snippet": True, "query": search.query}
            articles = [from_newsapi(item) | fields for item in items if isinstance(item, dict)]
            yield articles
            received += len(items)
            total = body["totalResults"] if isinstance(body.get("totalResults"), int) else None
            dates = [article.get("publishedAt") for article in articles if not is_removed(article)]
            oldest_date = next(filter(None, reversed(dates)), oldest_date)
            # A page with fewer items than the page size need not be the last.
            if not items or (total is not None and received >= total):
                return
        if total is not None or received < search.limit:
            notify(_describe_remainder(search, received, total, oldest_date))


def fetch_search_results(
    store: ArticleStore,
    api_key: str,
    searches: Sequence[SearchRequest],
    notify: Callable[[str], None],
    timeout_seconds: float = http.DEFAULT_TIMEOUT_SECONDS,
) -> None:
    """Run `searches`, and add each page of results to `store` as it arrives.

    `notify` receives notes on unfetched results. If NEWSAPI_URL has a private host, `store`
    records it as trusted. Raises FetchError, or its subclass QuotaError, if a request fails.
    """
    client = NewsApi(api_key, timeout_seconds)
    has_custom_url = client.transport.base_url != DEFAULT_BASE_URL
    private_hosts = resolve_private_hosts([client.transport.host] if has_custom_url else [])
    for search in searches:
        for articles in client.iter_pages(search, notify):
            store.add_articles(articles)
            store.add_trusted_hosts(private_hosts)
