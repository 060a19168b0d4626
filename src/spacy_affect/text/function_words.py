"""Function words, such as articles and prepositions, that indicate the language of a short text."""

ENGLISH = frozenset(
    """the of to and is are for with at on by from that this it you my your his her its their has
    have be not after i over how why what who will they she out up""".split()
)
# Western and central European languages, Turkish and Indonesian. None is a common English word.
NON_ENGLISH = frozenset(
    """
    de del el en la las los un una por para su sus se que al es y tras contra sobre entre más
    der das den dem des ein eine einen und bei beim für gegen mit nach von vom zu zum zur auf aus
    ist sind wird nicht vor wegen über unter
    le les du au aux une et dans chez avec sur contre ses sa est pas qui ce après
    il di della dei delle alla alle nel nella sul sulla che gli degli è
    da das na nas em uma ao não pelo pela
    het een van voor bij naar niet op uit aan te
    och på av för att är ikke og til
    w z się nie dla przez od
    ve bir için ile
    yang dari untuk dengan
    """.split()
)
# English words that are also function words in those languages, so they indicate no language.
AMBIGUOUS = frozenset(
    """a an am as con die do dos e hat im in ma me met no non o par per pour sin so son um war
    was""".split()
)
# Before a capital, these are usually part of a name, as in "von der Leyen".
NAME_PARTICLES = frozenset(
    "al da das de dei del della den der des di du el la le van von y zu".split()
)
