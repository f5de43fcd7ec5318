"""A strict grammar for one day or moment. What it does not know is an error, never a guess."""

import calendar
import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from gitbrain.base.errors import Unreadable

MONTHS = "january february march april may june july august september october november december".split()
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()

_UNITS = {"minutes": "minute", "mins": "minute", "hours": "hour", "hrs": "hour", "days": "day", "weeks": "week"}
_UNITS |= {"wks": "week", "months": "month", "mos": "month", "years": "year", "yrs": "year"}
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve".split()
_DAYS = {"today": 0, "tomorrow": 1, "tmr": 1, "tmrw": 1, "yesterday": -1, "day after tomorrow": 2}
_CLOCK = (
    r"(?<![\w:./-])(?:(?P<word>noon|midday|midnight)"
    r"|(?P<hour>\d\d?)(?:[:.](?P<minute>\d\d)(?::\d\d)?)? ?(?P<half>[ap])\.?m\.?"
    r"|(?P<hour24>\d\d?)[:h](?P<minute24>\d\d)(?::(?P<second>\d\d))?|(?<=\bat )(?P<bare>\d\d?))(?![\w:./-])"
)
_FILLER = r"\b(?:at|on|the|of|by)\b|(?<=\d)(?:st|nd|rd|th)\b|[,@]|(?<=[a-z])\."


def read(
    text: str, now: datetime | None, *, order: str | None, future: bool = False, zone: tzinfo | None = None
) -> date:
    """A date, or a datetime where a time was given.

    `now` is the wall time in `zone`. Without it, only a full date is read.
    """
    if len(text) > 100:
        raise ValueError
    found = _iso(text.strip()) or _phrase(text, now, order, future, zone)
    if not 1000 <= found.year <= 9000:
        raise Unreadable("the year is out of range")
    # Python would quietly move a time that a clock change skips.
    if now and isinstance(found, datetime) and found.tzinfo is None:
        by_way_of_utc = found.replace(tzinfo=zone).astimezone(UTC).astimezone(zone)
        if by_way_of_utc.replace(tzinfo=None) != found:
            raise Unreadable("the clocks skip that time")
    return found


def split_clock(text: str) -> tuple[list[str], time | None]:
    """The words of a phrase, without its time of day, and that time."""
    text = " ".join(text.lower().split())
    if re.search(r"\d(?:st|nd|rd|th) (?:day$|week|month|mon|tue|wed|thu|fri|sat|sun)", text):
        raise Unreadable('an ordinal is read only as a day of the month, as in "monthly on the 1st"')
    text = re.sub(r"\bhalf an hour\b", "30 minutes", text)
    clock = None
    if match := re.search(_CLOCK, text):
        text, clock = f"{text[: match.start()]} {text[match.end() :]}", _clock(match)
    return re.sub(_FILLER, " ", text).split(), clock


def named(word: str, names: list[str]) -> int | None:
    """Which month or weekday a word, or its abbreviation, names."""
    word = {"weds": "wed"}.get(word, word)
    return next((place for place, name in enumerate(names) if len(word) >= 3 and name.startswith(word)), None)


def count_and_unit(text: str) -> tuple[int, str] | None:
    match = re.fullmatch(r"(\d{1,5}) ?([a-z]+)|([a-z]+) ([a-z]+)", text)
    if not match or (match[3] and match[3] not in ("a", "an", *_NUMBERS)):
        return None
    count = int(match[1]) if match[1] else _NUMBERS.index(match[3]) if match[3] in _NUMBERS else 1
    word = match[2] or match[4]
    if word == "m":
        raise Unreadable("m can be minutes or months")
    units = {unit for name, unit in _UNITS.items() if name.startswith(word) and (word != "mon" or not match[1])}
    return (count, units.pop()) if len(units) == 1 else None


def add_months(day: date, months: int, wanted_day: int | None = None) -> date:
    """Move a date by whole months. A day that the new month lacks becomes its last day."""
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(wanted_day or day.day, calendar.monthrange(year, month + 1)[1]))


def _clock(match: re.Match[str]) -> time:
    if match["word"]:
        # Midnight belongs to the day that it ends, as in "friday midnight".
        return time(23, 59) if match["word"] == "midnight" else time(12)
    hour, minute = (
        int(match["hour"] or match["hour24"] or match["bare"]),
        int(match["minute"] or match["minute24"] or 0),
    )
    if match["bare"] and 1 <= hour <= 12:
        raise Unreadable(f"say {hour}am or {hour}pm")
    if hour > 23 or minute > 59 or int(match["second"] or 0) > 59 or (match["half"] and not 1 <= hour <= 12):
        raise Unreadable("there is no such time")
    return time(
        hour % 12 + (12 if match["half"] == "p" else 0) if match["half"] else hour, minute, int(match["second"] or 0)
    )


def _iso(text: str) -> date | None:
    match = re.fullmatch(
        r"(?i)(?:[a-z]{3} )??(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[t ]+(\d\d?:\d\d[\d:.]* ?(?:z|utc|[-+][\d:]+)?))?", text
    )
    if not match:
        return None
    day = date(int(match[1]), int(match[2]), int(match[3]))
    if text[0].isalpha() and named(text[:3].lower(), WEEKDAYS) != day.weekday():
        raise Unreadable(f"that date is a {WEEKDAYS[day.weekday()].title()}")
    clock = (match[4] or "").upper().replace(" ", "").replace("UTC", "Z")
    return (
        datetime.combine(day, time.fromisoformat(f"0{clock}" if clock[1] == ":" else clock).replace(microsecond=0))
        if clock
        else day
    )


def _phrase(text: str, now: datetime | None, order: str | None, future: bool, zone: tzinfo | None) -> date:
    words, clock = split_clock(text)
    phrase = " ".join(words)
    if now and phrase == "now" and not clock:
        return now.replace(tzinfo=zone).astimezone(zone)
    span = re.fullmatch(r"(in |\+|next |last |past )?(.+?)( ago| from now)?", phrase)
    length = span and (
        count_and_unit(span[2]) or (span[1] and count_and_unit(f"a {span[2]}") if len(span[2]) > 3 else None)
    )
    if now and span and length:
        is_back = span[1] in ("last ", "past ") or span[3] == " ago"
        is_ahead = span[1] in ("in ", "+", "next ") or span[3] == " from now"
        if is_back and is_ahead:
            raise ValueError
        return _shifted(now, length[0] * (1 if is_ahead or (future and not is_back) else -1), length[1], clock, zone)
    if now is None:
        day = _calendar_day(words, None, order)[0]
    elif phrase in _DAYS:
        day = now.date() + timedelta(days=_DAYS[phrase])
    else:
        if re.search(r"\d(?:st|nd|rd|th)", text.lower()) and re.fullmatch(r"[1-9]|[12]\d|3[01]", phrase):
            days = [
                day for step in range(-2, 3) if (day := add_months(now.date(), step, int(phrase))).day == int(phrase)
            ]
        else:
            days = _days_around(words, now.date(), order, has_clock=clock is not None)
        # Of the days that fit, the next one, or for a date that looks back, the latest.
        # A calendar date that is today's means today, even if its time has passed.
        by_clock = clock if len(days) < 2 or (days[1] - days[0]).days <= 7 else None
        moments = {day: datetime.combine(day, by_clock or now.time()) for day in days}
        ahead, behind = [day for day in days if moments[day] >= now], [day for day in days if moments[day] <= now]
        day = (ahead or days)[0] if future else (behind or days)[-1]
    return datetime.combine(day, clock) if clock else day


def _shifted(now: datetime, count: int, unit: str, clock: time | None, zone: tzinfo | None) -> datetime:
    if unit in ("minute", "hour"):
        if clock:
            raise ValueError
        return (now.replace(tzinfo=zone).astimezone(UTC) + timedelta(**{unit + "s": count})).astimezone(zone)
    months = {"month": 1, "year": 12}.get(unit)
    day = add_months(now.date(), count * months) if months else now.date() + timedelta(**{unit + "s": count})
    return datetime.combine(day, clock) if clock else datetime.combine(day, now.time(), zone).astimezone(zone)


def _days_around(words: list[str], today: date, order: str | None, has_clock: bool) -> list[date]:
    """The days near today that the words could mean, in order."""
    week = [today + timedelta(days=offset) for offset in range(-7, 8)]
    if not words and has_clock:
        return week
    if words in (["end", "month"], ["end", "this", "month"]):
        return [add_months(today, months, 31) for months in (-1, 0)]
    which = words[0] if len(words) == 2 and words[0] in ("this", "next", "last") else ""
    if len(words) == 1 + bool(which) and (weekday := named(words[-1], WEEKDAYS)) is not None:
        days = [day for day in week if day.weekday() == weekday]
        return {"next": days[-1:], "last": days[:1]}.get(which, days)
    if words and (weekday := named(words[0], WEEKDAYS)) is not None:
        if days := [
            day
            for day in _calendar_day(words[1:], today, order)
            if day.weekday() == weekday and abs(day - today).days < 366
        ]:
            return days
        raise Unreadable(f"that date is no {WEEKDAYS[weekday].title()}")
    return _calendar_day(words, today, order)


def _calendar_day(words: list[str], today: date | None, order: str | None) -> list[date]:
    text = " ".join(words)
    if len(words) == 1 and (day := _iso(text)):
        return [day]
    if match := re.fullmatch(r"(\d\d?)([/.-])(\d\d?)(?:\2(\d{4}|\d\d)|\.)?", text):
        if (match[2] == "." and text.count(".") == 1) or (match[2] == "-" and len(match[4] or "") == 2):
            raise Unreadable("it can be read in more than one way")
        first, second = int(match[1]), int(match[3])
        year = int(match[4]) + (2000 if len(match[4]) == 2 else 0) if match[4] else None
        readings = {"dmy": _on(second, first, year, today), "mdy": _on(first, second, year, today)}
        possible = [days for days in readings.values() if days]
        if len(possible) == 2 and first != second and order not in readings:
            raise Unreadable(
                "it could be " + " or ".join(f"{d[0].day} {MONTHS[d[0].month - 1].title()}" for d in possible)
            )
        days = readings.get(order or "") or next(iter(possible), [])
    else:
        parts = re.findall(r"[a-z]+|\d+|[^\s/.-]", text)
        if len(parts) not in (2, 3) or (len(parts) == 3 and not re.fullmatch(r"\d{4}", parts[2])):
            raise ValueError
        number, name = sorted(parts[:2])
        if (month := named(name, MONTHS)) is None or not re.fullmatch(r"\d\d?", number):
            raise ValueError
        days = _on(month + 1, int(number), int(parts[2]) if parts[2:] else None, today)
    if not days:
        raise Unreadable("there is no such day" if today else "there is no such day, or it has no year")
    return days


def _on(month: int, day: int, year: int | None, today: date | None) -> list[date]:
    days = []
    for each in [year] if year else range(today.year - 8, today.year + 9) if today else ():
        with suppress(ValueError):
            days.append(date(each, month, day))
    return days
