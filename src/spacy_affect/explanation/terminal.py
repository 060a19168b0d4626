"""Render an explanation for a terminal, with Rich. It needs neither colour nor Unicode support."""

from collections.abc import Iterator

from rich.console import ConsoleOptions, RenderableType
from rich.table import Column, Table
from rich.text import Text

from spacy_affect.affects import NEUTRAL_BAND
from spacy_affect.errors import escape_control_characters
from spacy_affect.explanation import result
from spacy_affect.pages.colours import DARK_THEME, LIGHT_THEME, get_sign_colour
from spacy_affect.pages.formatting import format_signed

_SIGN_STYLES = {"positive": "green", "negative": "red", "neutral": ""}
_NUMERIC_HEADINGS = "no. valence tone mentions sentences probability contribution".split()
_MAX_ARC_BINS = 12
_BAR_WIDTH = 20


def _render_score(value: float | None, digits: int = 2, band: float = NEUTRAL_BAND) -> Text:
    """Render `value` with its sign, in colour unless it is within `band` of zero."""
    if value is None:
        return Text("")
    text = format_signed(value, digits).replace("−", "-")
    return Text(text, _SIGN_STYLES[get_sign_colour(value, band)])


def _create_table(*headings: str) -> Table:
    columns = (
        Column(
            heading, justify="right" if heading in _NUMERIC_HEADINGS else "left", overflow="fold"
        )
        for heading in headings
    )
    return Table(*columns, box=None, pad_edge=False)


def _render_sentence(explanation: result.ExplanationData, sentence: result.Sentence) -> Text:
    """Render `sentence` with its affect words highlighted, and a line for each mention's tone."""
    output = Text()
    for passage in explanation.split_passages(sentence):
        style = "italic " * passage.is_quoted + "dim" * (not passage.is_scored)
        for segment in passage.segments:
            text = escape_control_characters(segment.text).replace("\n", " ")
            if segment.evidence and segment.leading_affect:
                # Setting both colours keeps the word legible in any terminal theme.
                background = DARK_THEME[segment.leading_affect]
                output.append(text, f"{style} {DARK_THEME['paper']} on {background}")
                output.append(f" [{', '.join(segment.evidence.affects)}]", "dim")
            else:
                output.append(text, style.strip())
    for mention in explanation.find_rated_mentions(sentence):
        label = escape_control_characters(mention.text) + " (quoted)" * mention.quoted
        output += Text.assemble(f"\ntoward {label} ", _render_score(mention.tone))
    return output


def _render_sentences(explanation: result.ExplanationData) -> RenderableType:
    if len(explanation.sentences) == 1:
        return _render_sentence(explanation, explanation.sentences[0])
    table = _create_table("no.", "valence", "emotion", "sentence")
    for sentence in explanation.sentences:
        emotion = "" if sentence.top_emotion == "none" else sentence.top_emotion
        text = _render_sentence(explanation, sentence)
        table.add_row(str(sentence.sentence + 1), _render_score(sentence.valence), emotion, text)
    return table


def _render_targets(explanation: result.ExplanationData) -> Table:
    table = _create_table("toward", "tone", "mentions")
    for target in explanation.targets:
        name = Text(escape_control_characters(target.target))
        table.add_row(name, _render_score(target.tone), f"{target.mentions:,}")
    return table


def _render_arc(arc: result.ValenceArc, bar_character: str) -> Table:
    table = _create_table("sentences", "valence", "arc")
    for first_number, last_number, valence, _ in arc.bins:
        label = f"{first_number}-{last_number}" if last_number > first_number else str(first_number)
        bar = bar_character * round(abs(valence) / arc.axis_limit * _BAR_WIDTH)
        left, right = (bar, "") if valence < 0 else ("", bar)
        plot = Text.assemble((left.rjust(_BAR_WIDTH), "red"), "|", (right, "green"))
        table.add_row(label, _render_score(valence), plot)
    return table


def _render_emotions(explanation: result.ExplanationData, bar_character: str) -> Table:
    table = _create_table("emotion", "probability", "")
    for name, probability in explanation.emotions.items():
        bar = Text(bar_character * round(probability * _BAR_WIDTH), LIGHT_THEME[name])
        table.add_row(name, f"{probability:.2f}", bar)
    return table


def _render_top_words(explanation: result.ExplanationData) -> Table:
    table = _create_table("word", "contribution", "affects", "")
    for word in explanation.largest:
        text = Text(escape_control_characters(word.text))
        contribution = _render_score(word.contribution, 3, band=0)
        table.add_row(text, contribution, ", ".join(word.affects), "quoted" * word.quoted)
    return table


def render_terminal_output(
    explanation: result.ExplanationData, options: ConsoleOptions
) -> Iterator[RenderableType]:
    """Yield the lines and tables of `explanation`. Bars are ASCII if `options` require it."""
    if explanation.why_unscored:
        yield Text(explanation.why_unscored)
        return
    bar_character = "#" if options.ascii_only else "█"
    label = f" ({explanation.valence_label}), top emotion: {explanation.top_emotion}"
    yield Text.assemble("valence ", _render_score(explanation.valence), label, style="bold")
    yield from map(Text, explanation.notes)
    if explanation.targets:
        yield from ("", _render_targets(explanation))
    if arc := result.compute_valence_arc(explanation.sentences, _MAX_ARC_BINS):
        yield from ("", _render_arc(arc, bar_character))
    yield from ("", _render_sentences(explanation))
    yield from ("", _render_emotions(explanation, bar_character))
    if explanation.largest:
        yield from ("", _render_top_words(explanation))
