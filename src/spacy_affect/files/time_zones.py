"""Time zone abbreviations that have one meaning in news data."""

from datetime import timedelta, timezone, tzinfo

lazy from dateutil import tz

# CST, MST and PST are North American, as in RFC 822, and BST is British. IST, AST, GST and the like
# are omitted, because each is in common use for several zones.
_NAMES_BY_OFFSET_HOURS = {
    -10: "HST", -9: "AKST", -8: "AKDT PST", -7: "PDT MST", -6: "CST MDT", -5: "EST CDT COT PET",
    -4: "EDT", -3.5: "NST", -3: "ADT ART BRT", -2.5: "NDT", 0: "GMT UT UTC WET Z",
    1: "BST CET MET MEZ WAT WEST", 2: "CAT CEST EET MEST MESZ SAST", 3: "EAT EEST IDT MSK TRT",
    3.5: "IRST", 5: "PKT", 5.75: "NPT", 7: "ICT WIB", 8: "AWST HKT MYT PHT SGT WITA",
    9: "JST KST WIT", 9.5: "ACST", 10: "AEST", 10.5: "ACDT", 11: "AEDT", 12: "NZST", 13: "NZDT",
}  # fmt: skip
_FIXED_ZONES = {
    name: timezone(timedelta(hours=hours))
    for hours, names in _NAMES_BY_OFFSET_HOURS.items()
    for name in names.split()
}
# The offset of these depends on the date.
_REGIONS = {
    "ET": "America/New_York",
    "CT": "America/Chicago",
    "MT": "America/Denver",
    "PT": "America/Los_Angeles",
    "AET": "Australia/Sydney",
    "NZT": "Pacific/Auckland",
}
ZONE_NAMES = (*_FIXED_ZONES, *_REGIONS)


def find_time_zone(name: str | None, offset_seconds: int | None) -> tzinfo | None:
    """Return the zone for dateutil's `tzinfos`, or None if `name` is ambiguous or unknown.

    `offset_seconds` takes precedence over `name`. A time with neither is in UTC.
    """
    if offset_seconds is not None or name is None:
        return timezone(timedelta(seconds=offset_seconds or 0))
    return tz.gettz(_REGIONS[name]) if name in _REGIONS else _FIXED_ZONES.get(name)
