"""Remove credentials from links before a page, a table or a message shows them."""

import re
from urllib.parse import quote, unquote

_SCHEME = r"[a-z][a-z\d+.-]{1,15}://"
_LINK_PATTERN = re.compile(rf"(?i)\b(?:{_SCHEME}|www\.)[^\s<>\"]+")
# A password may contain an unescaped "/", "?" or "#". A colon followed by only digits is a port.
_USER_INFO = re.compile(
    rf"(?i)^({_SCHEME}|//)?+(?:[^/?#:@\[]*+:(?!\d*+(?:[/?#]|$))[^@]*+@)?+(?:[^/?#]*@)?"
)
_PATH_PARAMETER = re.compile(r"(?i);[\w.-]{0,30}(?:sess|sid|token|key|auth)[\w.-]{0,30}=[^/;]*")
_SECRET_NAME = re.compile(
    "token|key|secret|pass|pw|auth(?!or$)|sess|sig|cred|jwt|code|ticket|access|account|user|login"
    "|mail|gift|share|unlock|hash|hmac|nonce|otp|bearer|^(?:sid|uid|pin|k|u|st|sk|appid)$"
)
# These parameters identify the page, so they are kept regardless of their values.
_PAGE_ID_NAME = re.compile(
    "(?:article|art|story|news|doc|document|content|item|post|page|video)?[_-]?(?:fb)?(?:id|no)"
    "|[pv]|title|slug"
)
# A number or lower-case words. Any other value may be a secret under an unrecognised name.
_PLAIN_VALUE = re.compile(r"\d{0,10}|[a-z]{1,12}(?:[-_+./](?:[a-z]{1,12}|\d{1,4})){0,20}")
_HOST_PATTERN = re.compile(rf"(?i)(?:{_SCHEME}|//)?(?:www\.)?([^/?#\s]+)")


def _redact_parameters(parameters: str) -> str:
    """Return the query string `parameters` without those that may be secrets."""
    safe_parameters = []
    for parameter in filter(None, re.split("[&;]", parameters)):
        name, has_value, value = parameter.partition("=")
        key = unquote(name).lower()
        if has_value and _SECRET_NAME.search(key):
            continue
        if _LINK_PATTERN.match(link := unquote(value)):
            # A library's proxy server passes the article's link as a parameter.
            safe_parameters.append(f"{name}={quote(redact_link(link, keep_query=False), ':/')}")
        elif _PAGE_ID_NAME.fullmatch(key) or _PLAIN_VALUE.fullmatch(value if has_value else name):
            safe_parameters.append(parameter)
    return "&".join(safe_parameters)


def redact_link(link: str, *, keep_query: bool = True) -> str:
    """Return `link` without its user name, its password, and any parameter that may be a secret.

    If `keep_query` is False, the whole query and the fragment are removed.
    """
    address, _, fragment = _USER_INFO.sub(r"\1", link, count=1).partition("#")
    address, _, query = address.partition("?")
    address = _PATH_PARAMETER.sub("", address)
    if not keep_query:
        return address
    query = _redact_parameters(query)
    fragment = _redact_parameters(fragment) if "=" in fragment else fragment
    return address + f"?{query}" * bool(query) + f"#{fragment}" * bool(fragment)


def redact_links(text: str) -> str:
    """Return `text` with `redact_link` applied to each link in it."""
    return _LINK_PATTERN.sub(lambda match: redact_link(match[0]), text)


def extract_link_host(link: str) -> str:
    """Return the lower-case host and port of `link`, without "www.". The scheme is optional."""
    host = _HOST_PATTERN.match(redact_link(link, keep_query=False))
    return host[1].lower() if host else ""
