"""Notes and warnings about a report's input: excluded rows, and analyses that are not possible."""

from collections import Counter
from collections.abc import Iterable, Iterator

from spacy_affect.pages.formatting import format_percent, format_quantity
from spacy_affect.report.analysis.results import Analysis
from spacy_affect.report.config import ReportConfig
from spacy_affect.report.corpus.collection import RowCollection
from spacy_affect.report.corpus.text_store import build_excerpt
from spacy_affect.report.formatting import format_enumeration
from spacy_affect.text.links import redact_links

# The range of the groups' snippet fractions at which a warning is given.
_MIN_SNIPPET_RANGE = 0.1
# The warning names groups of at least this size, if their range alone is large enough.
_MIN_GROUP_SIZE = 5


def _truncate_value(value: str) -> str:
    return build_excerpt(value, 40)


def _iter_unscored_warnings(analysis: Analysis) -> Iterator[str]:
    """Warn of groups with at least half their articles unscored, which estimates do not show."""
    unscored = analysis.unscored_articles.drop_duplicates(["story", "group"])
    counts = unscored["group"].value_counts().sort_index()
    totals = counts + analysis.group_sizes.reindex(counts.index, fill_value=0)
    descriptions = [
        f"{analysis.group_names[group] or 'the input'} ({counts[group]:,} of {totals[group]:,})"
        for group in counts.index[2 * counts >= totals]
    ]
    if descriptions:
        groups = format_enumeration(descriptions, 10)
        text = f"Half the articles or more could not be scored in {groups}."
        if (unscored["status"] == "not_english").any():
            text += " --no-language-check scores text that does not look English."
        yield text


def _iter_snippet_warnings(analysis: Analysis) -> Iterator[str]:
    is_snippet = analysis.articles.groupby("story")["snippet"].any()
    if not is_snippet.any():
        return
    yield (
        f"{is_snippet.sum():,} of the {len(is_snippet):,} articles are snippets: a headline "
        "and the opening words. Their scores describe those words, not the whole article."
    )
    all_fractions = analysis.average_by_group("snippet")
    is_large = analysis.group_sizes.sort_index() >= _MIN_GROUP_SIZE
    for fractions in (all_fractions[is_large], all_fractions):
        if fractions.max() - fractions.min() >= _MIN_SNIPPET_RANGE:
            lowest, highest = (
                f"{format_percent(fractions[group])} in {analysis.group_names[group]}"
                for group in (fractions.idxmin(), fractions.idxmax())
            )
            yield (
                f"The groups differ in their share of snippets, from {lowest} to {highest}. "
                "Openings and whole articles score differently, so that alone can set groups "
                "apart. To get whole articles, run affect fetch --full-text."
            )
            return


def _iter_section_warnings(analysis: Analysis, collection: RowCollection) -> Iterator[str]:
    """Explain why the page has no comparison of groups, or no trend."""
    unused = [name for name in collection.input_columns if name not in collection.text_columns]
    names = format_enumeration([_truncate_value(name) for name in unused], 12)
    hint = f" The other columns: {names}." if unused else ""
    if not analysis.grouping_label:
        yield f"No column of outlets was found to compare. Name one with --by.{hint}"
    elif not analysis.has_multiple_groups:
        group = f"{analysis.grouping_label} ({analysis.group_names[analysis.group_sizes.index[0]]})"
        yield f"Every scored article has the same {group}, so no groups are compared."
    if collection.date_column is None:
        yield f"No column of dates was found, so there is no trend. Name one with --date.{hint}"
    elif not analysis.period:
        raw_date = _truncate_value(analysis.articles["raw_date"].max())
        example = f", such as “{raw_date}”" if raw_date else ""
        yield (
            f"The column “{collection.date_column}” holds no readable dates{example}, so there is "
            "no trend. Name another with --date."
        )
    elif analysis.trend is None:
        yield f"The articles fall in one {analysis.period}, so there is no trend to draw."


def iter_warnings(
    analysis: Analysis, collection: RowCollection, targets: Iterable[str]
) -> Iterator[str]:
    """Yield warnings of unscored groups, snippets, `targets` with no tone, and omitted sections."""
    yield from _iter_unscored_warnings(analysis)
    yield from _iter_snippet_warnings(analysis)
    scored_targets = [measure.subject for measure in analysis.select_measures("target")]
    for name in [name for name in targets if name not in scored_targets]:
        if analysis.stories[f"mentions_{name}"].any():
            yield f"This model gives no tone toward a target, so there is none for {name}."
        else:
            yield f"No article mentions {name}."
    yield from _iter_section_warnings(analysis, collection)


def iter_date_notes(analysis: Analysis) -> Iterator[str]:
    """Yield notes on the articles whose date is missing or an outlier, if there are dates."""
    if not analysis.period:
        return
    articles = analysis.articles.drop_duplicates(["story", "outlet"])
    if len(unparsed := articles.loc[articles["date"].isna(), "raw_date"]):
        example = f" (such as “{_truncate_value(unparsed.max())}”)" if unparsed.max() else ""
        subject = format_quantity(len(unparsed), "article has", "articles have")
        yield f"{subject} no usable date{example}, and can take no part in the trend."
    if len(outliers := articles.loc[articles["is_date_outlier"], "raw_date"]):
        dates = format_enumeration([f"“{_truncate_value(date)}”" for date in sorted(set(outliers))])
        subject = format_quantity(len(outliers), "article is", "articles are")
        yield f"{subject} dated far from the rest ({dates}), and left out of the trend only."


def iter_input_summary(
    analysis: Analysis, collection: RowCollection, config: ReportConfig
) -> Iterator[str]:
    """Yield sentences that count the rows that were read, joined, filtered and deduplicated."""
    corpus = analysis.corpus
    status_counts = corpus.stories["row_count"].groupby(analysis.scores.stories["status"]).sum()
    counts = corpus.excluded_row_counts + Counter(status_counts.to_dict())
    columns = format_enumeration(list(collection.text_columns), 8)
    yield f"Read {format_quantity(collection.input_row_count, 'row')}, with text from {columns}."
    if len(collection.rows) < collection.input_row_count:
        yield f"Rows that share a doc are one article, which makes {len(collection.rows):,}."
    if config.where:
        pairs = [f"{column}={redact_links(value)}" for column, value in config.where]
        conditions = format_enumeration(pairs)
        yield f"Only rows with {conditions} were kept, which left out {counts['not_selected']:,}."
    if config.topic:
        terms = " or ".join(f"“{term}”" for term in config.topic)
        count = counts["off_topic"]
        yield f"Only articles that mention {terms} were kept, which left out {count:,}."
    if counts["blank"] or counts["not_english"]:
        yield f"Left out: {counts['blank']:,} blank and {counts['not_english']:,} not in English."
    if count := counts["ok"] - len(analysis.stories):
        yield f"{format_quantity(count, 'duplicate was', 'duplicates were')} counted once."
    if count := (analysis.articles.groupby("story")["group"].nunique() > 1).sum():
        subject = format_quantity(count, "article is", "articles are")
        yield f"{subject} in several groups, and counted once in each."
    if count := corpus.boilerplate["key"].nunique():
        sentences = format_quantity(count, "repeated sentence")
        yield f"Left out as boilerplate: {sentences}. --keep-boilerplate keeps such sentences."
