"""The date parser for files, feeds, `compare()` and options. docs/files.md states its rules."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from itertools import compress
from typing import Literal

lazy from dateutil import parser
lazy from dateutil.relativedelta import relativedelta

from spacy_affect.errors import InputError
from spacy_affect.files.time_zones import ZONE_NAMES, find_time_zone

# The first field of a numeric date such as 01/02/03.
type FieldOrder = Literal["day", "month", "year"]

_EXCEL_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_VALID_YEARS = range(1500, 2200)
_MAX_LENGTH = 100
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_NUMERIC_DATE = re.compile(r"(?<![\d/.:-])(\d\d?) ?([/.-]) ?(\d\d?) ?\2 ?(\d{4}|\d\d)(?!\d)")
# YYYYMMDD, then perhaps hours, minutes, seconds and a fraction. Unix time has such lengths too.
_COMPACT_DATE = re.compile(r"(\d{8})(\d\d|\d{4}|\d{6}(?:\d{3})?)?")
_NUMBER_PATTERN = re.compile(r"\d+(\.\d+)?")
_QUARTER_PATTERN = re.compile(r"(\d{4})[ -]?Q([1-4])|Q([1-4])[ -]?(\d{4})", re.IGNORECASE)
_WEEK_PATTERN = re.compile(r"(\d{4})-?W(\d\d)")
_ZONE_NAME = re.compile(rf"(?<=[\d .m])\b(?:{'|'.join(ZONE_NAMES)})\b", re.IGNORECASE)
# Spellings that dateutil rejects or misparses, each with a replacement that it parses correctly.
_SUBSTITUTIONS = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"[\u2010-\u2015\u2212]", "-"),
        (r"(:\d\d.*[+-]\d\d:?\d\d)(?:\s*\([a-z ]+\)| [a-z]{3,5})$", r"\1"),  # keep the offset
        (r"\(([a-z]{2,5})\)$", r" \1"),
        (r"\s*\([a-z ]+\)$", ""),
        (r"(?:GMT|UTC)(?=[+-]\d)", ""),  # dateutil follows POSIX, where "+1" is an hour behind
        (r"^(\d+)\.0+$", r"\1"),
        (r"^((?:19|20)\d\d)(0[1-9]|1[0-2])$", r"\1-\2"),
        (r"^(\d{4})年 ?(\d\d?)月 ?(\d\d?)日", r"\1-\2-\3"),
        (r"^(?:(?:tues|weds|thurs?)\b\.?,?|[^\W\d]{2,4}\.?,(?= \d\d? [a-z]{3}))", ""),  # weekdays
        (r"^([a-z]{3,9} \d\d?)[-/](?:[a-z]{3,9} )?\d\d?(?=, \d{4}$)", r"\1"),  # a range of days
    )
]


class AmbiguousDateError(InputError):
    """A date with several interpretations, none of which the other dates rule out."""


def _normalize_spelling(text: str) -> str:
    """Return `text` in a spelling that `_parse_text` accepts, or "" if it is too long."""
    text = text.strip().lstrip("'")
    if len(text) > _MAX_LENGTH:
        return ""
    for pattern, replacement in _SUBSTITUTIONS:
        text = pattern.sub(replacement, text)
    if quarter := _QUARTER_PATTERN.fullmatch(text):
        return f"{quarter[1] or quarter[4]}-{3 * int(quarter[2] or quarter[3]) - 2:02}"
    return _ZONE_NAME.sub(lambda match: match[0].upper(), text)


def _get_max_year() -> int:
    """Return the latest year that a two-digit year or a Unix time may denote."""
    return date.today().year + 1


def _parse_compact(digits: str) -> datetime | None:
    """Parse YYYYMMDD with an optional time, in UTC. Return None if `digits` is invalid."""
    if match := _COMPACT_DATE.fullmatch(digits):
        with suppress(ValueError):
            timestamp = datetime.fromisoformat(f"{match[1]}T{(match[2] or '00')[:6]}Z")
            return timestamp if timestamp.year in _VALID_YEARS else None
    return None


def _parse_number(text: str, is_compact: bool) -> datetime | None:
    """Parse a year, an Excel day number, YYYYMMDD with an optional time, or Unix time."""
    number = float(text)
    if number in _VALID_YEARS:
        return datetime(int(number), 1, 1, tzinfo=UTC)
    if 10_000 < number < 80_000:
        return _EXCEL_EPOCH + timedelta(days=number)
    if len(text) == len("YYYYMMDD") or (is_compact and text.startswith(("19", "20"))):
        return _parse_compact(text)
    for ticks_per_second in (1, 1e3, 1e6, 1e9):
        if 1e8 < number / ticks_per_second < 5e9:
            timestamp = datetime.fromtimestamp(number / ticks_per_second, UTC)
            return timestamp if timestamp.year <= _get_max_year() else None
    return None


def _infer_compact(texts: Sequence[str]) -> bool:
    """Return True if most long numbers in `texts` are calendar dates, and so not Unix times."""
    votes = [bool(_parse_compact(text)) for text in texts if len(text) > 8 and text.isdecimal()]
    return any(votes) and 2 * sum(votes) >= len(votes)


def _is_valid_year_first(match: re.Match[str]) -> bool:
    """Return True if each field of a `_NUMERIC_DATE` match is in its range for YY-MM-DD."""
    year, month, day = match[1], int(match[3]), int(match[4])
    is_future = _get_max_year() < 2000 + int(year) <= 2031
    return len(year) == 2 and not is_future and month <= 12 and day <= 31


def _parse_fields(match: re.Match[str], order: FieldOrder) -> date | None:
    """Return the date that a `_NUMERIC_DATE` match denotes in `order`, or None if it is invalid."""
    first, second, third = match[1], match[3], match[4]
    fields = {"day": (third, second, first), "month": (third, first, second)}
    year, month, day = map(int, fields.get(order, (first, second, third)))
    if order == "year" and not _is_valid_year_first(match):
        return None
    if year < 100:
        year += 2000 if 2000 + year <= _get_max_year() else 1900
    try:
        return date(year, month, day) if year in _VALID_YEARS else None
    except ValueError:
        return None


def _infer_order(matches: Sequence[re.Match[str]], location: str, hint: str) -> FieldOrder:
    """Return the field order that `matches` allow. Raise AmbiguousDateError if several remain."""
    orders: tuple[FieldOrder, ...] = ("day", "month", "year")
    dates = {order: [_parse_fields(match, order) for match in matches] for order in orders}
    valid_dates = {order: list(filter(None, dates[order])) for order in orders}
    year_last = max(orders[:2], key=lambda order: len(valid_dates[order]))
    if len(valid_dates["year"]) > len(valid_dates[year_last]):
        return "year"

    def reject_conflict(order: FieldOrder, other_order: FieldOrder, problem: str) -> None:
        for match, first, second in zip(matches, dates[order], dates[other_order], strict=True):
            if first and second and first != second:
                detail = f"{problem} ({first} or {second}). {hint}"
                raise AmbiguousDateError(f"{location}: in the date {match.string!r}, {detail}")

    # The order is certain if some dates are valid only in it, and none only in the other.
    validity = set(zip(map(bool, dates["day"]), map(bool, dates["month"]), strict=True))
    if len(validity & {(True, False), (False, True)}) != 1:
        reject_conflict("day", "month", "day and month could be either way round")
    # A mistyped day, such as 30 February, does not rule out an order.
    if valid_dates["year"] and all(map(_is_valid_year_first, compress(matches, dates[year_last]))):
        # With slashes or dots the year is last by convention, if the dates then span less time.
        spans = {order: max(days) - min(days) for order, days in valid_dates.items() if days}
        if matches[0][2] == "-" or spans["year"] <= spans[year_last]:
            reject_conflict("year", year_last, "the year could be first or last")
    return year_last


def _parse_text(text: str, order: FieldOrder, is_compact: bool) -> datetime | None:
    """Parse one normalized date. The result is naive only if its time zone is ambiguous."""
    if _NUMBER_PATTERN.fullmatch(text):
        return _parse_number(text, is_compact)
    if match := _NUMERIC_DATE.search(text):
        days = (_parse_fields(match, candidate) for candidate in (order, "day", "month"))
        if (day := next(filter(None, days), None)) is None:
            return None
        text = f"{text[: match.start()]}{day}{text[match.end() :]}"
    if _ISO_DATE.match(text):
        with suppress(ValueError):  # dateutil is a hundred times slower
            timestamp = datetime.fromisoformat(text)
            return timestamp if timestamp.tzinfo else timestamp.replace(tzinfo=UTC)
    try:
        if week := _WEEK_PATTERN.fullmatch(text):
            text = date.fromisocalendar(int(week[1]), int(week[2]), 1).isoformat()
        # A missing year or month shows as a difference between the results for two defaults.
        timestamp, alternative = (
            parser.parse(text, default=default, tzinfos=find_time_zone)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 1))
        )
    except ValueError, OverflowError:
        return None
    if timestamp != alternative:
        return None
    # dateutil puts a two-digit year within fifty years of today, but texts are from the past.
    if timestamp.year > _get_max_year() and str(timestamp.year) not in text:
        return timestamp - relativedelta(years=100)
    return timestamp


def parse_dates(
    texts: Sequence[str],
    location: str,
    order: FieldOrder | None = None,
    hint: str = "Add --day-first or --month-first, or --year-first for YY-MM-DD.",
    *,
    allow_local_times: bool = False,
) -> list[datetime | None]:
    """Return each of a column's `texts` in UTC, or None where it gives no year and month.

    Raises AmbiguousDateError, naming `location` and ending in `hint`, if `order` is None and the
    column allows several. An ambiguous time zone raises it too, unless `allow_local_times` is set,
    which returns such a time as written and naive.
    """
    spellings = {text: _normalize_spelling(text) for text in dict.fromkeys(texts)}
    normalized = list(spellings.values())
    matches = list(filter(None, map(_NUMERIC_DATE.search, normalized)))
    order, is_compact = order or _infer_order(matches, location, hint), _infer_compact(normalized)
    timestamps = {}
    for text, spelling in spellings.items():
        timestamp = _parse_text(spelling, order, is_compact)
        if timestamp and timestamp.year in _VALID_YEARS:
            if not timestamp.tzinfo and not allow_local_times:
                raise AmbiguousDateError(
                    f"{location}: the time zone in {text!r} is ambiguous or unknown. Replace its "
                    "name with a UTC offset, such as +05:30."
                )
            timestamps[text] = timestamp.astimezone(UTC) if timestamp.tzinfo else timestamp
    return list(map(timestamps.get, texts))


def parse_date_range(text: str, location: str) -> tuple[datetime, datetime]:
    """Return the first and last second of the day, week, month, quarter or year that `text` names.

    Both are equal if `text` has a time of day. Raises InputError, naming `location`, if `text` is
    not a date or is ambiguous.
    """
    start = None
    with suppress(AmbiguousDateError):
        (start,) = parse_dates([text], location)
    if start is None:
        raise InputError(f"{location} {text!r} is not a clear date. Write it as 2026-12-31.")
    text = text.strip()
    spelling = _normalize_spelling(text)
    if ":" in text or start.time() != datetime.min.time():
        return start, start
    if _QUARTER_PATTERN.fullmatch(text):
        duration = relativedelta(months=3)
    elif _WEEK_PATTERN.fullmatch(text):
        duration = relativedelta(weeks=1)
    elif spelling == str(start.year):
        duration = relativedelta(years=1)
    else:
        has_day = spelling.isdecimal() or len(re.findall(r"\d+|[^\W\d]{3,}", spelling)) > 2
        duration = relativedelta(days=1) if has_day else relativedelta(months=1)
    return start, start + duration - timedelta(seconds=1)
