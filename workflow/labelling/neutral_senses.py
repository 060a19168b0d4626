"""Model-written lists of words and senses that NRC tags, but that have no affect in news."""

NON_AFFECT_WORDS = frozenset(
    """
    academic account accountant administrative adviser agriculture airport ambassador analyst
    anchor announcement army assembly assessment assets association attorney audience author
    authority baby ballot bank banker base bill birth board budget building cabinet cable campaign
    campaigning candidate cap career case cash center church citizen civil coalition coast coming
    commerce commission committee communication community congress constitutional contact content
    continue council counsel count county court cross culture customer daily deal debate degree
    delegate delivery deputy director doctor don draft economy elect electorate electric
    electricity exchange expect fact farm feature feeling fellow food football foot forecast
    framework general goods govern government governor green ground guard haven hearing hospital
    household income information inspector institute intelligence job journalism journalist judge
    judicial judiciary jury labor land launch law lawyer leader league leave legal legislature
    letter level liberal lines machine mail main major majority management march margin mayor
    measure medical member military ministry minority mobile model money music nation network
    nomination nurse obvious offer officer official operation opposition option organization
    parliament pay payment personal pilot plan player police policy politics poll pool population
    prefer present president primary prime procedure production professional professor public
    question radio rail rating reading reporter represent resident resources result rule salary
    school scientist sea secretary senate series serve share ship shopping small soil soldier
    speech spoke star statement status store structure study subject supply system talk task tax
    teacher team technology theory thought time title top track trade trading traditional treasury
    truck university vice visit vote voter wages watch weight word working writer young
    interest like just well kind pretty quite
    """.split()
)

# Each word of a key has no affect within `rules.CUE_WINDOW_SIZE` tokens of a word of its value.
_CUES_BY_WORD_GROUP = {
    "gross": "domestic national margin income weight revenue pay profit sales tonnage",
    "shot shoot shooting": """goal ball net corner box keeper goalkeeper post wide bar penalty
        basket putt rim crossbar film filmed scene scenes camera video photo footage movie location
        espresso flu vaccine booster""",
    "strike striker attack attacker defend defender beat defeat penalty foul hit save steal": """
        goal ball midfield midfielder winger kick minute club inning innings pitch league match
        squad forward spot keeper baseball cricket football season area""",
    "strike": "deal balance chord agreement clock price",
    "beat whip crush batter": "eggs egg cream butter garlic sugar flour drum bowl mixture",
    "trust": "fund funds deed unit investment account estate hospital property",
    "security": "social council adviser number",
    "charge battery": "phone laptop car cable hours device electric lithium plug usb cell",
    "fire": "department station brigade drill exit hydrant extinguisher truck engine wood log",
    "fall": "semester term season spring autumn last next this asleep category",
    "fine": "print art arts tune dust sand powder mesh line",
    "grave": "accent",
    "mean": "average median temperature value standard",
    "patient": "hospital doctor clinic records ward nurse",
    "safe": "deposit locked combination",
    "fair": "trade book county job annual science",
    "good": "friday morning afternoon evening",
    "gain loss": "weight hearing signal",
    "peace justice": "minister ministry department chief secretary corps",
    "relief": "pitcher map carved tax",
    "depression": "tropical shallow",
    "dead": "end centre center heat battery",
    "kill": "time switch lights process",
    "wild": "card rice flowers salmon garlic mushrooms",
    "bitter sweet sour": "orange lemon chocolate potato potatoes corn cream sauce melon",
    "stress strain tension": "test steel beam cable syllable surface",
    "shock": "absorber absorbers wave",
    "alarm": "clock set",
    "war": "tug museum",
    "crash": "course helmet test",
    "cold": "water drinks storage cuts brew",
    "honor honour": "roll guard",
    "love": "tennis forty thirty fifteen",
    "negative positive": "test tested charge terminal electrode number integer",
    "resolution": "screen pixels image display",
    "bear bull": "polar grizzly teddy",
    "smash hit": "single album song chart",
    "rival opponent": "tournament round bracket",
    "free": "kick throw trade agent",
    "casualty": "insurance insurer",
    "emergency": "exit contact number",
    "waste": "collection bin bins recycling management",
}
# The same cues, by single word.
NEUTRAL_CUES: dict[str, frozenset[str]] = {}
for _words, _cues in _CUES_BY_WORD_GROUP.items():
    for _word in _words.split():
        NEUTRAL_CUES[_word] = NEUTRAL_CUES.get(_word, frozenset()) | frozenset(_cues.split())

# Words that end the name of a company or a location.
NAME_DESIGNATORS = frozenset(
    """ltd inc corp co plc llc group holdings bank airlines motors partners foundation street road
    avenue bay island park lake hill harbour college hotel""".split()
)
