"""HTTP GET requests with a total timeout, a size limit and an address policy."""

import socket
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from requests.utils import select_proxy

from spacy_affect.errors import InputError
from spacy_affect.fetch.address_policy import AddressPolicy, parse_host, resolve_host
from spacy_affect.version import __version__

USER_AGENT_NAME = "spacy-affect"
DEFAULT_TIMEOUT_SECONDS = 30.0
MAX_REDIRECTS = 8
PRIVATE_ADDRESS_REASON = "private address"
INVALID_URL_REASON = "not an http or https link"


class RequestFailedError(InputError):
    """A request without a usable response.

    The message is a short reason that contains no part of the URL. It can be stored as an
    article's `full_text_error`, so its wording must not change.
    """


class UnreachableError(RequestFailedError):
    """A failure of the site as a whole: DNS, connection, TLS or an incomplete response."""


class RequestTimeoutError(UnreachableError):
    """A response that was not complete within the timeout."""


def parse_site(url: str) -> str:
    """Return the host of `url`, followed by ":PORT" unless the port is 80 or 443.

    Raises RequestFailedError if `url` is not a valid http or https URL.
    """
    if not (host := parse_host(url)):
        raise RequestFailedError(INVALID_URL_REASON)
    try:
        port = urlsplit(url).port
    except ValueError:
        raise RequestFailedError(INVALID_URL_REASON) from None
    return host if port in (None, 80, 443) else f"{host}:{port}"


class _Deadline:
    """A timer that shuts down sockets after `timeout_seconds`, even if data is still arriving."""

    def __init__(self, timeout_seconds: float) -> None:
        self.has_expired = False
        self._sockets: list[socket.socket] = []
        self._timer = threading.Timer(timeout_seconds, self._close_connections)
        self._timer.daemon = True
        self._timer.start()

    def register_socket(self, connection: socket.socket) -> None:
        # Wrapping a socket in TLS detaches its file descriptor, so keep a duplicate.
        self._sockets.append(connection.dup())
        if self.has_expired:
            self._close_connections()

    def _close_connections(self) -> None:
        self.has_expired = True
        for connection in self._sockets:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._timer.cancel()
        for connection in self._sockets:
            connection.close()


class _LimitedAdapter(HTTPAdapter):
    """An adapter that enforces the limits of `fetch_url`.

    A session reads the bodies of redirects itself, so only an adapter can limit those too.
    """

    def __init__(
        self, deadline: _Deadline, max_bytes: int, policy: AddressPolicy | None, send_auth: bool
    ) -> None:
        super().__init__()
        self._deadline, self._max_bytes = deadline, max_bytes
        self._policy, self._send_auth = policy, send_auth
        self._allowed_addresses: list[str] = []

    def _resolve_allowed_addresses(self, url: str, is_proxied: bool) -> list[str]:
        """Return the addresses to connect to, or an empty list if there is a proxy or no policy."""
        if self._policy is None:
            return []
        parts = urlsplit(url)
        addresses = resolve_host(host := parts.hostname or "", parts.port)
        if not addresses and not (is_proxied and host == self._policy.source_host):
            raise UnreachableError("unknown host")
        if not all(self._policy.is_allowed(host, address) for address in addresses):
            raise RequestFailedError(PRIVATE_ADDRESS_REASON)
        return [] if is_proxied else addresses

    def _open_socket(self, host: str, port: int, timeout: float) -> socket.socket:
        """Connect to an address that was checked, since a second DNS look-up could differ."""
        addresses = self._allowed_addresses or [host]
        for address in addresses:
            with suppress(OSError):
                connection = socket.create_connection((address, port), timeout / len(addresses))
                connection.settimeout(timeout)
                self._deadline.register_socket(connection)
                return connection
        raise UnreachableError("no connection")

    def get_connection_with_tls_context(self, *args: Any, **kwargs: Any) -> Any:
        """Return a connection pool whose sockets come from `_open_socket`."""
        pool: Any = super().get_connection_with_tls_context(*args, **kwargs)
        open_socket = self._open_socket

        class Connection(type(pool).ConnectionCls):  # type: ignore[misc]
            def _new_conn(self) -> socket.socket:
                return open_socket(self.host, self.port, self.timeout)

        pool.ConnectionCls = Connection
        return pool

    def send(self, request: Any, *args: Any, **kwargs: Any) -> requests.Response:
        """Check the address of `request`, send it, and read at most `max_bytes` of its body."""
        is_proxied = bool(select_proxy(request.url, kwargs.get("proxies")))
        self._allowed_addresses = self._resolve_allowed_addresses(request.url, is_proxied)
        if not self._send_auth:
            request.headers.pop("Authorization", None)
        body = bytearray()
        with super().send(request, *args, **kwargs) as response:
            for chunk in response.iter_content(1 << 16):
                body += chunk
                if len(body) > self._max_bytes:
                    raise RequestFailedError(f"over the limit of {self._max_bytes / 1e6:g} MB")
        response._content = bytes(body)
        return response


@contextmanager
def _translate_errors() -> Iterator[None]:
    """Replace the errors of requests, which quote the URL and so may contain a secret."""
    try:
        yield
    except RequestFailedError:
        raise
    except requests.Timeout:
        raise RequestTimeoutError("timed out") from None
    except requests.exceptions.SSLError:
        raise UnreachableError("no secure connection") from None
    except requests.TooManyRedirects:
        raise RequestFailedError("too many redirects") from None
    except ValueError:
        raise RequestFailedError(INVALID_URL_REASON) from None
    except requests.RequestException:
        raise UnreachableError("broken reply") from None


def fetch_url(
    url: str,
    timeout_seconds: float,
    max_bytes: int,
    address_policy: AddressPolicy | None,
    *,
    send_auth: bool = True,
    trust_env: bool = True,
    **options: Any,
) -> requests.Response:
    """Send a GET request, and return the complete response, whatever its status code.

    Args:
        url: An http or https URL.
        timeout_seconds: The limit on the total time, redirects included.
        max_bytes: The limit on each response body, after decompression.
        address_policy: The addresses that may be contacted, or None to allow all.
        send_auth: False sends no Authorization header, from `url` or from ~/.netrc.
        trust_env: False ignores the environment's settings, such as proxies.
        **options: Passed to `requests.Session.get`.

    Raises:
        RequestFailedError: The request failed or exceeded a limit.
    """
    with closing(_Deadline(timeout_seconds)) as deadline, requests.Session() as session:
        session.trust_env, session.max_redirects = trust_env, MAX_REDIRECTS
        session.headers["User-Agent"] = f"{USER_AGENT_NAME}/{__version__}"
        for scheme in ("http://", "https://"):
            session.mount(scheme, _LimitedAdapter(deadline, max_bytes, address_policy, send_auth))
        try:
            with _translate_errors():
                response = session.get(url, timeout=timeout_seconds, **options)
        except RequestFailedError:
            if not deadline.has_expired:
                raise
        # A response without Content-Length looks complete when its socket is shut down.
        if deadline.has_expired:
            raise RequestTimeoutError("timed out")
        return response
