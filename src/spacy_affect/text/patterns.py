"""The regular expression that splits text into tokens, and the normalization of their spellings.

Every regex alternative either consumes what it scans or scans a bounded length, so matching takes
linear time.
"""

import html
import re
import unicodedata

from spacy_affect.text.markup import LINK_REGEX, MARKUP_REGEX

_INVISIBLE = "\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff"
_MODIFIERS = "\u0300-\u036f\ufe0e\ufe0f\u20e3\U0001f3fb-\U0001f3ff"
_TITLES = (
    "mr|mrs|ms|dr|prof|sen|rep|gov|gen|lt|col|sgt|det|capt|cmdr|adm|maj|cpl|pvt|rev|hon|pres|supt|"
    "insp|st|mt|ft|vs|jr|sr|inc|corp|co|ltd|bros|dept|univ|ave|blvd|etc|approx|jan|feb|aug|sep|"
    "sept|oct|nov|dec|calif|fla|ariz|colo|conn|mich|minn|okla|tenn|wis|va|ky|ga|md|rs"
)
_APOSTROPHE = r"['’‘ʼ`´]|&(?:amp;)?(?:\#0*39|\#x0*27|\#8217|\#x2019|apos|rsquo);"
_ACCENTED = r"&(?:[A-Za-z](?:acute|grave|uml|circ|tilde|cedil|ring|slash)|\#19[2-9]|\#2\d\d);"
_LETTERS = rf"(?:[^\W_]++|[{_MODIFIERS}]|{_ACCENTED})"
_WORD = rf"[^\W_]++(?:{_LETTERS}|(?:{_APOSTROPHE}|[{_INVISIBLE}]++|&shy;)(?=[^\W_]))*+"
_ABBREVIATION = rf"(?:[A-Za-z]\.){{2,}}+|(?i:{_TITLES})\.(?!\.)|[A-HJ-Z]\.(?!\.)|No\.(?=[\ \t]?\d)"
_EMOTICON = r"(?:[:;=]'?-?(?:\)++|\(++|[DPp/|\]\[]) | (?:<|&lt;)/?3++ | \^_?\^ | -_++-)(?![\w/])"
_CLOSER = r"""["'”’»)\]]|&(?:quot|rdquo|rsquo|apos|\#0*3[49]|\#x2[27]|\#822[01]|\#8217);"""

TOKEN_REGEX = rf"""
    (?=[A-Za-z]{{1,6}}+\.)(?:{_ABBREVIATION})
  | {MARKUP_REGEX} | {LINK_REGEX}
  | \d++(?:[.,:]\d++)++ | @\w++ | {_EMOTICON}
  | {_WORD}
  | [.!?…]++(?:{_CLOSER})*+
  | &(?:amp;)?\#?\w{{2,8}}+; | -++
  | \S[{_MODIFIERS}]*+
"""
# These alternatives match the most frequent tokens early, and do not change the result.
_SHORTCUTS = r"""
    [A-Za-z]++(?![^\s,;:!?)"”]|://) | [A-Za-z]{7,}+(?=\.(?!\S)) | [,"“”(](?![^\sA-Za-z]) | \.(?!\S)
"""
# A token entry is a token with its trailing whitespace, so a text's entries concatenate to it.
TOKEN_ENTRY_PATTERN = re.compile(rf"(?:{_SHORTCUTS} | {TOKEN_REGEX})\s*+ | \s++", re.VERBOSE)
ABBREVIATION_PATTERN = re.compile(r"(?:[a-z]+\.)+")
EMOTICON_PATTERN = re.compile(_EMOTICON, re.VERBOSE)

# The sequences that can span a space: markup, "No. 1", and a blank line that contains spaces.
_SPANNING_PATTERN = re.compile(rf"{MARKUP_REGEX} | No\.\ (?=\d) | \n\s++", re.VERBOSE)
_OTHER_SPACES = "".join(filter(str.isspace, map(chr, range(0x3001)))).replace(" ", "")
# `mask_inner_whitespace` is needed only for a text that contains one of these substrings.
INNER_WHITESPACE_MARKERS = ("<", "[+", "&lt;", "No.", *(space + " " for space in _OTHER_SPACES))
_IGNORED_PATTERN = re.compile(f"[{_INVISIBLE}{_MODIFIERS}\ufffd\x00-\x08\x0e-\x1b\x7f]")
_PUNCTUATION_TABLE = str.maketrans("’‘ʼ`´“”„«»–−‐‑―", "'''''\"\"\"\"\"—---—")


def _replace_with_tabs(match: re.Match[str]) -> str:
    masked = match[0].replace(" ", "\t")
    return masked if masked.isspace() else masked.replace("\n", "\t")


def mask_inner_whitespace(text: str) -> str:
    """Return `text` with tabs for the whitespace inside tokens, so that spaces delimit tokens."""
    return _SPANNING_PATTERN.sub(_replace_with_tabs, text)


def normalize_spelling(token: str) -> str:
    """Return `token` without entities, accents, ligatures, curly quotes or invisible characters."""
    if token.isascii() and token.isalnum():
        return token
    token = html.unescape(html.unescape(token)).translate(_PUNCTUATION_TABLE)
    return _IGNORED_PATTERN.sub("", unicodedata.normalize("NFKD", token)).strip()
