"""Compute a token's normalized spelling, and bit flags for sentence and language detection.

The low byte holds the incoming flags, which say what the token can follow. The next byte holds the
outgoing flags, which apply to the next token. One AND of two adjacent tokens' bytes therefore finds
sentence breaks and significant capitals.
"""

import html
import re
import unicodedata
from pathlib import Path

from spacy_affect.text import function_words
from spacy_affect.text.identity import AMBIGUOUS_NAMES
from spacy_affect.text.markup import BLOCK_TAG_PATTERN, MARKUP_OR_LINK_PATTERN
from spacy_affect.text.patterns import ABBREVIATION_PATTERN, EMOTICON_PATTERN, normalize_spelling

PARAGRAPH_BREAK = 1
STRONG_BREAK = 2  # ends a sentence before any word
MEDIUM_BREAK = 4  # ends a sentence before a capital, an opening quote or a bracket
WEAK_BREAK = 8  # an abbreviation or ellipsis: ends a sentence only before a typical first word
BREAK_MASK = PARAGRAPH_BREAK | STRONG_BREAK | MEDIUM_BREAK | WEAK_BREAK
MID_SENTENCE = 16  # the position does not require a capital
FULL_NAME = 32  # a first name followed by a surname
OUTGOING_SHIFT = 8  # converts between an incoming flag and its outgoing counterpart
ENDS_PARAGRAPH = PARAGRAPH_BREAK << OUTGOING_SHIFT

# These four flags use the bits that are free in the incoming and outgoing bytes.
IS_FREQUENT = 1 << 6  # one of `FREQUENT_WORDS`
IS_INFREQUENT = 1 << 7  # any other word that is not likely to be a name
SINGLE_PERIOD = 1 << 14  # a strong break if whitespace follows it
LINE_END = 1 << 15  # ends a paragraph if it follows sentence-final punctuation
WORD = 1 << 16
SKIP = 1 << 17  # markup, a link or invisible characters, which produce no token
ATTACHES_TO_NEXT = 1 << 18  # an article, auxiliary or preposition, which belongs with the next word
DOUBLE_QUOTE = 1 << 19
SINGLE_QUOTE = 1 << 20
# Set if the glyph of a quotation mark, or the punctuation before it, shows its direction.
OPENING_QUOTE = 1 << 21
CLOSING_QUOTE = 1 << 22
HAS_CAPITAL = 1 << 23
# The top bits hold a signed vote on whether the sentence is in ordinary case. One lower-case word
# that Title Case would have capitalised outweighs several capitals.
CASE_VOTE_SHIFT = 24
_LOWER_CASE_VOTE = 6 << CASE_VOTE_SHIFT
_CAPITAL_VOTE = -1 << CASE_VOTE_SHIFT
_WORD_FLAGS = WORD | PARAGRAPH_BREAK | STRONG_BREAK | MID_SENTENCE | MID_SENTENCE << OUTGOING_SHIFT

_MINOR_WORDS = frozenset(
    """a an the and but or nor for of in on at to by as with from into over via vs up off per
    is be than about after amid""".split()
)
_FIRST_WORDS = frozenset(
    """The A An He She It They We I But And However This That These Those There In If When While
    His Her Its Their Our What Some Many Yet So""".split()
)
# The words that get `ATTACHES_TO_NEXT`.
_PROCLITICS = frozenset(
    """a an the is are was were be been being am has have had do does did it's that's of to in on at
    by for with from as and""".split()
)
_CAPITALISED_PROCLITICS = frozenset(map(str.capitalize, _PROCLITICS))
_TITLES = frozenset({"mr.", "mrs.", "ms.", "dr.", "vs.", "no.", "prof.", "st."})
_CONTRACTIONS = """
    ain't aren't can't couldn't didn't doesn't don't hadn't hasn't haven't isn't mustn't needn't
    shouldn't wasn't weren't won't wouldn't i'm i've you're you've they're they've that's there's
""".split()
_RESTORED_CONTRACTIONS = {
    convert_case(word).replace("'", ""): convert_case(word)
    for word in _CONTRACTIONS
    for convert_case in (str.lower, str.capitalize, str.upper)
}
# The most frequent words of the fast model's vocabulary. The `ship` step writes this file.
FREQUENT_WORDS_PATH = Path(__file__).with_name("frequent_words.txt")
FREQUENT_WORDS = frozenset(FREQUENT_WORDS_PATH.read_text("utf-8").split())
FREQUENT_WORDS -= function_words.NON_ENGLISH
_BLANK_LINE_PATTERN = re.compile(r"\n[^\n]*\n|\r\r|[\u2029\f]")


def _compute_word_flags(word: str) -> int:
    if word.islower():
        has_vote = word not in _MINOR_WORDS and word[0].isalpha()
        return _WORD_FLAGS | ATTACHES_TO_NEXT * (word in _PROCLITICS) | _LOWER_CASE_VOTE * has_vote
    flags = _WORD_FLAGS | HAS_CAPITAL | ATTACHES_TO_NEXT * (word in _CAPITALISED_PROCLITICS)
    if word[0].isupper():
        flags |= _CAPITAL_VOTE | MEDIUM_BREAK
        flags |= WEAK_BREAK if word in _FIRST_WORDS else FULL_NAME if len(word) > 2 else 0
        if word.lower() in AMBIGUOUS_NAMES:
            flags |= FULL_NAME << OUTGOING_SHIFT
    return flags


def _classify_terminator(text: str) -> tuple[str, int]:
    """Return the spelling and the break flag of the sentence-final punctuation `text`."""
    if text.startswith(".."):
        return "...", WEAK_BREAK
    if "!" not in text and "?" not in text:
        return ".", MEDIUM_BREAK
    return "?" if "?" in text else "!!" if "!!" in text else "!", MEDIUM_BREAK


def _compute_quote_flags(token: str, normalized: str) -> int:
    flags = DOUBLE_QUOTE * ('"' in normalized) | SINGLE_QUOTE * ("'" in normalized)
    glyph = html.unescape(token)[0]
    direction = OPENING_QUOTE * (glyph in "“‘„«") | CLOSING_QUOTE * (glyph in "”’».!?")
    return flags and flags | direction


def _compute_frequency_flag(spelling: str) -> int:
    if not spelling[:1].isalpha():
        return 0
    if spelling.lower().partition("'")[0] in FREQUENT_WORDS or spelling.endswith("n't"):
        return IS_FREQUENT
    # A capitalised word may be a name, which is no evidence of the language.
    return 0 if spelling[0].isupper() and spelling.isascii() else IS_INFREQUENT


def _classify_form(token: str) -> tuple[str, int]:
    """Return the spelling of `token`, and all its flags except the frequency flag."""
    if token.isascii() and token.isalnum():
        return _RESTORED_CONTRACTIONS.get(token, token), _compute_word_flags(token)
    text = "" if MARKUP_OR_LINK_PATTERN.fullmatch(token) else normalize_spelling(token)
    if not text:
        return "", SKIP | (ENDS_PARAGRAPH if BLOCK_TAG_PATTERN.match(token) else 0)
    if text[0] in ".!?":
        spelling, break_flag = _classify_terminator(text)
        flags = PARAGRAPH_BREAK | break_flag << OUTGOING_SHIFT | SINGLE_PERIOD * (token == ".")
        return spelling, flags | _compute_quote_flags(token, text)
    if text[0] == "@" and len(text) > 1:
        return text, WORD | PARAGRAPH_BREAK
    if EMOTICON_PATTERN.fullmatch(text):
        return re.sub(r"(.)\1+", r"\1", text.lower().replace("-", "")), WORD | PARAGRAPH_BREAK
    if text[0].isalnum():
        lower = text.lower()
        if ABBREVIATION_PATTERN.fullmatch(lower) and lower not in _TITLES:
            return text, _compute_word_flags(text) | WEAK_BREAK << OUTGOING_SHIFT
        return text, _compute_word_flags(text)
    if unicodedata.category(text[0]) in ("So", "Cn"):
        return text[0], WORD | PARAGRAPH_BREAK
    if text[0] in "\"'([":
        flags = PARAGRAPH_BREAK | MEDIUM_BREAK | _compute_quote_flags(token, text)
        return text[0].replace("'", '"'), flags
    spelling = "—" if text.startswith("--") else text[0]
    return spelling, PARAGRAPH_BREAK | (MID_SENTENCE << OUTGOING_SHIFT if spelling in ",-&" else 0)


def classify_token_by_rules(token: str) -> tuple[str, int]:
    """Return the same result as `classify_token`, without its fast path."""
    spelling, flags = _classify_form(token)
    # Without its accent, a non-English word can be spelled like an English one: "für" and "fur".
    is_accented = not token.isascii() and token.isalpha() and token.islower()
    return spelling, flags | (IS_INFREQUENT if is_accented else _compute_frequency_flag(spelling))


# The flags of any other word of three or more ASCII letters depend only on its case and frequency.
_WORD_LISTS = _MINOR_WORDS, _FIRST_WORDS, _PROCLITICS, _RESTORED_CONTRACTIONS, AMBIGUOUS_NAMES
_SPECIAL_WORDS = frozenset(word.lower() for words in _WORD_LISTS for word in words)
_DEFAULT_FLAGS = {
    (word.islower(), word.lower() in FREQUENT_WORDS): classify_token_by_rules(word)[1]
    for word in ("thing", "Thing", "zzz", "Zzz")
}


def classify_token(token: str) -> tuple[str, int]:
    """Return the normalized spelling of `token`, by which models look it up, and its flags."""
    if token.isascii() and token.isalpha() and len(token) > 2:
        lower = token.lower()
        if lower not in _SPECIAL_WORDS and (token == lower or token[0] != lower[0]):
            return token, _DEFAULT_FLAGS[token == lower, lower in FREQUENT_WORDS]
    return classify_token_by_rules(token)


def compute_whitespace_flags(whitespace: str, flags: int) -> int:
    """Return the flags that `whitespace` adds to the preceding token, which has `flags`."""
    if _BLANK_LINE_PATTERN.search(whitespace):
        return ENDS_PARAGRAPH
    break_flag = STRONG_BREAK << OUTGOING_SHIFT if flags & SINGLE_PERIOD else 0
    return LINE_END * ("\n" in whitespace) | break_flag
