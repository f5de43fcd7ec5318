"""A stretch of days named inside a sentence, such as "last week"."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import NamedTuple

from gitbrain.base import phrases

_COUNT = r"(?:\d{1,4}|an?|one|two|three|four|five|six|seven|eight|nine|ten|few|couple of)"
_UNIT = r"(day|week|month|year)s?"
_MONTH = f"(?:{'|'.join(f'{name[:3]}(?:{name[3:]})?' for name in phrases.MONTHS)})"
_DAY = rf"today|yesterday|(?:last )?(?:{'|'.join(phrases.WEEKDAYS)})|\d{{4}}-\d\d-\d\d|{_MONTH} \d\d?|\d\d? {_MONTH}"
_PHRASE = (
    rf"(?i)(?<![\w/.-])(?:(?:in|over|during|on|from|(?P<since>since)) )?(?:"
    rf"(?:the (?:last|past)|past|last(?= {_COUNT} ))(?: (?P<span>{_COUNT}))? (?P<span_unit>{_UNIT})"
    rf"|(?P<which>this|last) (?P<unit>week|month|year)|(?P<ago>{_COUNT}) (?P<ago_unit>{_UNIT}) ago"
    rf"|(?P<part>this morning|last night|recently|lately)|(?P<day>{_DAY})"
    rf"|(?:(?<=in )|(?<=since ))(?P<month>{'|'.join(phrases.MONTHS)})(?: (?P<year>\d{{4}}))?)(?![\w/-]|\.\w|'s)"
)
_DAYS_IN = {"day": 1, "week": 7, "month": 31, "year": 366}


class Period(NamedTuple):
    phrase: str
    first: date
    last: date
    rest: str
    """The sentence without it."""


def find(text: str, today: date) -> Period | None:
    """Find a phrase in the text that names past days, and work out its first and last day.

    Weeks start on Monday. "last week" is the one before this, and "the last week" ends today.
    """
    match = re.search(_PHRASE, text)
    # "before monday" gives only one end of a period, so it is skipped rather than misread as that day.
    if match and not re.search(r"(?i)\b(?:before|after|until|between)\s*$", text[: match.start()]):
        with suppress(ValueError, OverflowError):
            first, last = _days({name: value.lower() for name, value in match.groupdict().items() if value}, today)
            rest = f"{text[: match.start()]} {text[match.end() :]}"
            return (
                Period(match[0], first, today if match["since"] else min(last, today), rest) if first <= today else None
            )
    return None


def _days(said: dict[str, str], today: date) -> tuple[date, date]:
    if unit := said.get("span_unit"):
        return today - timedelta(days=_number(said.get("span", "1")) * _DAYS_IN[unit.rstrip("s")]), today
    if "unit" in said:
        return _whole(said["unit"], today, said["which"] == "last")
    if "ago" in said:
        return _whole(said["ago_unit"].rstrip("s"), today, _number(said["ago"]))
    if "part" in said:
        return today - timedelta(days={"this morning": 0, "last night": 1}.get(said["part"], 7)), today
    if "month" in said:
        month = phrases.MONTHS.index(said["month"]) + 1
        return _whole("month", date(int(said.get("year", today.year - (month > today.month))), month, 1), 0)
    day = phrases.read(said["day"], datetime.combine(today, datetime.min.time()), order=None)
    return day, day


def _whole(unit: str, day: date, back: int) -> tuple[date, date]:
    """The first and last date of the calendar day, week, month or year that is `back` units before `day`."""
    if unit in ("day", "week"):
        first = day - timedelta(days=back * _DAYS_IN[unit] + (day.weekday() if unit == "week" else 0))
        return first, first + timedelta(days=_DAYS_IN[unit] - 1)
    months = 1 if unit == "month" else 12
    start = (day.year * 12 + day.month - 1) // months * months - back * months
    first, after = (date(count // 12, count % 12 + 1, 1) for count in (start, start + months))
    return first, after - timedelta(days=1)


def _number(word: str) -> int:
    counted = phrases.count_and_unit(f"{word} days")
    return counted[0] if counted else 3 if word == "few" else 2
