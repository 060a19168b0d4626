"""Select the words of the vector table, and distinguish names from words by capitalisation."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from spacy_affect.errors import require_extra
from spacy_affect.models.fast.vectors import RESERVED_WORDS
from spacy_affect.text.flags import classify_token
from spacy_affect.text.identity import AMBIGUOUS_NAMES, IDENTITY_ALIASES, UNMASKED_PROPER_NOUNS
from spacy_affect.text.patterns import TOKEN_ENTRY_PATTERN

with require_extra("release"):
    import simplemma
    import wordfreq

_MIN_COMMON_WORD_COUNT = 25
_WORD_PATTERN = re.compile(r"[a-z]+(?:'(?:t|ll|ve|re|d|m))?|(?:it|he|that|there|what|who|let)'s")
_EMOJI_BLOCKS = ((0x2600, 0x27BF), (0x2B50, 0x2B50), (0x1F300, 0x1F64F), (0x1F680, 0x1F6C5),
                 (0x1F90C, 0x1F9FF), (0x1FAE0, 0x1FAF8))  # fmt: skip
# A gloss is the text that is encoded for a token. Reserved words need one that a transformer knows.
_SPECIAL_TOKEN_GLOSSES = {
    **dict(zip(RESERVED_WORDS, ("Mr Smith", "something", "12"), strict=True)),
    **{mark: mark for mark in [*'.,!?:;"()[]-—/&#$%*+=£€', "!!", "..."]},
}
# Other emoji use their Unicode name, which for these describes the appearance, not the meaning.
_EMOJI_BY_GLOSS = {
    "happy": ":) =) :] =] ^_^ ^ 🙂 😊 ☺ 😌 🤗",
    "joyful and delighted": ":d =d :') 😀 😃 😄 😁 🥳 🎉 🙌",
    "playful fun": ";) ;d ;p :p =p 😉 😜 😛 😝 😋",
    "hilarious": "😂 🤣 😆 😹",
    "love": "<3 ❤ ♥ 💕 💖 💗 💙 💚 💛 💜 😍 🥰 😘 😻",
    "great": "👍 👏 👌 💪 😎 🤩 💯",
    "sad": ":( =( :[ =[ ;( ☹ 🙁 😞 😔 😢 😥 😿 🥺",
    "heartbreaking and sad": ":'( </3 💔 😭",
    "disappointing": ":/ =/ :| 😕 😑 👎",
    "annoying": "_ 😒 🙄 😤 🤦",
    "infuriating": "😠 😡 🤬 👿 🖕",
    "frustrating and miserable": "😩 😫 😣 😖",
    "frightening": "😨 😰 😱 😧",
    "worrying": "😟 😬 😓",
    "disgusting": "🤢 🤮 💩",
    "surprising": "😮 😯 😲 😳 🤯",
}


@dataclass(frozen=True)
class Vocabulary:
    """The entries of a vector table.

    Attributes:
        glosses: For each word, in row order, the text to encode for it.
        names: Lower-case words that are always names, and have no row of their own.
        names_if_capitalised: Words of `glosses` that count as names when they are capitalised.
    """

    glosses: dict[str, str]
    names: list[str]
    names_if_capitalised: list[str]


def _is_dictionary_word(word: str) -> bool:
    """Return True if the English dictionary has `word` with a lower-case lemma."""
    return simplemma.is_known(word, "en") and simplemma.lemmatize(word, "en").islower()


def _count_spellings(texts: Iterable[str]) -> tuple[Counter[str], Counter[str]]:
    """Count each spelling as written, and by its lower case each word capitalised mid-sentence."""
    entry_counts: Counter[str] = Counter()
    capital_counts: Counter[str] = Counter()
    for text in texts:
        entry_counts.update(TOKEN_ENTRY_PATTERN.findall(text))
        capital_counts.update(re.findall(r"(?<=[a-z,] )[A-Z][a-z]+\b", text))
    spelling_counts: Counter[str] = Counter()
    for entry, count in entry_counts.items():
        spelling_counts[classify_token(entry.strip())[0]] += count
    return spelling_counts, Counter({word.lower(): count for word, count in capital_counts.items()})


def select_vocabulary(
    news_texts: Iterable[str], other_texts: Iterable[str], size: int
) -> Vocabulary:
    """Select the `size` most frequent words of the texts and of general English, and add emoji.

    Names are detected from the capitalisation in `news_texts`. No affect lexicon is used.
    """
    news_counts, capital_counts = _count_spellings(news_texts)
    counts = news_counts + _count_spellings(other_texts)[0]
    protected = {*UNMASKED_PROPER_NOUNS, *AMBIGUOUS_NAMES}
    protected |= {*IDENTITY_ALIASES, *IDENTITY_ALIASES.values()}
    names = {
        word
        for word, count in capital_counts.items()
        if count >= 2 and count > 30 * news_counts[word] and word not in protected
        # A dictionary word needs far more evidence, as it becomes a name in lower case too.
        if count > 500 or not _is_dictionary_word(word)
    }
    general_frequencies = wordfreq.get_frequency_dict("en")
    total_count = counts.total()
    frequencies = {
        word: counts[word] / total_count
        + general_frequencies.get(word, 0) * (3 if _is_dictionary_word(word) else 0.3)
        for word in {*counts, *general_frequencies}
        if _WORD_PATTERN.fullmatch(word) and word not in names
        if counts[word] > 1 or word in general_frequencies
    }
    words = sorted(frequencies, key=lambda word: (-frequencies[word], word))[:size]
    names_if_capitalised = [
        word
        for word in words
        # A word that is common in lower case must score the same in a Title Case headline.
        if word not in protected and news_counts[word] < _MIN_COMMON_WORD_COUNT
        if capital_counts[word] > 4 * counts[word] + 2
        or not (counts[word] or _is_dictionary_word(word))
    ]
    emoji_glosses = {
        chr(code_point): name.lower()
        for first, last in _EMOJI_BLOCKS
        for code_point in range(first, last + 1)
        if (name := unicodedata.name(chr(code_point), ""))
    }
    for gloss, symbols in _EMOJI_BY_GLOSS.items():
        emoji_glosses |= dict.fromkeys(symbols.split(), gloss)
    word_glosses = {word: word for word in [*words, *IDENTITY_ALIASES.values()]}
    glosses = _SPECIAL_TOKEN_GLOSSES | word_glosses | emoji_glosses
    return Vocabulary(glosses, sorted(names), names_if_capitalised)
