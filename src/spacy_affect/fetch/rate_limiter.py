"""Limit the request rate to one site, obey Retry-After, and stop after repeated failures."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from spacy_affect.fetch.http import RequestFailedError, UnreachableError

MAX_WAIT_SECONDS = 60
SITE_DOWN_REASON = "site not answering"
RATE_LIMITED_REASON = "site asks to wait"
_DEFAULT_PAUSE_SECONDS = 10
_MAX_PAUSE_SECONDS = 7 * 86_400
_MAX_CONSECUTIVE_FAILURES = 3
_MAX_ATTEMPTS = 3
# These count as failures of the site. Status 500 does not, as it often concerns one page only.
_UNAVAILABLE_STATUSES = (502, 503, 504)


def _parse_pause(response: requests.Response) -> float | None:
    """Return the seconds that `response` asks the client to wait, or None if it does not ask."""
    if response.status_code in (429, 503):
        with suppress(InvalidHeader, ValueError, OverflowError):
            retry = Retry(retry_after_max=_MAX_PAUSE_SECONDS)
            return retry.parse_retry_after(response.headers.get("Retry-After", ""))
    return _DEFAULT_PAUSE_SECONDS if response.status_code == 429 else None


@dataclass
class RateLimiter:
    """The rate limit of one site. It is not thread-safe, so the caller serializes requests.

    Attributes:
        paused_until: The Unix time until which the site asked for no requests, or 0.
        interval_seconds: The minimum time between a response and the next request.
        last_response_time: The Unix time at which the last request ended.
        failure_count: The number of consecutive requests for which the site was unavailable.
    """

    paused_until: float = 0
    interval_seconds: float = 0
    last_response_time: float = 0
    failure_count: int = 0

    def send_request(
        self, send: Callable[[], requests.Response], stop_event: threading.Event
    ) -> requests.Response:
        """Wait for the rate limit and return `send()`, retrying if the response asks for a pause.

        Raises RequestFailedError if the site keeps failing, the wait would exceed
        `MAX_WAIT_SECONDS`, or `stop_event` is set.
        """
        for _ in range(_MAX_ATTEMPTS):
            if self.failure_count >= _MAX_CONSECUTIVE_FAILURES:
                reason = RATE_LIMITED_REASON if self.paused_until else SITE_DOWN_REASON
                raise RequestFailedError(reason)
            ready_time = max(self.paused_until, self.last_response_time + self.interval_seconds)
            delay_seconds = ready_time - time.time()
            if delay_seconds > MAX_WAIT_SECONDS or stop_event.wait(max(delay_seconds, 0)):
                raise RequestFailedError(RATE_LIMITED_REASON)
            try:
                response = send()
            except UnreachableError:
                self.failure_count += 1
                raise
            finally:
                self.last_response_time = time.time()
            if (pause_seconds := _parse_pause(response)) is None:
                is_unavailable = response.status_code in _UNAVAILABLE_STATUSES
                self.failure_count = self.failure_count + 1 if is_unavailable else 0
                self.paused_until = 0
                return response
            self.paused_until = time.time() + pause_seconds
        self.failure_count += 1
        raise RequestFailedError(RATE_LIMITED_REASON)
