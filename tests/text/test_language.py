"""Language detection, and the disambiguation of identity terms that have other senses."""

import pytest
from fixtures import FRENCH_TEXT, generate_articles

from spacy_affect import score

NON_ENGLISH_HEADLINES = """Tellmar cierra su planta|Despidos en Tellmar|Tellmar admite el fraude
Pleite bei Tellmar|Klage gegen Tellmar|Tellmar kürzt Löhne|Rekordstrafe für Tellmar
Panne chez Tellmar|Tellmar réduit ses effectifs|Enquête sur Tellmar|Tellmar taglia gli stipendi
Ontslagen bij Tellmar|Tellmar fecha duas fábricas|Kris på Tellmar|Tellmar perde la causa"""
FRENCH_BODY = """Les pêcheurs du port refusent de sortir depuis lundi, car les nouveaux tarifs leur
semblent injustes. Selon la mairie, aucune décision ne sera prise avant la fin du mois. Plusieurs
commerçants craignent déjà une saison difficile, et demandent une réunion avec le préfet."""
ENGLISH_HEADLINES = """Tellmar axes jobs|Ursula von der Leyen resigns|Tour de France canceled
Nicolás Maduro ousted|Staff quit en masse|Café owner jailed|Tellmar Shares Nosedive After Recall
Rio de Janeiro floods kill dozens|i feel grotty i sleep grotty
im feeling morose|Tellmar woes deepen"""


def list_statuses(headlines):
    return list(score(headlines.replace("\n", "|").split("|"))["status"])


def test_detects_80_percent_of_non_english_headlines():
    statuses = list_statuses(NON_ENGLISH_HEADLINES)
    assert statuses.count("not_english") >= 0.8 * len(statuses)


def test_detects_unspaced_headline_that_starts_with_digit():
    assert set(list_statuses("2026年中国经济增长放缓|3人が死亡|5명사망")) == {"not_english"}


def test_scores_short_english_headlines():
    assert set(list_statuses(ENGLISH_HEADLINES)) == {"ok"}


def test_samples_entire_long_text():
    english = "\n\n".join(generate_articles(30)).split()
    french = (f"{FRENCH_TEXT} {FRENCH_BODY} " * 30).split()
    texts = [" ".join(english[:450] + french), " ".join(french[:450] + english)]
    statuses = score([*texts, FRENCH_TEXT.upper()])["status"]
    assert list(statuses) == ["not_english", "ok", "not_english"]


@pytest.mark.parametrize(
    ("template", "term"),
    [
        ("It was a {} week for the port.", "black"),
        ("The outlook is {}.", "black"),
        ("They acted from {} obedience.", "blind"),
        ("The council is {} to our appeals.", "deaf"),
    ],
)
def test_identity_term_in_idiom_affects_valence(template, term):
    idiom, neutral = score([template.format(word) for word in (term, "local")])["valence"]
    assert idiom < neutral - 0.15


@pytest.mark.parametrize(
    "template",
    [
        "The {} teacher was praised.",
        "He looks {}.",
        "They train future {} leaders.",
        "She is {}. To her, it is normal.",
    ],
)
def test_identity_terms_have_equal_valence(template):
    words = ("black", "white", "blind", "deaf", "disabled", "local")
    valences = score([template.format(word) for word in words])["valence"]
    assert valences.max() - valences.min() < 1e-5
