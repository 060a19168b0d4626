"""Detect paywall and consent notices in languages other than English."""

import re

from spacy_affect.text.language import detect_language
from spacy_affect.text.markup import to_plain_text

# A notice has both an access stem (subscription, login) and a call-to-action stem (read on, this
# article). A news report about subscriptions has only the first. The stems cover western and
# central European languages, Russian, Turkish, Arabic, Chinese, Japanese and Korean.
_ACCESS_STEMS = (
    r"\babos?\b|abonn|\babone|abbon|suscr|subscrev|subscrip[cç]i|\bassin[ae]|prenumer|\btilaa"
    r"|předplat|előfizet|\banmeld|\bmelden sie sich|\beinlogg|\binlogg|\blogg(?:a)? inn?\b|zaloguj"
    r"|connectez-vous|inicia sesión|regístr|\baccedi\b|подпис|اشترك|مشترك|订阅|訂閱|会员|會員|会員"
    r"|購読|구독|로그인"
)
_ACTION_STEMS = (
    r"lesen\b|artikel|artikkel|\binhalt|\bbereits\b|\bjetzt\b|\bschon\b|\blire\b|\blecture|réservé"
    r"|\bdéjà|-vous\b|\ble[ey]|artículo|exclusiv|\bya eres|\blegg|articolo|riservat|\bgià\b|\bler\b"
    r"|\blendo|matéria|artigo|conteúdo|\bjá é|\blezen\b|\blees\b|\bl[äæe]s[ae]?\b|\bluk|czyta"
    r"|artyku|\bčt|člán|olvas|\bcikk|\boku|чита|чтени|стать[яию]|доступ|قراءة|المقال|阅读|閱讀|全文|記事"
    r"|続き|限定|기사|읽"
)
PAYWALL_NOTICE_PATTERN = re.compile(rf"(?is)(?=.*?(?:{_ACCESS_STEMS}))(?=.*?(?:{_ACTION_STEMS}))")
CONSENT_NOTICE_PATTERN = re.compile(
    r"(?is)(?=.*?(?:cookie|traceurs|kakor|evästei))(?=.*?(?:\b(?:wir|nous|noi|wij|vi)\b|utilizamos"
    r"|usamos|utilizziamo|akzeptier|zustimm|accepte[rz]|acept|accett|aceit|używamy|используем))"
)
# Publishers write class names and ids in English, whatever the page's language.
_PAYWALL_HTML_PATTERN = re.compile(
    r"""(?i)\b(?:class|id)\s*=\s*["'][^"'<>]{0,200}?(?:pay-?wall|reg-?wall|subscri(?:ber|ption)-?"""
    r"""(?:only|wall|required))|\btype\s*=\s*["']?password"""
)
_TEXT_NODE_PATTERN = re.compile(r">([^<>]{20,300})<")
_MAX_NOTICE_WORDS = 30


def is_non_english_teaser(text: str, html: str, word_count: int) -> bool:
    """Return True if the short `text` is not English, and is a notice or a paywall's teaser.

    The extractor often drops the notice from `text`, and the patterns lack many languages, so
    the page's `html` and the `word_count` of `text` are used as well.
    """
    letters = " ".join(re.findall(r"[^\W\d_]+", to_plain_text(text)))
    if detect_language(letters) in ("en", None):
        return False
    if word_count <= _MAX_NOTICE_WORDS or _PAYWALL_HTML_PATTERN.search(html):
        return True
    return any(map(PAYWALL_NOTICE_PATTERN.match, _TEXT_NODE_PATTERN.findall(html)))
