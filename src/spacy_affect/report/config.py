"""The options of a report."""

from dataclasses import dataclass

from spacy_affect.files.dates import FieldOrder


@dataclass(frozen=True)
class ReportConfig:
    """The options of `affect report` that select and group articles.

    Attributes:
        by: The columns to group by. By default, the outlet column is detected by its name.
        date: The date column. By default, it is detected by its name.
        date_order: The field that comes first in an ambiguous date such as 01/02/03.
        period: The time step of trends, such as "month". By default, inferred from the dates.
        topic: Terms. If there are any, only articles that mention one of them are kept.
        where: (column, value) pairs. A row is kept if each listed column has one of its values.
        keep_boilerplate: If True, the sentences that an outlet repeats are scored too.
    """

    by: tuple[str, ...] = ()
    date: str | None = None
    date_order: FieldOrder | None = None
    period: str | None = None
    topic: tuple[str, ...] = ()
    where: tuple[tuple[str, str], ...] = ()
    keep_boilerplate: bool = False
