"""Replace the snippets in an article store with the text of their web pages.

Worker threads download the pages, one site at a time each. The calling thread extracts the
articles and writes to the store.
"""

import queue
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

import requests
from tqdm import tqdm

from spacy_affect.fetch import http, rate_limiter
from spacy_affect.fetch.address_policy import AddressPolicy
from spacy_affect.fetch.crawler import Crawler
from spacy_affect.fetch.deduplication import compute_article_keys, is_snippet
from spacy_affect.fetch.paywalls import PAYWALL_REASON, detect_paywall, extract_free_html
from spacy_affect.fetch.store import ArticleStore
from spacy_affect.files.articles import TRUNCATION_PATTERN, Article
from spacy_affect.files.extraction import decode_page, extract_article, require_extractor
from spacy_affect.files.feeds import GOOGLE_NEWS_HOST
from spacy_affect.text.markup import to_plain_text

require_extractor()

MAX_CONCURRENT_SITES = 8
_MIN_ARTICLE_CHARACTERS = 50
# Extraction time is superlinear in the number of tags.
_MAX_TAG_COUNT = 150_000
# The values of `full_text_error` that do not count as a failure of the page itself.
_UNTRIED_REASONS = (None, rate_limiter.SITE_DOWN_REASON, rate_limiter.RATE_LIMITED_REASON)
# For each article field that a page can fill in, its key in the result of `extract_article`.
_METADATA_KEYS = {"title": "title", "source": "source", "publishedAt": "date"}

# An article's record hash and its link.
type _Task = tuple[bytes, str]
# An article's record hash, and the response for its page or the failure reason.
type _Result = tuple[bytes, requests.Response | str]


def _build_failure_fields(reason: str) -> Article:
    return {"snippet": True, "full_text_error": reason}


def _count_characters(text: object) -> int:
    """Return the length of `text` without markup, whitespace and truncation markers."""
    return len("".join(to_plain_text(TRUNCATION_PATTERN.sub("", str(text or ""))).split()))


def _extract_article_fields(response: requests.Response, stored: Article) -> Article:
    """Return the fields to change in `stored`. A snippet is never replaced by a shorter text."""
    content_type = response.headers.get("Content-Type", "html")
    if "html" not in content_type.lower():
        return _build_failure_fields("not a web page")
    if response.content.count(b"<") > _MAX_TAG_COUNT:
        return _build_failure_fields(f"over the limit of {_MAX_TAG_COUNT:,} tags")
    html = decode_page(response.content, content_type)
    free_html = extract_free_html(html)
    paywall_reason = None if free_html is None else PAYWALL_REASON
    page = extract_article(html if free_html is None else free_html, response.url)
    text = page["content"] or ""
    if reason := detect_paywall(text, html):
        return _build_failure_fields(reason)
    length = _count_characters(text)
    if length < _MIN_ARTICLE_CHARACTERS:
        return _build_failure_fields(paywall_reason or "no article in the page")
    if length < max(_count_characters(stored.get(name)) for name in ("content", "description")):
        return _build_failure_fields(paywall_reason or "shorter than the snippet")
    metadata = {name: page[key] for name, key in _METADATA_KEYS.items()}
    fields = {name: value for name, value in metadata.items() if value and not stored.get(name)}
    # Dates with and without a time do not parse as one column.
    if "publishedAt" in fields:
        fields["publishedAt"] += "T00:00:00Z"
    # The free part of a paywalled page is stored, but it is still a snippet.
    status = {"snippet": bool(paywall_reason), "full_text_error": paywall_reason}
    return fields | {"content": text} | status


def _plan_tasks(store: ArticleStore) -> tuple[list[list[_Task]], list[_Result]]:
    """Return the tasks of each site, largest list first, and failures for the unusable links."""
    link_counts: Counter[str] = Counter()
    snippets = {}
    for article in store.iter_articles():
        key, link = compute_article_keys(article).record_hash, str(article.get("url") or "").strip()
        link_counts[link.partition("#")[0]] += key not in snippets
        if is_snippet(article):
            snippets[key] = article.get("full_text_error") not in _UNTRIED_REASONS, link
    tasks_by_site = defaultdict(list)
    failures: list[_Result] = []
    # Pages that failed before go last, or they would reach the site's failure limit in every run.
    for key, (_, link) in sorted(snippets.items(), key=lambda item: item[1][0]):
        try:
            if not link:
                raise http.RequestFailedError("no link")
            if link_counts[link.partition("#")[0]] > 1:
                raise http.RequestFailedError("link shared by several articles")
            if (site := http.parse_site(link)) == GOOGLE_NEWS_HOST:
                raise http.RequestFailedError("Google News link")
            tasks_by_site[site].append((key, link))
        except http.RequestFailedError as error:
            failures.append((key, str(error)))
    return sorted(tasks_by_site.values(), key=len, reverse=True), failures


def _run_worker(
    crawler: Crawler, site_tasks: Iterator[list[_Task]], results: queue.Queue[_Result]
) -> None:
    """Put a result in `results` for each task in `site_tasks`, which all workers share."""
    for tasks in site_tasks:
        for key, link in tasks:
            result: requests.Response | str
            try:
                result = crawler.fetch_page(link)
            except http.RequestFailedError as error:
                result = str(error)
            except Exception as error:  # A malformed response must not stop the other downloads.
                result = f"unreadable reply ({type(error).__name__})"
            if crawler.stop_event.is_set():
                return
            results.put((key, result))


def _save_results(store: ArticleStore, results: Sequence[_Result]) -> list[str | None]:
    """Write `results` to `store`, and return the `full_text_error` of each of their articles."""
    updates = {}
    for key, result in results:
        if isinstance(result, str):
            updates[key] = _build_failure_fields(result)
        elif stored := store.find_article(key):
            try:
                updates[key] = _extract_article_fields(result, stored)
            except Exception as error:  # A page that breaks the extractor must not stop the run.
                updates[key] = _build_failure_fields(f"unreadable page ({type(error).__name__})")
    store.update_snippets(updates)
    return [fields["full_text_error"] for fields in updates.values()]


def _drain_queue(results: queue.Queue[_Result], destination: list[_Result]) -> None:
    with suppress(queue.Empty):
        for _ in range(results.maxsize):
            destination.append(results.get_nowait())


def _format_summary(reasons: list[str | None]) -> str:
    """Return the final note for the `full_text_error` values `reasons`, where None is a success."""
    success_count = reasons.count(None)
    summary = f"Got the full text of {success_count:,} article{'s' * (success_count != 1)}."
    if failures := Counter(filter(None, reasons)):
        details = ", ".join(f"{count:,} {reason}" for reason, count in failures.most_common())
        summary += f" Left as snippets: {failures.total():,} ({details})."
    if failures[http.PRIVATE_ADDRESS_REASON]:
        summary += " If a private host is yours, name it with --allow-host."
    return summary


def fetch_full_text(
    store: ArticleStore,
    notify: Callable[[str], None],
    timeout_seconds: float = http.DEFAULT_TIMEOUT_SECONDS,
) -> None:
    """Set `content` to the page's text, or else `full_text_error`, for each snippet in `store`.

    `notify` receives the notes for the user, and `timeout_seconds` applies to each request.
    After an interrupt, the pages that have arrived are still saved.
    """
    site_tasks, unsaved = _plan_tasks(store)
    total = remaining_count = len(unsaved) + sum(map(len, site_tasks))
    if not total:
        notify("No article is a snippet, so no page is needed.")
        return
    notify(f"Snippets to complete: {total:,}. Sites to visit: {len(site_tasks):,}.")
    address_policy = AddressPolicy(store.load_trusted_hosts())
    crawler = Crawler(address_policy, timeout_seconds, store.load_pauses())
    results: queue.Queue[_Result] = queue.Queue(2 * MAX_CONCURRENT_SITES)
    worker_arguments = crawler, iter(site_tasks), results
    # Daemon threads let an interrupt end the process without waiting for a slow site.
    for _ in site_tasks[:MAX_CONCURRENT_SITES]:
        threading.Thread(target=_run_worker, args=worker_arguments, daemon=True).start()
    reasons: list[str | None] = []
    try:
        with tqdm(total=total, desc="Full text", unit="page", disable=None, leave=False) as bar:
            while remaining_count:
                # On Windows, a wait without a timeout cannot be interrupted.
                with suppress(queue.Empty):
                    unsaved.append(results.get(block=not unsaved, timeout=0.5))
                _drain_queue(results, unsaved)
                if result_count := len(unsaved):
                    reasons += _save_results(store, unsaved)
                    unsaved.clear()
                    bar.update(result_count)
                    remaining_count -= result_count
    finally:
        crawler.stop_event.set()
        _drain_queue(results, unsaved)
        reasons += _save_results(store, unsaved)
        store.save_pauses(crawler.get_pauses())
        notify(_format_summary(reasons))
