"""Model-written word lists that test whether the recognizer generalizes beyond the lexicon."""

# `compute_probe_word_scores` skips the emotion words that NRC has in any form.
EMOTION_WORDS = {
    "anger": """irked peeved miffed fuming seething apoplectic incensed riled irate livid vexed
        exasperated infuriated disgruntled aggrieved rankled galled narked pissed bristling""",
    "fear": """spooked petrified scared jittery unnerved panicky frightened daunted creepy eerie
        skittish fretful queasy rattled terrified cowering chilling antsy scary unsettled""",
    "joy": """overjoyed chuffed gleeful stoked euphoric elated tickled buoyant exultant thrilled
        jubilant beaming cheery upbeat rapturous gladdened blithe exhilarated joyous giddy""",
    "sadness": """heartbroken crestfallen downcast glum disconsolate bummed teary saddened gutted
        woebegone dejected downhearted heartsick brokenhearted morose wistful doleful sad""",
    "disgust": """yucky icky grossed nauseated repulsed sickened revolting scuzzy grody putrid
        skanky manky vomitous ew yuck revolted rancid gruesome""",
    "surprise": """flabbergasted gobsmacked dumbfounded astounded thunderstruck stupefied floored
        agog awestruck dumbstruck stunned speechless flummoxed whoa""",
}
NEUTRAL_WORDS = """
    abacus alluvial anvil aqueduct awning ballast basalt bevel bobbin bracken bulkhead burlap
    caliper carafe chassis cistern cobalt colander conifer cornice crampon culvert cuneiform
    deciduous dowel easel ellipse escarpment estuary ferrous flange fulcrum gable gasket gazebo
    girder glacial grommet gusset hexagonal igneous isthmus joist kiln lathe lattice lichen lintel
    longitudinal mallet marsupial meridian mezzanine mortise nautical oblong octagonal paprika
    parabola parquet pewter piston plinth polymer quartz rafter rhombus rivet rotor sextant shale
    silo spatula spigot sprocket stucco tarpaulin tectonic thimble topographic trapezoid trellis
    tributary trowel tundra turnstile tweed vestibule viaduct warbler wicker winch zinc corrugated
    cylindrical diagonal granular dodecahedron escutcheon finial gimbal haberdashery isobar
    mullion newel oxbow purlin quoin soffit
""".split()
