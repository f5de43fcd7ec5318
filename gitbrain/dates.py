"""Dates as people type them, and the one spelling that records store."""

import re
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

from gitbrain.errors import BadInput, Unreadable

_MONTHS = "january february march april may june july august september october november december"
_UNIT_HOURS = {"minutes": 1 / 60, "mins": 1 / 60, "hours": 1, "hrs": 1, "days": 24, "weeks": 168}
_UNIT_HOURS |= {"months": 30 * 24, "years": 365 * 24}
_EXAMPLES = 'Try 2027-01-31, 2027-01-31T09:00, "31 Jan 2027", today, yesterday, "3 days ago" or 2w.'


class Bound(NamedTuple):
    """One end of a period, inclusive. `day` is set where the user named a whole calendar day."""

    moment: str
    day: str | None = None


def stamp(moment: datetime) -> str:
    """UTC to the second, so that stored times sort as text."""
    return moment.astimezone(UTC).replace(tzinfo=None).isoformat(timespec="seconds") + "Z"


def now() -> str:
    return stamp(datetime.now(UTC))


def local_day(stored: str) -> str:
    # Midnight UTC is how a date with no time is stored, and that is the same date everywhere.
    if stored.endswith("T00:00:00Z"):
        return stored[:10]
    return datetime.fromisoformat(stored).astimezone().date().isoformat()


def read_stored(text: str) -> str:
    """Normalise a date from a file. With no offset it is UTC, so that every machine reads it alike."""
    try:
        found = _absolute(text.strip())
        moment = found if isinstance(found, datetime) else datetime.combine(found, time())
        if not 1 < moment.year < 9999:
            raise ValueError("no time zone can show it")
        return stamp(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
    except ValueError:
        raise Unreadable(f"{text[:40]!r} is not a date such as 2027-01-31 or 2027-01-31T09:00Z") from None


def read_bound(text: str, *, end: bool = False) -> Bound:
    """Read --since or --until, in local time. A whole day counts from its start to its end."""
    try:
        found = _relative(" ".join(text.lower().split())) or _absolute(text.strip())
        if isinstance(found, datetime):
            return Bound(stamp(found))
        return Bound(stamp(datetime.combine(found, time.max if end else time.min)), found.isoformat())
    except (ValueError, OverflowError):
        raise BadInput("bad-date", f"{text[:60]!r} is not a date.", _EXAMPLES) from None


def _relative(text: str) -> date | None:
    if text in ("today", "yesterday"):
        return date.today() - timedelta(days=text == "yesterday")
    if text == "now":
        return datetime.now(UTC)
    if match := re.fullmatch(r"(\d{1,6}|an? |last |past ) ?([a-z]+)(?: ago)?", text):
        count = int(match[1]) if match[1].isdigit() else 1
        # "3m" could be minutes or months, so it is neither.
        lengths = {hours for unit, hours in _UNIT_HOURS.items() if unit.startswith(match[2])}
        if len(lengths) == 1:
            return datetime.now(UTC) - timedelta(hours=count * lengths.pop())
    return None


def _absolute(text: str) -> date:
    if match := re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[Tt ]+(\d.*))?", text):
        day = date(int(match[1]), int(match[2]), int(match[3]))
        if not match[4]:
            return day
        clock = match[4].upper().replace(" ", "").replace("UTC", "Z")
        return datetime.combine(day, time.fromisoformat("0" + clock if clock[1:2] == ":" else clock))
    words = re.findall(r"[a-z]+|\d+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text.lower()))
    if len(words) == 3 and len(words[2]) == 4:
        number, name = sorted(words[:2])
        for month, full_name in enumerate(_MONTHS.split(), 1):
            if len(name) >= 3 and full_name.startswith(name):
                return date(int(words[2]), month, int(number))
    raise ValueError(text)
