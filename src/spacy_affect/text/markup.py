"""Match and remove non-prose: tags, scripts, comments, links and NewsAPI's "[+123 chars]".

Every regex alternative either consumes what it scans or scans a bounded length, so matching takes
linear time.
"""

import html
import re

from spacy_affect.text.repair import repair_text

_NAME = r"[A-Za-z][\w:-]*+"
# Boolean HTML attributes, which take no value.
_BOOLEAN = r"""(?i:async|defer|controls|autoplay|loop|muted|hidden|checked|nowrap|noshade|disabled
    |selected|required|readonly|itemscope|playsinline|(?:moz|webkit)?allowfullscreen|data-[\w-]++)"""
# Prose also has "<" and "=", so attributes must start with a quoted value or all be well formed.
_ATTRIBUTES = rf"""
    (?: (?:\s++{_NAME}){{1,3}}+ \s*+=\s*+ ["'\\] [^<>]*+
      | (?:\s++(?:{_NAME}=(?:"[^"<>]*+"|'[^'<>]*+'|[^\s<>]++) | {_BOOLEAN}))*+ \s*+/? )
"""
MARKUP_REGEX = rf"""
    <(?: (?i:script|style)\b [^<]*+ (?:<(?!/?(?i:script|style))[^<]*+)*+ </(?i:script|style)>
       | /?{_NAME} {_ATTRIBUTES} >
       | !--(?:[^<>]|<(?!!--)|(?<!--)>)*+> | !\[CDATA\[ | (?:!(?i:doctype)|\?(?:xml|php))[^<>]*+> )
  | \]\]> | \x1b\[[\d;]*+m
  | &lt;/?{_NAME} (?:\s[\w-]++=(?:(?=["'&])(?:[^&]|&(?![lg]t;))*+|[^\s&]*+) | \s*+/?) &gt;
  | \[\+\d++\schars\]
"""
_DOMAIN = r"(?:[a-z\d][a-z\d-]{0,40}+\.){1,4}"
_TLD = r"(?:com|org|net|edu|gov|info|news|co\.uk)"
_URL_TAIL = r"""[^\s<>"]*[^\s<>".,;:!?)\]'”’]"""
LINK_REGEX = rf"""
    (?i:https?://|www\.) {_URL_TAIL}
  | (?=[\w-]{{1,41}}+\.\w)
    (?: (?i:{_DOMAIN}(?:{_TLD}|(?!he|or)[a-z]{{2}})) (?=/) {_URL_TAIL} | {_DOMAIN}{_TLD}\b )
"""
MARKUP_OR_LINK_PATTERN = re.compile(rf"{MARKUP_REGEX} | \b(?:{LINK_REGEX})", re.VERBOSE)
_BLOCK_TAGS = "p|div|br|li|h[1-6]|tr|td|blockquote|figcaption"
BLOCK_TAG_PATTERN = re.compile(rf"(?:<|&lt;)/?(?:{_BLOCK_TAGS})\b", re.IGNORECASE)
# Matches every text that `MARKUP_OR_LINK_PATTERN` matches, and is many times faster.
_PREFILTER_PATTERN = re.compile(r"[<\x1b]|&lt;|\]\]>|\[\+|://|\.\w")
_SURROGATE_PATTERN = re.compile("[\ud800-\udfff]")


def replace_surrogates(text: str) -> str:
    """Return `text` with U+FFFD for each lone surrogate, which JSON allows and UTF-8 does not."""
    return text if text.isascii() else _SURROGATE_PATTERN.sub("\ufffd", text)


def to_plain_text(text: str) -> str:
    """Return `text` repaired, with a space for each tag or link, and with entities decoded."""
    text = replace_surrogates(repair_text(text).text)
    if _PREFILTER_PATTERN.search(text):
        text = MARKUP_OR_LINK_PATTERN.sub(" ", text)
    return html.unescape(text)
