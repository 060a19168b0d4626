"""The measures that a report shows, with their display labels."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from spacy_affect.affects import AFFECTS, EMOTIONS
from spacy_affect.pages.formatting import format_number, format_signed
from spacy_affect.report.formatting import capitalize_first

MeasureCategory = Literal["tone", "target", "voice", "emotion", "rate"]


@dataclass(frozen=True)
class Measure:
    """A quantity that is measured in each article.

    Attributes:
        name: Its column name.
        label: Its name on the page, where valence is called "tone".
        category: "tone" for valence, "target" for tone toward a target, "voice" for the valence
            of one voice, "emotion" for a probability, or "rate" for affect words per 1,000 words.
        subject: The affect, voice or target that it measures, if any.
    """

    name: str
    label: str
    category: MeasureCategory
    subject: str = ""

    @property
    def title(self) -> str:
        """The label for the start of a sentence or heading."""
        return capitalize_first(self.label)

    @property
    def is_signed(self) -> bool:
        """True if values range from -1 to 1, and False if they are non-negative."""
        return self.category in ("tone", "target", "voice")

    @property
    def is_primary(self) -> bool:
        """True for a primary outcome. Other measures have a stricter significance level."""
        return self.category in ("tone", "target")

    def format_value(self, value: float, digits: int = 2) -> str:
        """Format `value` with `digits` decimals, or with one if it is unsigned and at least 1."""
        if self.is_signed:
            return format_signed(value, digits)
        return format_number(value, digits if value < 1 else 1)


VALENCE = Measure("valence", "tone", "tone")
NARRATION_VALENCE = Measure("valence_narration", "tone of narration", "voice", "narration")
QUOTED_VALENCE = Measure("valence_quoted", "tone of quotations", "voice", "quoted")
_EMOTIONS = [Measure(name, name, "emotion", name) for name in EMOTIONS]
_RATES = [Measure(f"{name}_per_1000", f"{name} words per 1,000", "rate", name) for name in AFFECTS]


def find_measures(columns: Iterable[str]) -> list[Measure]:
    """Return the measures whose names are in `columns`, in display order."""
    names = list(columns)
    targets = [name.removeprefix("tone_") for name in names if name.startswith("tone_")]
    tones = [Measure(f"tone_{name}", f"tone toward {name}", "target", name) for name in targets]
    candidates = [VALENCE, *tones, NARRATION_VALENCE, QUOTED_VALENCE, *_EMOTIONS, *_RATES]
    return [measure for measure in candidates if measure.name in names]
