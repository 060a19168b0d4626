"""Detect pages that show a paywall, login form or other notice instead of the article."""

import re
from urllib.parse import urlsplit

lazy from bs4 import BeautifulSoup

from spacy_affect.fetch import non_english_notices

PAYWALL_REASON = "paywall or login"
CONSENT_REASON = "consent wall"

# A text of up to this many words is rejected if it contains any notice.
_MAX_TEASER_WORDS = 150
# A text of up to this many words is rejected if over a quarter is notices. Longer ones never are.
_MAX_NOTICE_PAGE_WORDS = 600
_MAX_BYTES_PER_WORD = 10
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+|(?<=。)")
_SUBSCRIBE_PROMPT = (
    r"\b(?:subscri(?:be|ption)|(?:sign|log) ?(?:in|up)|register|an? (?:free )?account|member)\b"
    r"[^.!?<>]{0,60}\bto (?:(?:continue|keep) reading|read on\b|continue\b"
    r"|(?:read|view|unlock|access) (?:this|the (?:full|rest|whole)))"
    r"|\bto (?:continue reading|keep reading|read the (?:full|rest))\b[^.!?<>]{0,60}"
    r"\b(?:subscri|(?:sign|log) ?(?:in|up)\b|register)"
    r"|\bthis (?:article|story|content|post) is\b[^.!?<>]{0,40}\b(?:subscribers|members)\b"
)
# The patterns match text that addresses the reader, unlike a report about cookies or paywalls.
_ENGLISH_NOTICES = {
    PAYWALL_REASON: rf"{_SUBSCRIBE_PROMPT}|already an? (?:subscriber|member)"
    r"|you(?: have|.ve) (?:reached|used)[^.]{0,40}(?:limit|free)|forgot(?:ten)? (?:your )?password",
    CONSENT_REASON: r"\b(?:we|our partners|this (?:web)?site)\b[^.]{0,80}\b(?:uses?|store)\b"
    r"[^.]{0,60}\b(?:cookies|your device|personal data)|\b(?:accept|reject) (?:all|cookies)\b"
    r"|\b(?:your|manage) (?:consent|(?:privacy|cookie) (?:choices|settings|preferences))"
    r"|\bwe (?:value|respect|care about) your privacy|\bour use of cookies",
    "browser check": r"\b(?:enable|turn on) (?:javascript|js)\b|javascript is (?:disabled|req)"
    r"|\byou(?: are|.re) (?:a human|human|not a (?:ro)?bot)|are you a robot"
    r"|checking your browser|(?:disable|turn off) (?:your|any) ad ?block",
    "page not available": r"\bpage (?:not found|you (?:are|were) looking for|you requested)"
    r"|\b(?:not |un)available in (?:your (?:country|region|location)|most european)",
}
# Pairs of a failure reason and a function that tests one sentence. The first to apply is used.
_NOTICE_MATCHERS = [
    *((reason, re.compile(regex, re.I).search) for reason, regex in _ENGLISH_NOTICES.items()),
    (PAYWALL_REASON, non_english_notices.PAYWALL_NOTICE_PATTERN.match),
    (CONSENT_REASON, non_english_notices.CONSENT_NOTICE_PATTERN.match),
]
_BLOCKING_URL_PATTERNS = {
    PAYWALL_REASON: re.compile(r"(?:^|/)(?:log-?in|sign-?in|subscribe|paywall|register)(?:[./]|$)"),
    CONSENT_REASON: re.compile(r"(?:^|/)(?:(?:cookie-?)?consent|guce|cookiewall|gdpr)(?:[./]|$)"),
}
_NOT_FREE_PATTERN = re.compile(r'"isAccessibleForFree"\s*:\s*"?false', re.IGNORECASE)


def detect_blocking_redirect(target_url: str, link: str) -> str | None:
    """Return a failure reason if `link` redirected to a login, consent or front page, or None."""
    target, origin = urlsplit(target_url), urlsplit(link)
    target_location, origin_location = target.netloc + target.path, origin.netloc + origin.path
    for reason, pattern in _BLOCKING_URL_PATTERNS.items():
        if pattern.search(target_location) and not pattern.search(origin_location):
            return reason
    is_front_page = not target.path.strip("/") and not target.query
    return "redirected to the front page" if is_front_page and origin.path.strip("/") else None


def _count_words(text: str) -> int:
    """Count words, or estimate them from UTF-8 bytes: Chinese, Japanese and Thai have no spaces."""
    return max(len(text.split()), len(text.encode(errors="replace")) // _MAX_BYTES_PER_WORD)


def detect_paywall(text: str, html: str) -> str | None:
    """Return a failure reason if `text`, extracted from `html`, is a notice or teaser, or None."""
    if (word_count := _count_words(text)) > _MAX_NOTICE_PAGE_WORDS:
        return None
    is_short = word_count <= _MAX_TEASER_WORDS
    # A sentence with a quotation mark may be a news report that quotes a notice.
    sentences = [part for part in _SENTENCE_END.split(text) if not re.search('[“"„«]', part)]
    for reason, match_notice in _NOTICE_MATCHERS:
        notices = " ".join(filter(match_notice, sentences))
        if notices and (is_short or _count_words(notices) > word_count / 4):
            return reason
    # The extractor often drops the notice, and keeps the teaser above it.
    is_teaser = is_short and (
        re.search(_SUBSCRIBE_PROMPT, html, re.IGNORECASE)
        or non_english_notices.is_non_english_teaser(text, html, word_count)
    )
    return PAYWALL_REASON if is_teaser else None


def extract_free_html(html: str) -> str | None:
    """Return `html` without its subscriber-only elements, or None if it declares no paywall."""
    if not _NOT_FREE_PATTERN.search(html):
        return None
    # schema.org metadata names the paywalled elements by CSS class. If it names none, all are.
    metadata = "".join(filter(_NOT_FREE_PATTERN.search, re.findall(r"\{[^{}]*\}", html)))
    if not (class_names := re.findall(r'"cssSelector"\s*:\s*"\.([\w-]+)"', metadata)):
        return ""
    document = BeautifulSoup(html, "lxml")
    for element in document.find_all(class_=set(class_names).__contains__):
        element.extract()
    return str(document)
