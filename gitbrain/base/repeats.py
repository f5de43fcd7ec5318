"""Schedules. They run on the wall clock, so "every monday 9am" stays 09:00 when the clocks change."""

import re
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from itertools import count
from typing import NamedTuple

from gitbrain.base import phrases
from gitbrain.base.errors import Unreadable
from gitbrain.base.phrases import WEEKDAYS

_ADVERBS = {"hourly": "hour", "daily": "day", "everyday": "day", "weekly": "week", "fortnightly": "2 weeks"}
_ADVERBS |= {"monthly": "month", "quarterly": "3 months", "yearly": "year", "annually": "year"}
_GROUPS = {"weekday": (0, 1, 2, 3, 4), "workday": (0, 1, 2, 3, 4), "weekend": (5, 6)}


class Repeat(NamedTuple):
    interval: int
    unit: str
    weekdays: tuple[int, ...] = ()
    day: int | None = None
    """The day of the month. In a month that is too short, its last day is used."""
    clock: time | None = None

    def __str__(self) -> str:
        words = ["every", f"{self.interval} {self.unit}s" if self.interval > 1 else self.unit]
        if self.weekdays:
            days = (
                "weekday" if self.weekdays == _GROUPS["weekday"] else ", ".join(WEEKDAYS[day] for day in self.weekdays)
            )
            words[1:] = [days] if self.interval == 1 else [words[1], "on", days]
        return " ".join(
            [*words, *([f"on day {self.day}"] if self.day else []), *([f"{self.clock:%H:%M}"] if self.clock else [])]
        )

    def first(self, now: datetime) -> datetime:
        """The first run. One with no time of day may be today's."""
        if self.unit == "hour":
            return now.replace(second=0, microsecond=0) + timedelta(hours=self.interval)
        start = datetime.combine(now.date(), self.clock or time())
        if self.weekdays or self.day or (self.interval == 1 and self.unit == "day"):
            return self._replace(interval=1).after(start, now if self.clock else start - timedelta(seconds=1))
        return self.after(start, start)

    def after(self, anchor: datetime, moment: datetime) -> datetime:
        """The first run later than `moment`, in the series that `anchor` is a run of. All are wall-clock times."""
        if self.unit == "hour":
            step = timedelta(hours=self.interval)
            return anchor + step * max(0, (moment - anchor) // step + 1)
        runs = (datetime.combine(day, self.clock or anchor.time()) for day in self._days(anchor.date(), moment.date()))
        return next(run for run in runs if run > moment and run.date() >= anchor.date())

    def _days(self, anchor: date, near: date) -> Iterator[date]:
        size = self.interval * {"day": 1, "week": 7, "month": 1, "year": 12}[self.unit]
        if self.unit in ("month", "year"):
            passed = max(0, ((near.year - anchor.year) * 12 + near.month - anchor.month) // size)
            yield from (phrases.add_months(anchor, period * size, self.day) for period in count(passed))
        start = anchor - timedelta(days=anchor.weekday() if self.weekdays else 0)
        for period in count(max(0, (near - start).days // size)):
            yield from (start + timedelta(days=period * size + offset) for offset in self.weekdays or (0,))


def read(text: str) -> Repeat | None:
    """Read a schedule such as "every monday 9am". None if the text is not about repeating."""
    ordinal = r"(?:the )?(\d\d?(?:st|nd|rd|th))"
    text = re.sub(
        rf"(?i)^(?:every {ordinal}(?! [a-z])|(?:on )?{ordinal} of (?:every|each) month)",
        r"monthly on \1\2",
        text.strip(),
    )
    text = re.sub(r"(?i)\bmon(?:day)? ?(?:-|to) ?fri(?:day)?\b", "weekdays", text)
    words, clock = phrases.split_clock(text[:100])
    words = [word for word in " ".join(words).replace("/", " ").split() if word not in ("and", "&")]
    if words and words[0] in _ADVERBS:
        words[:1] = _ADVERBS[words[0]].split()
    elif words and words[0] in ("every", "each"):
        del words[0]
    elif not (words and all(word.endswith("days") and _weekdays(word) for word in words)):
        return None
    phrase = re.sub(r"^other ", "2 ", " ".join(words))
    shape = re.fullmatch(r"(?:(\d{1,3}|two|three|four|six) ?)?([a-z]+)(?: (.+))?", phrase)
    if not shape or len(text) > 100:
        raise Unreadable("it does not say how often")
    is_weekday = bool(_weekdays(shape[2]))
    length = phrases.count_and_unit(f"{shape[1] or 'a'} {'week' if is_weekday else shape[2]}")
    rest = (f"{shape[2]} {shape[3] or ''}" if is_weekday else shape[3] or "").split()
    if not length or not length[0] or length[1] == "minute" or (length[1] == "hour" and clock):
        raise Unreadable("it does not say how often, in hours or more")
    repeat = Repeat(*length, clock=clock and clock.replace(second=0))
    if rest and repeat.unit == "week" and all(map(_weekdays, rest)):
        return repeat._replace(weekdays=tuple(sorted({day for word in rest for day in _weekdays(word)})))
    if repeat.unit == "month" and (day := re.fullmatch(r"(?:day )?([1-9]|[12]\d|3[01])|last(?: day)?", " ".join(rest))):
        return repeat._replace(day=int(day[1] or 31))
    if rest:
        raise Unreadable(f"{' '.join(rest)!r} is no day of the {repeat.unit}")
    return repeat


def _weekdays(word: str) -> tuple[int, ...]:
    word = word.removesuffix("s") if word.endswith(("days", "ends")) else word
    place = phrases.named(word, WEEKDAYS)
    return _GROUPS.get(word) or (() if place is None else (place,))
