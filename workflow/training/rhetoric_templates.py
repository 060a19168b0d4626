"""Templates for synthetic sentences whose valence is not the sum of their words' valences.

`generate_targeted_sentence` also generates sentences with a tone toward a topic. All valences and
tones are model-labelled. Each generator builds all its alternatives before it chooses one, so
reordering its `choice` calls changes the sentences for a seed.
"""

import random
from collections.abc import Callable

from workflow.training import template_words as phrases
from workflow.training.template_words import ScoredText

_IDIOMS = phrases.parse_scored_phrases({
    0.55: """went off without a hitch, paid off, came up trumps, exceeded all expectations, is worth
        every penny, stole the show, went down a storm, is second to none, ticked every box, is back
        on its feet, turned the corner, made my day, is in a league of its own,
        did the trick, came through with flying colours, is a breath of fresh air, blew us away""",
    -0.55: """went down the drain, fell flat, is on its last legs, left a lot to be desired,
        missed the mark, hit rock bottom, is on thin ice, fell by
        the wayside, drives me up the wall, came apart at the seams, is not up to scratch, went
        pear-shaped, is hanging by a thread, left a sour taste, ran into the sand, is a white
        elephant, bit the dust, gets on my nerves, is going to the dogs, was a damp squib""",
})  # fmt: skip
_IMPLICIT_COMPLAINTS = phrases.parse_phrases("""
    the lift has been out of order since spring, they billed me for things I never ordered, we stood
    outside for ninety minutes, the tap water comes out brown, half the parts were missing from the
    box, my emails go unanswered, the roof lets the rain in, it stopped working on the second day,
    the bus drove straight past us, there was mould on the bread, they lost our booking, the screen
    goes dark every few minutes, the rent went up for the third time this year, we were sent from
    one desk to another all morning, the clinic has no appointments until next year, my bag went to
    another country, the zip came off in my hand, we had no electricity for a week
""")
_HARMS = phrases.parse_phrases("""
    the fighting, the epidemic, the famine, the blockade, the recession, the siege, the pain, the
    flooding, the abuse, the ordeal, the shortage, the crisis, her cancer, the bloodshed, the feud,
    the wildfire, the blackout, the panic, his illness, the persecution, the slump, the nightmare
""")
_PRAISE_VERBS = phrases.parse_phrases(
    "praised, thanked, welcomed, applauded, endorsed, credited, celebrated"
)
_BLAME_VERBS = phrases.parse_phrases(
    "condemned, blamed, denounced, mocked, criticised, rejected, slammed, sued"
)
_TOPICS = phrases.parse_phrases("""
    immigration, the tax plan, nuclear power, the health bill, free trade, the merger, fracking, the
    police, the new stadium, remote work, the treaty, the vaccine, gun control, the union,
    wind farms
""")
_NAMES = phrases.parse_phrases(
    "Okafor, Lindqvist, Novartex, Brannigan, Maria Santos, Telvora, Kowalski"
)


def _sample_opposites(rng: random.Random, words: list[ScoredText]) -> tuple[str, str, float]:
    """Return two of `words` whose valences have opposite signs, and the second one's valence."""
    word, valence = rng.choice(words)
    opposites = [other for other, other_valence in words if other_valence * valence < 0]
    return rng.choice(opposites), word, valence


def _generate_reversal(rng: random.Random) -> ScoredText:
    """Contrast a past, expected or reported view with the writer's, which sets the valence."""
    choice = rng.choice
    thing, people = choice(phrases.INANIMATE_SUBJECTS), choice(phrases.HUMAN_SUBJECTS[2:])
    old, new, valence = _sample_opposites(rng, phrases.QUALITY_ADJECTIVES)
    verbs = phrases.ATTITUDE_VERBS[:4] + phrases.ATTITUDE_VERBS[10:17]
    old_verb, new_verb, verb_valence = _sample_opposites(rng, verbs)
    but = choice([", but", "; however,", ", yet", ";", " but"])
    today = choice(["now", "these days", "today", "lately", "at present"])
    was_once = choice(["was once", "used to be", "had long been", "started out", "at first seemed"])
    consider = choice(["call", "find", "consider", "may think"])
    opinion = choice(
        ["to me it is", "I find it", "in my view it is", "I would say it is", "we found it"]
    )
    though, expected = choice(["though", "although"]), choice(["expected", "were told to expect"])
    retort = choice([f"{opinion} {new}", "I cannot agree", "they are mistaken"])
    outcome = choice(["was not", f"proved {new}", "was nothing of the kind"])
    sentences = [
        (f"{thing} {was_once} {old}{but} {today} it is {new}", 0.8 * valence),
        (f"{today} {thing} is {new}, {though} it {was_once} {old}", 0.8 * valence),
        (f"we once tended to {old_verb} {thing}{but} {today} we {new_verb} it", verb_valence),
        (f"{people} {consider} {thing} {old}{but} {retort}", 0.7 * valence),
        (f"{opinion} {new}, whatever {people} say about its being {old}", 0.7 * valence),
        (f"we {expected} {thing} to be {old}{but} it {outcome}", 0.7 * valence),
    ]
    return choice(sentences)


def _generate_answered_question(rng: random.Random) -> ScoredText:
    choice = rng.choice
    thing = choice(phrases.INANIMATE_SUBJECTS)
    quality, valence = choice(phrases.QUALITY_ADJECTIVES + phrases.EVALUATIVE_NOUN_PHRASES)
    question = choice(["is {} {}?", "was {} {}?", "would I call {} {}?", "has {} been {}?"])
    if rng.random() < 0.5:
        answer = choice(["Yes", "It is", "Certainly", "Very much so", "Without a doubt", "You bet"])
        return f"{question.format(thing, quality)} {answer}", 0.85 * valence
    answer = choice(["No", "Hardly", "Far from it", "Not in the least", "Not really", "No way"])
    return f"{question.format(thing, quality)} {answer}", -0.5 if valence > 0 else 0.3


def _generate_distant_negation(rng: random.Random) -> ScoredText:
    choice = rng.choice
    thing = choice(phrases.INANIMATE_SUBJECTS)
    quality, valence = choice(phrases.QUALITY_ADJECTIVES + phrases.EVALUATIVE_NOUN_PHRASES)
    asides = [
        "after all that has happened",
        "on the evidence so far",
        "to be frank",
        "however you look at it",
        f"whatever {choice(phrases.HUMAN_SUBJECTS)} may say",
    ]
    aside = choice(asides)
    texts = [
        f"{thing} is not, {aside}, {quality}",
        f"no one could, {aside}, describe {thing} as {quality}",
        f"we cannot, {aside}, claim that {thing} was {quality}",
        f"it would be a stretch to call {thing} {quality}",
        f"there is no reason to suppose that {thing} will be {quality}",
    ]
    return choice(texts), -0.45 if valence > 0 else 0.2


def _generate_emphatic_negation(rng: random.Random) -> ScoredText:
    """Generate a sentence in which a negator intensifies the valence instead of reversing it."""
    choice = rng.choice
    thing = choice(phrases.INANIMATE_SUBJECTS)
    quality, valence = choice(phrases.QUALITY_ADJECTIVES)
    negator, degree = choice(["never", "not once", "rarely"]), choice(["so", "this", "more"])
    texts = [
        f"{negator} have we seen anything {degree} {quality}",
        f"nothing is more {quality} than {thing}",
        f"words cannot express how {quality} {thing} was",
        f"{thing} was nothing {choice(['short of', 'less than', 'if not'])} {quality}",
        f"there is no denying that {thing} is {quality}",
        f"you will not find anything as {quality} as {thing}",
        f"we cannot {'praise' if valence > 0 else 'condemn'} {thing} enough",
    ]
    return choice(texts), max(-0.9, min(0.9, 1.2 * valence))


def _generate_unmet_expectation(rng: random.Random) -> ScoredText:
    choice = rng.choice
    thing = choice(phrases.INANIMATE_SUBJECTS)
    quality = choice([word for word, valence in phrases.QUALITY_ADJECTIVES if valence > 0.3])
    degree = choice(["", "so ", "far more "])
    wish = choice(["if only", "we wish", "would that"])
    hope_verbs = ["had hoped for", "were promised", "are still waiting for"]
    texts = [
        f"{wish} {thing} {choice(['were', 'had been'])} {quality}",
        f"{thing} {choice(['could', 'should', 'might'])} have been {degree}{quality}",
        f"{thing} was {choice(['supposed', 'meant'])} to be {quality}",
        f"we {choice(hope_verbs)} something {quality}",
        f"it would have been nice if {thing} had been {quality}",
        f"so much for {thing} being {quality}",
    ]
    return choice(texts), -0.35


def _generate_end_of_harm(rng: random.Random) -> ScoredText:
    choice = rng.choice
    harm, people = choice(_HARMS), choice(phrases.HUMAN_SUBJECTS)
    ended = choice(["is over", "has ended", "has passed", "is behind us", "has gone", "was halted"])
    survived = choice(["survived", "escaped", "overcame", "were spared", "are free of"])
    stop_verbs = ["ended", "stopped", "averted", "put a stop to"]
    texts = [
        f"{harm} {ended}{choice(['', ' at last', ' for good'])}",
        f"{people} {survived} {harm}",
        f"{choice(phrases.CAUSE_SUBJECTS)} {choice(stop_verbs)} {harm}",
    ]
    return choice(texts), 0.45


def _generate_idiom(rng: random.Random) -> ScoredText:
    idiom, valence = rng.choice(_IDIOMS)
    return f"{rng.choice(phrases.INANIMATE_SUBJECTS)} {idiom}", valence


def _generate_implicit_complaint(rng: random.Random) -> ScoredText:
    return rng.choice(_IMPLICIT_COMPLAINTS), -0.45


def _generate_hashtag(rng: random.Random) -> ScoredText:
    choice = rng.choice
    word, valence = choice(phrases.QUALITY_ADJECTIVES + phrases.EMOTION_ADJECTIVES)
    prefix = choice(["", "so ", "feeling ", "really ", "totally ", "not "])
    words = f"{prefix}{word}{choice(['', '', ' today', ' again', ' day', ' service'])}"
    hashtag = choice([words, words, words.title()]).replace(" ", "")
    valence = (-0.45 if valence > 0 else 0.2) if prefix == "not " else 0.8 * valence
    return f"{choice(phrases.NEUTRAL_CLAUSES)} #{hashtag}", valence


GENERATOR_WEIGHTS: dict[Callable[[random.Random], ScoredText], int] = {
    _generate_reversal: 18,
    _generate_answered_question: 8,
    _generate_distant_negation: 7,
    _generate_emphatic_negation: 8,
    _generate_unmet_expectation: 7,
    _generate_end_of_harm: 6,
    _generate_idiom: 7,
    _generate_implicit_complaint: 3,
    _generate_hashtag: 7,
}


def generate_targeted_sentence(rng: random.Random) -> dict[str, object]:
    """Return a row with a `text` and its `tones`: one (start, end, tone) span for a topic.

    The targets in the human-rated datasets are only people and companies.
    """
    choice = rng.choice
    topic, speaker = choice(_TOPICS), choice(_NAMES)
    quality, valence = choice(phrases.QUALITY_ADJECTIVES + phrases.EVALUATIVE_NOUN_PHRASES)
    verb, verb_tone = choice([(choice(_PRAISE_VERBS), 1), (choice(_BLAME_VERBS), -1)])
    noun, noun_valence = choice(phrases.STATE_NOUNS)
    noun_tone = 1 if noun_valence > 0 else -1
    copula = choice(["is", "has been", "proved"])
    neutral_verb = choice(["discussed", "was asked about", "will speak on"])
    people, adverbial = choice(phrases.HUMAN_SUBJECTS), choice(phrases.ADVERBIAL_PHRASES)
    sentences = [
        (f"{speaker} {verb} {topic}", verb_tone),
        (f"{people} {verb} {topic} {adverbial}", verb_tone),
        (f"{topic} {copula} {quality}, {speaker} said", 1 if valence > 0 else -1),
        (f"{topic} {choice(phrases.INCREASE_TRANSITIVE_VERBS)} {noun}", noun_tone),
        (f"{topic} {choice(phrases.DECREASE_TRANSITIVE_VERBS)} {noun}", -noun_tone),
        (f"{speaker} {neutral_verb} {topic} {choice(phrases.ADVERBIAL_PHRASES)}", 0),
    ]
    weather, _ = choice(phrases.QUALITY_ADJECTIVES)
    sentences.append((f"the session on {topic} was moved because the weather was {weather}", 0))
    text, tone = choice(sentences)
    start = text.index(topic)
    return {"text": f"{text[0].upper()}{text[1:]}.", "tones": [(start, start + len(topic), tone)]}
