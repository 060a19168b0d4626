"""The colours of the light and dark themes, by name.

Charts take these names, and CSS uses them as variables, such as `var(--joy)`. Every text colour has
a contrast ratio of at least 4.5:1 on its theme's `paper` and `panel` backgrounds.
"""

# Each value is (light theme, dark theme).
_TEXT_COLOURS = {
    "anger": ("#c0301f", "#ff8a7a"),
    "anticipation": ("#a85400", "#ffab57"),
    "disgust": ("#a1379b", "#e895e2"),
    "fear": ("#5b45b5", "#b3a4ff"),
    "joy": ("#826a00", "#ebcf47"),
    "sadness": ("#2563b0", "#7db7ff"),
    "surprise": ("#00748c", "#58d0e8"),
    "trust": ("#2f7a2b", "#86d47c"),
    "positive": ("#0b756b", "#4fcfbc"),
    "negative": ("#b03a48", "#ff8f9c"),
    "ink": ("#1f2933", "#e6eaee"),
    "muted": ("#59646f", "#a5b0bb"),
    "accent": ("#17638a", "#7cc4ea"),
}
_SURFACE_COLOURS = {
    "paper": ("#ffffff", "#14181d"),
    "panel": ("#f3f5f7", "#1f252c"),
    "rule": ("#dde2e7", "#343d47"),
    "neutral": ("#87929d", "#7d8894"),
    # The ends of a heat map's colour scale. Text in `ink` is legible on both.
    "high": ("#62bfb3", "#12665d"),
    "low": ("#ee9aa3", "#92323e"),
}
_PALETTE = [
    ("#1f6fc4", "#6cb0ff"),
    ("#d9690b", "#ffa04d"),
    ("#1c8c5a", "#55cf96"),
    ("#c2307a", "#ff85bd"),
    ("#7550c9", "#b9a0ff"),
    ("#a08500", "#e6d050"),
    ("#0b96ad", "#5fdbe8"),
    ("#7d4b2a", "#c79c7c"),
    ("#d12b26", "#ff6b61"),
    ("#4b5661", "#c3ccd5"),
]
SERIES_COLOURS = [f"series-{index}" for index in range(len(_PALETTE))]
_COLOURS = _TEXT_COLOURS | _SURFACE_COLOURS | dict(zip(SERIES_COLOURS, _PALETTE, strict=True))
LIGHT_THEME = {name: light for name, (light, _) in _COLOURS.items()}
DARK_THEME = {name: dark for name, (_, dark) in _COLOURS.items()}


def get_sign_colour(value: float, neutral_band: float = 0) -> str:
    """Return the colour name for `value`, which is "neutral" within `neutral_band` of zero."""
    if value > neutral_band:
        return "positive"
    return "negative" if value < -neutral_band else "neutral"
