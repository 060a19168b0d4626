"""Fictional text for the tests."""

import random

POSITIVE_TEXT = "The café's wonderful festival delighted everyone."
NEGATIVE_TEXT = "A deadly fire destroyed the mill; families are “terrified”."
NEUTRAL_TEXT = "The ferry leaves at nine, as usual."
FRENCH_TEXT = "Le gouvernement annonce de nouvelles mesures pour les agriculteurs."
INJECTION_TEXT = '"><script>alert(1)</script><img src=x onerror=alert(2)> $x^$ \x1b[2J'

EMOTION_WORDS = {
    "anger": ["furious", "angry", "outraged", "irritated", "enraged"],
    "fear": ["afraid", "frightened", "terrified", "anxious", "scared"],
    "joy": ["happy", "delighted", "cheerful", "thrilled", "joyful"],
}
_SUBJECTS = ["Growers", "Sailors", "Pupils", "Weavers", "Drivers", "Bakers", "Nurses", "Miners"]
_TOPICS = ["bridge", "harvest", "timetable", "market", "harbour", "library", "tunnel", "quarry"]
_TIMES = ["on Monday", "at noon", "last week", "this morning", "in the spring", "after the meeting"]

RSS_FEED = """<?xml version="1.0" encoding="ISO-8859-1"?>
<rss version="2.0"><channel><title>Ellery Gazette</title>
<item><title>Café wins wonderful prize</title><link>http://127.0.0.1/prize</link>
<pubDate>Tue, 03 Mar 2026 23:30:00 -0500</pubDate>
<description>&lt;p&gt;The owners are delighted.&lt;/p&gt;</description></item>
<item><title>Storm wrecks pier</title><link>http://127.0.0.1/storm</link></item>
</channel></rss>""".encode("latin-1")


def generate_labelled_sentences(count, seed=0):
    rng = random.Random(seed)
    rows = []
    for number in range(count):
        label = list(EMOTION_WORDS)[number % 3]
        subject, emotion, topic, time = map(
            rng.choice, (_SUBJECTS, EMOTION_WORDS[label], _TOPICS, _TIMES)
        )
        rows.append((f"{subject} were {emotion} about the {topic} {time}.", label))
    return rows


def generate_articles(count):
    return [
        " ".join(text for text, _ in generate_labelled_sentences(8, seed)) for seed in range(count)
    ]


def build_newsapi_article(number, **changes):
    return {
        "source": {"id": None, "name": "Ellery Gazette"},
        "author": None,
        "title": f"Harbour story {number} - Ellery Gazette",
        "description": None,
        "url": f"http://127.0.0.1/story/{number}",
        "publishedAt": "2026-03-04T10:00:00Z",
        "content": "Crews are furious about the tolls. They say that the har… [+2795 chars]",
    } | changes


def build_newsapi_response(items, total=None):
    return {"status": "ok", "totalResults": total or len(items), "articles": items}


def select_numeric_columns(table):
    return table.select_dtypes("number")
