"""Download web pages, obeying each site's robots.txt and rate limit."""

import threading
import time
from collections.abc import Mapping
from functools import partial
from typing import Any
from urllib.parse import urljoin, urlsplit

import requests
from requests.cookies import RequestsCookieJar, extract_cookies_to_jar

from spacy_affect.errors import require_extra
from spacy_affect.fetch import http
from spacy_affect.fetch.address_policy import AddressPolicy
from spacy_affect.fetch.paywalls import detect_blocking_redirect
from spacy_affect.fetch.rate_limiter import RateLimiter
from spacy_affect.files.extraction import MAX_PAGE_BYTES

with require_extra("fulltext"):
    from protego import Protego

REQUEST_INTERVAL_SECONDS = 1.0


class _SiteState:
    def __init__(self, paused_until: float = 0) -> None:
        self.lock = threading.Lock()
        self.limiter = RateLimiter(paused_until, REQUEST_INTERVAL_SECONDS)
        # The parsed robots.txt, or the reason why it could not be fetched.
        self.robots_by_scheme: dict[str, Protego | str] = {}


class Crawler:
    """A thread-safe page downloader that sends each site one request at a time.

    `timeout_seconds` applies to each request. `pauses` maps a site to the Unix time before which
    it must get no request. Setting `stop_event` makes waiting and later requests fail.
    """

    def __init__(
        self, address_policy: AddressPolicy, timeout_seconds: float, pauses: Mapping[str, float]
    ) -> None:
        self.stop_event = threading.Event()
        self._address_policy, self._timeout_seconds = address_policy, timeout_seconds
        self._sites = {name: _SiteState(end_time) for name, end_time in pauses.items()}

    def get_pauses(self) -> dict[str, float]:
        """Return the Unix time at which each site's pause ends, for the sites that are paused."""
        pauses = {name: site.limiter.paused_until for name, site in self._sites.copy().items()}
        return {name: end_time for name, end_time in pauses.items() if end_time > time.time()}

    def _send_request(self, site: _SiteState, url: str, **options: Any) -> requests.Response:
        """Request `url` under the rate limit of `site`. `options` go to `requests.Session.get`."""
        limits = self._timeout_seconds, MAX_PAGE_BYTES, self._address_policy
        send = partial(http.fetch_url, url, *limits, send_auth=False, **options)
        return site.limiter.send_request(send, self.stop_event)

    def _fetch_robots(self, site: _SiteState, url: str) -> Protego | str:
        """Return the robots.txt rules for `url`, or the failure reason, and apply Crawl-delay.

        As RFC 9309 specifies, a missing file allows every page, and a server error allows none.
        """
        try:
            response = self._send_request(site, urljoin(url, "/robots.txt"), allow_redirects=True)
        except http.RequestFailedError as error:
            return str(error)
        if response.status_code >= 500:
            return f"robots.txt answered {response.status_code}"
        rules = Protego.parse(
            response.content.decode("utf-8-sig", "replace") if response.ok else ""
        )
        crawl_delay = rules.crawl_delay(http.USER_AGENT_NAME) or 0
        site.limiter.interval_seconds = max(site.limiter.interval_seconds, crawl_delay)
        return rules

    def _fetch_if_allowed(self, url: str, cookies: RequestsCookieJar) -> requests.Response:
        """Request `url` if robots.txt allows it, follow no redirect, and update `cookies`."""
        site = self._sites.setdefault(http.parse_site(url), _SiteState())
        scheme = urlsplit(url).scheme
        with site.lock:
            if scheme not in site.robots_by_scheme:
                site.robots_by_scheme[scheme] = self._fetch_robots(site, url)
            if isinstance(rules := site.robots_by_scheme[scheme], str):
                raise http.RequestFailedError(rules)
            if not rules.can_fetch(url, http.USER_AGENT_NAME):
                raise http.RequestFailedError("disallowed by robots.txt")
            response = self._send_request(site, url, allow_redirects=False, cookies=cookies)
        extract_cookies_to_jar(cookies, response.request, response.raw)
        return response

    def fetch_page(self, link: str) -> requests.Response:
        """Return the successful response for `link`, or raise RequestFailedError.

        Each redirect is subject to the robots.txt and rate limit of its target site. Cookies last
        for one redirect chain, because some sites set a cookie and then redirect back.
        """
        url, cookies = link, RequestsCookieJar()
        for _ in range(http.MAX_REDIRECTS + 1):
            response = self._fetch_if_allowed(url, cookies)
            if not response.ok:
                raise http.RequestFailedError(f"HTTP {response.status_code}")
            if response.next is None:
                return response
            if reason := detect_blocking_redirect(url := response.next.url or "", link):
                raise http.RequestFailedError(reason)
        raise http.RequestFailedError("too many redirects")
