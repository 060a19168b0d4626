"""Download an RSS or Atom feed into an article store."""

import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial

from spacy_affect.errors import InputError
from spacy_affect.fetch import http
from spacy_affect.fetch.address_policy import AddressPolicy, parse_host, resolve_private_hosts
from spacy_affect.fetch.rate_limiter import RATE_LIMITED_REASON, RateLimiter
from spacy_affect.fetch.store import ArticleStore
from spacy_affect.files.feeds import MAX_FEED_BYTES, parse_feed
from spacy_affect.text.links import redact_link


def fetch_feed(
    store: ArticleStore, url: str, notify: Callable[[str], None], timeout_seconds: float
) -> None:
    """Add the items of the feed at `url` to `store`, passing warnings to `notify`.

    If the feed's host is private, `store` records it as trusted. Raises InputError if the feed
    cannot be downloaded or parsed. Messages omit the credentials and query string of `url`.
    """
    if not (host := parse_host(url)):
        raise InputError("--feed must be a URL that starts with http:// or https://.")
    location = f"The feed {redact_link(url, keep_query=False)}"
    # Feeds are few, so they have a separate key and ignore a pause that a page request caused.
    pause_key = f"{http.parse_site(url)} feeds"
    private_hosts = resolve_private_hosts([host])
    address_policy = AddressPolicy(store.load_trusted_hosts() | private_hosts, source_host=host)
    limiter = RateLimiter(store.load_pauses().get(pause_key, 0))
    send = partial(http.fetch_url, url, timeout_seconds, MAX_FEED_BYTES, address_policy)
    try:
        response = limiter.send_request(send, threading.Event())
    except http.RequestFailedError as error:
        hint = "Check the URL, or try again."
        if str(error) == RATE_LIMITED_REASON:
            store.save_pauses({pause_key: limiter.paused_until})
            retry_time = datetime.fromtimestamp(max(limiter.paused_until, time.time()), UTC)
            hint = f"Try again after {retry_time:%Y-%m-%d %H:%M:%S} UTC."
        raise InputError(f"{location} could not be fetched ({error}). {hint}") from None
    if not response.ok:
        hint = "Try again later." if response.status_code >= 500 else "Check the URL."
        raise InputError(f"{location} returned HTTP {response.status_code}. {hint}")
    base_url = redact_link(response.url, keep_query=False)
    content_type = response.headers.get("content-type")
    articles = parse_feed(response.content, location, notify, content_type, base_url)
    store.add_trusted_hosts(private_hosts)
    store.add_articles(articles, all_distinct=True)
