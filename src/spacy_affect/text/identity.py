"""Identity terms and personal names, which the models mask so that they cannot affect a score."""

_ALIAS_GROUPS = {
    "he": "she",
    "his": "her him hers",
    "he's": "she's",
    "he'd": "she'd",
    "he'll": "she'll",
    "themselves": "himself herself",
    "mr": "mrs ms mx sir madam",
    "person": "man woman guy gal lady gentleman",
    "people": "men women guys gals ladies gentlemen males females",
    "child": "boy girl son daughter",
    "children": "boys girls sons daughters",
    "parent": "mother father mom mum dad",
    "parents": "mothers fathers moms mums dads",
    "spouse": "husband wife",
    "spouses": "husbands wives",
    "partner": "boyfriend girlfriend",
    "sibling": "brother sister",
    "siblings": "brothers sisters",
    "relative": "aunt uncle niece nephew grandmother grandfather grandma grandpa",
    "spokesperson": "spokesman spokeswoman",
    "chairperson": "chairman chairwoman",
    "lawmaker": "congressman congresswoman",
    "executive": "businessman businesswoman",
    "actor": "actress",
    "waiter": "waitress",
    "local": """
        black white brown asian african european hispanic latino latina latinx caucasian arab
        indigenous aboriginal native biracial ethnic muslim islamic christian jewish jew hindu sikh
        buddhist catholic protestant mormon atheist gay lesbian bisexual homosexual heterosexual
        queer transgender trans cisgender nonbinary asexual intersex lgbt lgbtq male female deaf
        blind disabled autistic dyslexic paraplegic elderly immigrant migrant refugee foreign
        foreigner roma gypsy
    """,
    "residents": """
        blacks whites asians africans europeans hispanics latinos latinas arabs natives muslims
        christians jews hindus sikhs buddhists catholics protestants mormons atheists gays lesbians
        bisexuals homosexuals heterosexuals immigrants migrants refugees foreigners minorities
    """,
}
# Maps each identity term to the neutral word that the models use instead.
IDENTITY_ALIASES = {term: alias for alias, terms in _ALIAS_GROUPS.items() for term in terms.split()}
IDENTITY_TERMS = frozenset({*IDENTITY_ALIASES, *_ALIAS_GROUPS})

# Dictionary words that are nearly always a personal name when capitalised.
LIKELY_NAMES = frozenset(
    """
    amber constance daisy dean ebony felicity frank heather holly ivy jack jade jasmine lily pat
    pearl prudence ray rob ruby sue victor
    """.split()
)
# Words that are names if their capital is significant: in mid-sentence, or before a surname.
AMBIGUOUS_NAMES = frozenset(
    """
    hope grace faith joy love charity mercy destiny precious patience prudence constance harmony
    honor honour justice felicity bliss merry sunny happy lucky blessing glory victor earnest will
    bill mark rich frank rob sue pat chase hunter angel prince king noble young savage rose dawn
    summer autumn april may june crystal diamond pearl ruby amber ivy lily daisy holly heather
    jasmine ebony jade serenity melody miracle promise comfort gift cliff grant guy ray dean
    """.split()
)
# Capitalised words that name no person, place or party. They carry affect, so they are not masked.
UNMASKED_PROPER_NOUNS = frozenset(
    """
    i i'm i've i'd i'll mr mrs ms dr god christmas easter thanksgiving halloween valentine holocaust
    nazi nazis nazism ebola zika covid alzheimer parkinson nobel oscar olympic olympics inc ltd corp
    co plc monday tuesday wednesday thursday friday saturday sunday mondays fridays january february
    march july september october november december
    """.split()
)
