"""Dates as people type them, and the one spelling that records store. Every date option comes here."""

from __future__ import annotations

import os
import re
from datetime import UTC, date, datetime, time
from typing import TYPE_CHECKING, NamedTuple

from gitbrain.base.errors import BadInput, Unreadable

if TYPE_CHECKING:
    from gitbrain.base.repeats import Repeat

_PAST_EXAMPLES = 'Try 2027-01-31, 2027-01-31T09:00, "31 Jan", today, yesterday, monday, "3 days ago" or 2w.'
_FUTURE_EXAMPLES = (
    'Try "in 3 hours", "tomorrow 9am", "friday 17:00", "4 Oct", 2027-10-04, "every monday 9am", '
    '"every weekday 8:30", "every 2 weeks" or "monthly on the 1st".'
)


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
    if len(stored) == 10 or stored.endswith("T00:00:00Z"):
        return stored[:10]
    return datetime.fromisoformat(stored).astimezone().date().isoformat()


def start_of(stored: str) -> str:
    """A stored moment as it is, and a bare date as the moment when it starts here."""
    return stamp(datetime.fromisoformat(stored)) if len(stored) == 10 else stored


def spell(moment: str) -> str:
    """An ISO time with its offset, for people: Fri 2027-01-08 09:00 +01:00."""
    parsed = datetime.fromisoformat(moment)
    return f"{parsed:%a} {moment[:10]}" + (f" {moment[11:16]} {moment[19:]}" if parsed.time() != time() else "")


def read_stored(text: str) -> str:
    """Normalise a date from a file. With no offset it is UTC, so that every machine reads it alike."""
    moment = read_written(text)
    return stamp(moment if moment.tzinfo else moment.replace(tzinfo=UTC))


def read_written(text: str) -> datetime:
    """A date from a file, which must say its year, and must not depend on a setting."""
    try:
        # Nearly every date is one that gitbrain wrote.
        if len(text) in (20, 25) and text[10] == "T" and text[4] == text[7] == "-" and "1" <= text[0] <= "8":
            return datetime.fromisoformat(text)
        from gitbrain.base import phrases

        found = phrases.read(text, None, order=None)
    except ValueError as error:
        cause = f" ({error})" if isinstance(error, Unreadable) else ""
        raise Unreadable(f"{text[:40]!r} is not a date such as 2027-01-31 or 2027-01-31T09:00Z{cause}") from None
    return _as_moment(found)


def read_bound(text: str, order: str | None, *, end: bool = False) -> Bound:
    """Read a date that looks back, in local time. A whole day counts from its start to its end."""
    found = _read(text, order, future=False)
    if isinstance(found, datetime):
        return Bound(stamp(found))
    return Bound(stamp(datetime.combine(found, time.max if end else time.min)), found.isoformat())


def read_period(since: str | None, until: str | None, order: str | None) -> tuple[Bound | None, Bound | None]:
    first = read_bound(str(since), order) if since else None
    last = read_bound(str(until), order, end=True) if until else None
    if first and last and first.moment > last.moment:
        raise BadInput("bad-date", "The period ends before it starts.", "Swap --since and --until.")
    return first, last


def read_when(text: str, order: str | None) -> tuple[datetime, Repeat | None]:
    """Read a date that looks ahead: the first moment, and how it repeats. A day with no time starts at 00:00."""
    from gitbrain.base import repeats

    try:
        repeat = repeats.read(text)
    except Unreadable as error:
        raise _bad_date(text, error, future=True) from None
    if repeat:
        return repeat.first(datetime.now()).astimezone(), repeat
    return _as_moment(_read(text, order, future=True)).astimezone(), None


def order_from_locale() -> str | None:
    """Which comes first in 01/06, where the locale's region has one custom."""
    name = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_TIME", "LANG"))), "")
    region = re.match(r"[a-z]{2,3}_([A-Z]{2})", name)
    if not region or region[1] in ("CA", "ZA", "KE", "PH", "SE", "LT"):
        return None
    return "mdy" if region[1] in ("US", "CN", "JP", "KR", "TW", "HU") else "dmy"


def _read(text: str, order: str | None, *, future: bool) -> date:
    from gitbrain.base import phrases

    try:
        return phrases.read(text, datetime.now().replace(microsecond=0), order=order, future=future)
    except (ValueError, OverflowError) as error:
        raise _bad_date(text, error, future=future) from None


def _bad_date(text: str, error: Exception, *, future: bool) -> BadInput:
    cause = f": {error}" if isinstance(error, Unreadable) else ""
    hint = "Write it as one of those, or run `gitbrain config set date-order dmy` (or mdy)." * (" could be " in cause)
    return BadInput(
        "bad-date", f"{text[:60]!r} is not a date{cause}.", hint or (_FUTURE_EXAMPLES if future else _PAST_EXAMPLES)
    )


def _as_moment(found: date) -> datetime:
    return found if isinstance(found, datetime) else datetime.combine(found, time())
