"""Words and phrases for the synthetic sentence templates. Their valences are model-labelled."""

ScoredText = tuple[str, float]  # a text and its valence


def parse_phrases(text: str) -> list[str]:
    """Split `text` at commas, and normalize the whitespace of each phrase."""
    return [" ".join(phrase.split()) for phrase in text.split(",")]


def parse_scored_phrases(groups: dict[float, str]) -> list[ScoredText]:
    """Return (phrase, valence) pairs from `groups`, which maps a valence to its list of phrases."""
    return [(phrase, valence) for valence, text in groups.items() for phrase in parse_phrases(text)]


INANIMATE_SUBJECTS = parse_phrases("""
    the proposal, the ruling, the service, the meal, the budget, the speech, the new law, the trip,
    this product, the road, the software, the season, their record, the deal, our room, the film,
    the outcome, the weather, the battery, the economy, his answer, her work, the programme, it,
    the situation, the system, the concert, the review, the campaign, the food, that idea, the
    project, the water, the strategy, the performance, the camera, the report, the building, this,
    the treatment, the process, the design, the ending, the outlook, the game, the neighbourhood
""")
HUMAN_SUBJECTS = parse_phrases("""
    we, they, farmers, investors, the nurses, many students, local people, customers, officials,
    the players, drivers, her neighbours, teachers, workers, some analysts, the families, fans,
    doctors, shoppers, the owners, campaigners, most readers, villagers, you, his colleagues
""")
QUALITY_ADJECTIVES = parse_scored_phrases({
    0.85: """excellent, superb, brilliant, outstanding, fantastic, amazing, wonderful, perfect,
        delightful, splendid, marvellous, awesome, terrific, glorious, magnificent, incredible""",
    0.6: """good, great, pleasant, impressive, successful, beautiful, enjoyable, nice, helpful,
        encouraging, lovely, promising, generous, fun, inspiring, healthy, popular, friendly""",
    0.4: """safe, fair, effective, reliable, useful, honest, clean, comfortable, sound, stable,
        reasonable, affordable, secure, wise, sensible, easy, efficient, worthwhile, strong""",
    0.25: "decent, acceptable, adequate, okay, satisfactory, fine",
    -0.35: "slow, dull, mediocre, costly, difficult, confusing, risky, weak, awkward, flawed",
    -0.6: """bad, poor, unfair, harmful, dangerous, disappointing, painful, ugly, unsafe, wrong,
        useless, boring, dirty, corrupt, unpleasant, worrying, stupid, rude, broken, violent""",
    -0.85: """awful, terrible, dreadful, appalling, horrible, disastrous, disgusting, atrocious,
        horrific, catastrophic, shameful, cruel, miserable, abysmal, tragic, vile""",
})  # fmt: skip
EMOTION_ADJECTIVES = parse_scored_phrases({
    0.85: "delighted, ecstatic, elated, jubilant, thrilled",
    0.55: """happy, glad, pleased, proud, grateful, hopeful, excited, optimistic, confident,
        satisfied, relieved, impressed, cheerful, enthusiastic, content, comfortable""",
    -0.55: """sad, angry, afraid, worried, upset, anxious, annoyed, disappointed, unhappy, nervous,
        frustrated, ashamed, concerned, bitter, frightened, hurt, alarmed, lonely, bored""",
    -0.8: "furious, devastated, horrified, disgusted, miserable, appalled, desperate",
})  # fmt: skip
STATE_NOUNS = parse_scored_phrases({
    0.45: """hope, confidence, trust, support, growth, progress, employment, prosperity, safety,
        optimism, profit, morale, stability, productivity, investment, freedom, happiness, success,
        life expectancy, literacy, goodwill, revenue, satisfaction, peace, quality, cooperation""",
    -0.55: """crime, violence, poverty, unemployment, pollution, corruption, hunger, fraud, fear,
        inflation, debt, disease, abuse, tension, anxiety, homelessness, suffering, pain, damage,
        mortality, the death toll, the murder rate, the deficit, the threat, the risk, racism,
        terrorism, unrest, anger, addiction, waste, panic, bullying, the danger, inequality""",
})  # fmt: skip
EVENT_NOUNS = parse_scored_phrases({
    0.45: """profits, sales, wages, earnings, jobs, hopes, savings, benefits, improvements, gains,
        donations, exports, incomes, opportunities, survival rates, rewards, recoveries""",
    -0.55: """deaths, injuries, losses, accidents, infections, attacks, killings, complaints, fears,
        layoffs, casualties, problems, delays, shortages, errors, thefts, overdoses, bankruptcies,
        worries, suicides, crashes, failures, fatalities, burglaries, side effects, threats""",
})  # fmt: skip
EVALUATIVE_NOUN_PHRASES = parse_scored_phrases({
    0.6: """a success, a triumph, a good choice, a great help, a pleasure, a victory, a bargain,
        a blessing, a smart move, an improvement, a joy, good news, a fine example""",
    -0.6: """a failure, a disaster, a mistake, a mess, a problem, a scandal, a waste of time,
        a threat, a disgrace, a bad sign, a nightmare, a crime, bad news, a tragedy""",
})  # fmt: skip
ATTITUDE_VERBS = parse_scored_phrases({
    0.55: "like, love, trust, enjoy, welcome, admire, support, recommend, respect, appreciate",
    -0.55: "hate, fear, regret, resent, dislike, distrust, dread, despise, blame, condemn",
})  # fmt: skip
# These numbers are factors by which the adverb multiplies an adjective's valence.
DEGREE_ADVERBS = parse_scored_phrases({
    1.4: """very, extremely, deeply, hugely, really, so, utterly, incredibly, truly, absolutely,
        highly, totally, immensely, profoundly, remarkably, thoroughly, exceptionally, seriously""",
    0.55: "slightly, somewhat, a little, a bit, mildly, fairly, moderately, kind of, marginally",
})  # fmt: skip
NEGATED_SINGULAR_COPULAS = parse_phrases("""
    is not, isn't, was not, wasn't, was never, is no longer, is hardly, is far from, is not at all,
    has not been, won't be, cannot be called, doesn't seem, was scarcely, is by no means,
    is anything but, has never been, is not very, wasn't really, does not look, was barely
""")
NEGATED_PLURAL_COPULAS = parse_phrases("""
    are not, aren't, were not, weren't, were never, are no longer, are hardly, are far from,
    do not feel, didn't seem, are not at all, have not been, are less than, won't be
""")
NEGATED_AUXILIARIES = parse_phrases(
    "do not, don't, did not, didn't, never, no longer, cannot, hardly, won't"
)
INCREASE_PAST_VERBS = parse_phrases("""
    rose, increased, grew, soared, climbed, surged, doubled, jumped, went up, returned, spiked,
    hit a record high, reached a new peak, kept rising, continued to grow, mounted, intensified
""")
DECREASE_PAST_VERBS = parse_phrases("""
    fell, dropped, declined, decreased, plunged, halved, went down, shrank, faded, vanished, eased,
    hit a record low, kept falling, continued to drop, plummeted, receded, disappeared, collapsed
""")
INCREASE_PRESENT_PARTICIPLES = parse_phrases(
    "rising, growing, increasing, soaring, climbing, up, on the rise, higher"
)
DECREASE_PRESENT_PARTICIPLES = parse_phrases(
    "falling, declining, dropping, shrinking, fading, down, easing, lower"
)
INCREASE_PAST_PARTICIPLES = parse_phrases(
    "risen, grown, increased, soared, climbed, doubled, surged, gone up, deepened"
)
DECREASE_PAST_PARTICIPLES = parse_phrases(
    "fallen, dropped, declined, eased, faded, halved, subsided, gone down, evaporated"
)
INCREASE_TRANSITIVE_VERBS = parse_phrases("""
    increases, raised, boosts, caused, fuels, led to, brought, will create, spreads, promotes,
    added to, doubled, means more, encourages
""")
DECREASE_TRANSITIVE_VERBS = parse_phrases("""
    reduces, cut, prevents, ended, stopped, lowers, will curb, eliminated, prevented, limits,
    halved, means less, wiped out, reduced, averted, puts an end to, helped reduce
""")
NOUN_MODIFIERS = parse_phrases("""
    child, youth, rural, urban, public, local, national, overall, annual, reported, traffic, global,
    consumer, workplace, domestic, online, quarterly, net, regional, household
""")
CAUSE_SUBJECTS = parse_phrases("""
    the measure, the change, this approach, the reform, the policy, the move, the vaccine, the rule,
    the programme, the device, the agreement, the method, the decision, the technology, it
""")
NEUTRAL_CLAUSES = parse_phrases("""
    the committee meets on Tuesday, the office opens at eight, the train stops twice, we left at
    noon, the ministry issued a statement, they moved in March, the hearing resumes next week, the
    form has two pages, the board will decide in April, the store is on the corner, I ordered it
    online, the president travels on Sunday, the police station is near the bank, the ballot takes
    place in May, the judge read the file, the army has three divisions, the hospital has six floors
""")
NEGATED_NEUTRAL_CLAUSES = parse_phrases("""
    we did not arrive before noon, it was not on the list, they didn't say when, I had never been
    there, it does not open on Sundays, nobody had announced it, there was no interval
""")
ADVERBIAL_PHRASES = parse_phrases("""
    last month, this year, in the city, across the country, since the spring, in most districts,
    over the decade, in the third quarter, according to the survey, on Wednesday, the study found,
    officials said, in recent weeks, at the plant, among young people, by 12 percent, nationwide
""")
