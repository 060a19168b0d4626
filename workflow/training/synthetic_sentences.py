"""Generate synthetic sentences with negation, contrast, degree and direction of change.

News text has few clear examples of these. Each valence is computed by rule from the model-labelled
valences in `template_words`. Reordering a generator's random draws changes its output for a seed.
"""

import random
from collections.abc import Callable

import pandas as pd

from workflow.training import rhetoric_templates
from workflow.training import template_words as phrases
from workflow.training.template_words import ScoredText

# Each item is (subjects, copulas, predicates).
_STATEMENT_PATTERNS = [
    (
        phrases.INANIMATE_SUBJECTS,
        ["is", "was", "has been", "seems", "looked", "sounds"],
        phrases.QUALITY_ADJECTIVES,
    ),
    (
        phrases.INANIMATE_SUBJECTS,
        ["is", "was", "turned out to be"],
        phrases.EVALUATIVE_NOUN_PHRASES,
    ),
    (phrases.HUMAN_SUBJECTS, ["are", "were", "feel", "seemed"], phrases.EMOTION_ADJECTIVES),
]
# The past tense, present participle, past participle and transitive verbs of each direction.
_INCREASE_VERBS = (
    phrases.INCREASE_PAST_VERBS,
    phrases.INCREASE_PRESENT_PARTICIPLES,
    phrases.INCREASE_PAST_PARTICIPLES,
    phrases.INCREASE_TRANSITIVE_VERBS,
)
_DECREASE_VERBS = (
    phrases.DECREASE_PAST_VERBS,
    phrases.DECREASE_PRESENT_PARTICIPLES,
    phrases.DECREASE_PAST_PARTICIPLES,
    phrases.DECREASE_TRANSITIVE_VERBS,
)
_QUANTITY_TEMPLATES = ["{} rates", "{} levels", "{} figures", "cases of {}", "the number of {}"]
# {0} is the conceded clause, and {1} is the main clause.
_CONTRAST_TEMPLATES = [
    "{0}, but {1}",
    "{0} but {1}",
    "{0}, yet {1}",
    "although {0}, {1}",
    "while {0}, {1}",
    "{0}; however, {1}",
    "{1}, even though {0}",
    "though {0}, {1}",
]


def _sample_quality(rng: random.Random, valence: float) -> ScoredText:
    """Return one of `QUALITY_ADJECTIVES` whose valence has the same sign as `valence`."""
    return rng.choice([pair for pair in phrases.QUALITY_ADJECTIVES if pair[1] * valence > 0])


def _generate_statement(rng: random.Random) -> ScoredText:
    subjects, copulas, predicates = rng.choice(_STATEMENT_PATTERNS)
    predicate, valence = rng.choice(predicates)
    if predicates is not phrases.EVALUATIVE_NOUN_PHRASES and rng.random() < 0.4:
        adverb, factor = rng.choice(phrases.DEGREE_ADVERBS)
        predicate, valence = f"{adverb} {predicate}", max(-0.97, min(0.97, valence * factor))
    return f"{rng.choice(subjects)} {rng.choice(copulas)} {predicate}", valence


def _generate_negation(rng: random.Random) -> ScoredText:
    choice = rng.choice
    thing, people = choice(phrases.INANIMATE_SUBJECTS), choice(phrases.HUMAN_SUBJECTS)
    quality, emotion = choice(phrases.QUALITY_ADJECTIVES), choice(phrases.EMOTION_ADJECTIVES)
    evaluation, attitude = choice(phrases.EVALUATIVE_NOUN_PHRASES), choice(phrases.ATTITUDE_VERBS)
    nouns = phrases.STATE_NOUNS + phrases.EVENT_NOUNS
    noun = choice([pair for pair in nouns if not pair[0].startswith("the ")])
    second_quality, _ = _sample_quality(rng, quality[1])
    hedge = choice(["do not think", "don't believe", "doubt that", "never thought", "can't say"])
    there_is = choice(["there was", "there is", f"{people} saw", f"{people} found"])
    absence = choice(
        ["no", "no sign of", "no evidence of", "hardly any", "no more", "no reports of"]
    )
    templates = [
        (f"{thing} {choice(phrases.NEGATED_SINGULAR_COPULAS)} {{}}", quality),
        (f"{thing} {choice(phrases.NEGATED_SINGULAR_COPULAS)} {{}}", quality),
        (f"{thing} {choice(phrases.NEGATED_SINGULAR_COPULAS[:8])} {{}}", evaluation),
        (f"{people} {choice(phrases.NEGATED_PLURAL_COPULAS)} {{}}", emotion),
        (f"{people} {choice(phrases.NEGATED_PLURAL_COPULAS)} {{}} about {thing}", emotion),
        (f"{people} {choice(phrases.NEGATED_AUXILIARIES)} {{}} {thing}", attitude),
        (
            f"{people} {hedge} {thing} {choice(['is', 'was', 'will be'])} {{}}",
            choice([quality, evaluation]),
        ),
        (f"{thing} {choice(['is', 'was'])} neither {{}} nor {second_quality}", quality),
        (f"{choice(['nobody', 'no one', 'none of them'])} {choice(['is', 'was'])} {{}}", emotion),
        (f"{there_is} {absence} {{}}", noun),
        (f"{thing} {choice(['passed', 'went ahead', 'finished', 'continued'])} without {{}}", noun),
        (f"there is nothing {{}} about {thing}", quality),
    ]
    template, (word, valence) = choice(templates)
    # A negated positive word is clearly negative, but a negated negative one only mildly positive.
    return template.format(word), -0.42 if valence > 0 else 0.18


def _generate_false_negation(rng: random.Random) -> ScoredText:
    """Generate a sentence whose negator does not govern, or does not reverse, its affect word."""
    choice = rng.choice
    thing, people = choice(phrases.INANIMATE_SUBJECTS), choice(phrases.HUMAN_SUBJECTS)
    quality, emotion = choice(phrases.QUALITY_ADJECTIVES), choice(phrases.EMOTION_ADJECTIVES)
    second_quality, _ = _sample_quality(rng, quality[1])
    could_not_be = choice(["could not be", "couldn't be", "have never been", "could not have been"])
    but_also = choice([" but also", ", it is", " but", ", it's also"])
    more_quality = choice([("better", 0.7), ("nicer", 0.7), ("worse", -0.7), ("easier", 0.5)])
    more_emotion = choice([("prouder", 0.7), ("happier", 0.7), ("sadder", -0.7), ("angrier", -0.7)])
    only = choice(["only", "just", "merely"])
    copula = choice(["could not be", "has never been", "could hardly be"])
    clause = choice(phrases.NEGATED_NEUTRAL_CLAUSES)
    templates = [
        (f"{thing} is not {only} {{}}{but_also} {second_quality}", quality),
        (f"{people} {could_not_be} more {{}}", emotion),
        (f"{people} {could_not_be} {{}}", more_emotion),
        (f"{thing} {copula} {{}}", more_quality),
        (f"{clause}{choice([', and', ';', ', but', ' and'])} {{}}", _generate_statement(rng)),
        (f"{choice(['no doubt', 'without question', 'no wonder'])} {{}}", _generate_statement(rng)),
    ]
    template, (phrase, valence) = choice(templates)
    return template.format(phrase), valence


def _generate_change(rng: random.Random) -> ScoredText:
    """Generate a sentence in which something increases, or decreases and reverses its valence."""
    choice = rng.choice
    is_plural = rng.random() < 0.5
    noun, valence = choice(phrases.EVENT_NOUNS if is_plural else phrases.STATE_NOUNS)
    is_increase = rng.random() < 0.4
    past, progressive, perfect, transitive = _INCREASE_VERBS if is_increase else _DECREASE_VERBS
    verbs = [
        choice(past),
        f"{'are' if is_plural else 'is'} {choice(progressive)}",
        f"{'have' if is_plural else 'has'} {choice(perfect)}",
    ]
    verb = choice(verbs)
    scope = choice(
        ["", "", "", " in the sector", " among workers", " at the company", " in schools"]
    )
    if rng.random() < 0.25:
        preposition = choice(["in", "over", "about", "around", "at"])
        scope = f" {preposition} {choice(phrases.INANIMATE_SUBJECTS)}"
    elif rng.random() < 0.25 and not noun.startswith("the "):
        noun = choice(_QUANTITY_TEMPLATES).format(noun)
    elif rng.random() < 0.2 and not noun.startswith("the "):
        noun = f"{choice(phrases.NOUN_MODIFIERS)} {noun}"
    change = choice(
        ["a rise", "an increase", "a surge"] if is_increase else ["a fall", "a drop", "a decline"]
    )
    texts = [
        f"{noun}{scope} {verb}",
        f"{noun}{scope} {verb}{choice(['', ' sharply', ' again', ' steadily', ' further'])}",
        f"{choice(phrases.CAUSE_SUBJECTS)} {choice(transitive)} {noun}",
        f"{choice(phrases.HUMAN_SUBJECTS)} {choice(['reported', 'saw', 'noted'])} "
        f"{change} in {noun}",
    ]
    return choice(texts), valence * (1.1 if is_increase else -0.85)


def _generate_contrast(rng: random.Random) -> ScoredText:
    """Join a concession to a main clause of the opposite sign, which dominates the valence."""
    choice = rng.choice
    concession, concession_valence = _generate_statement(rng)
    main, main_valence = choice([_generate_statement, _generate_statement, _generate_change])(rng)
    while concession_valence * main_valence > 0:
        concession, concession_valence = _generate_statement(rng)
    if rng.random() < 0.2:
        concession, concession_valence = choice(phrases.QUALITY_ADJECTIVES)
        main, main_valence = _sample_quality(rng, -concession_valence)
        thing = choice(phrases.INANIMATE_SUBJECTS)
        text = f"{thing} {choice(['is', 'was'])} {concession} but {main}"
    elif rng.random() < 0.2:
        concession, concession_valence = _sample_quality(rng, -main_valence)
        noun = choice(["start", "conditions", "reviews", "forecast", "setting", "timing"])
        text = f"{choice(['despite', 'in spite of'])} the {concession} {noun}, {main}"
    else:
        text = choice(_CONTRAST_TEMPLATES).format(concession, main)
    return text, 0.8 * main_valence + 0.15 * concession_valence


def _generate_neutral_clause(rng: random.Random) -> ScoredText:
    return rng.choice(phrases.NEUTRAL_CLAUSES + phrases.NEGATED_NEUTRAL_CLAUSES), 0.0


_GENERATOR_WEIGHTS: dict[Callable[[random.Random], ScoredText], int] = {
    _generate_statement: 20,
    _generate_negation: 28,
    _generate_false_negation: 9,
    _generate_change: 26,
    _generate_contrast: 15,
    _generate_neutral_clause: 2,
    **rhetoric_templates.GENERATOR_WEIGHTS,
}


def generate_synthetic_sentences(count: int, seed: int) -> pd.DataFrame:
    """Return up to `count` distinct sentences for `seed`, as the columns `text` and `valence`."""
    rng = random.Random(seed)
    generators = rng.choices(list(_GENERATOR_WEIGHTS), list(_GENERATOR_WEIGHTS.values()), k=count)
    valences = {}
    for generate_sentence in generators:
        text, valence = generate_sentence(rng)
        if rng.random() < 0.3 and "?" not in text:
            adverbial = rng.choice(phrases.ADVERBIAL_PHRASES)
            text = rng.choice([f"{text} {adverbial}"] * 2 + [f"{adverbial}, {text}"])
        text = " ".join(text.split())
        valences[text[0].upper() + text[1:] + rng.choice([".", ".", ".", ""])] = valence
    return pd.DataFrame({"text": list(valences), "valence": list(valences.values())})
