"""Dates as people type them, and the one spelling that records store. Every date option comes here."""

import re
from datetime import UTC, date, datetime, time, tzinfo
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


def spell(moment: str) -> str:
    """An ISO time with its offset, for people: Fri 2027-01-08 09:00 +01:00."""
    parsed = datetime.fromisoformat(moment)
    return f"{parsed:%a} {moment[:10]}" + (f" {moment[11:16]} {moment[19:]}" if parsed.time() != time() else "")


def read_stored(text: str) -> str:
    """Normalise a date from a file. With no offset it is UTC, so that every machine reads it alike."""
    moment = read_written(text)
    return stamp(moment if moment.tzinfo else moment.replace(tzinfo=UTC))


def read_written(text: str) -> datetime:
    """Read a date from a file. It must include its year, and be unambiguous without the date-order setting."""
    try:
        # Nearly every date is one that gitbrain wrote.
        if len(text) in (20, 25) and text[10] == "T" and text[4] == text[7] == "-" and "1" <= text[0] <= "8":
            return datetime.fromisoformat(text)
        found = _read_phrase(text, None, Clock())
    except ValueError as error:
        cause = f" ({error})" if isinstance(error, Unreadable) else ""
        raise Unreadable(f"{text[:40]!r} is not a date such as 2027-01-31 or 2027-01-31T09:00Z{cause}") from None
    return _as_moment(found)


class Clock(NamedTuple):
    """A reader's time zone, and how they write dates."""

    zone: tzinfo | None = None
    """None stands for the machine's."""
    order: str | None = None
    """dmy or mdy, where that is known."""

    def local(self, moment: datetime) -> datetime:
        """The moment on this clock. One with no offset is taken to be on it already."""
        return localised(moment, self.zone)

    def today(self) -> date:
        return self._wall_time().date()

    def day_of(self, stored: str) -> str:
        # Midnight UTC is how a date with no time is stored, and that is the same date everywhere.
        if len(stored) == 10 or stored.endswith("T00:00:00Z"):
            return stored[:10]
        return self.local(datetime.fromisoformat(stored)).date().isoformat()

    def start_of(self, stored: str) -> str:
        """A stored moment as it is, and a bare date as the moment when it starts here."""
        return stamp(self.local(datetime.fromisoformat(stored))) if len(stored) == 10 else stored

    def read_bound(self, text: str, *, end: bool = False) -> Bound:
        """Read a date that looks back. A whole day counts from its start to its end."""
        found = self._read(text, future=False)
        if isinstance(found, datetime):
            return Bound(stamp(self.local(found)))
        return Bound(stamp(self.local(datetime.combine(found, time.max if end else time.min))), found.isoformat())

    def read_period(self, since: str | None, until: str | None) -> tuple[Bound | None, Bound | None]:
        first = self.read_bound(str(since)) if since else None
        last = self.read_bound(str(until), end=True) if until else None
        if first and last and first.moment > last.moment:
            raise BadInput("bad-date", "The period ends before it starts.", "Swap --since and --until.")
        return first, last

    def read_when(self, text: str) -> "tuple[datetime, Repeat | None]":
        """Read a date that looks ahead: the first moment, and how it repeats. A day with no time starts at 00:00."""
        try:
            repeat = read_repeat(text)
        except Unreadable as error:
            raise _bad_date(text, error, future=True) from None
        first = repeat.first(self._wall_time()) if repeat else _as_moment(self._read(text, future=True))
        return self.local(first), repeat

    def _wall_time(self) -> datetime:
        return datetime.now(self.zone).replace(tzinfo=None, microsecond=0)

    def _read(self, text: str, *, future: bool) -> date:
        try:
            return _read_phrase(text, self._wall_time(), self, future=future)
        except (ValueError, OverflowError) as error:
            raise _bad_date(text, error, future=future) from None


def localised(moment: datetime, zone: tzinfo | None) -> datetime:
    return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(zone)


def order_of_locale(name: str) -> str | None:
    """The date order, dmy or mdy, of a locale such as en_GB. None if it names no region, or one that uses both."""
    region = re.match(r"[a-z]{2,3}_([A-Z]{2})", name)
    if not region or region[1] in ("CA", "ZA", "KE", "PH", "SE", "LT"):
        return None
    return "mdy" if region[1] in ("US", "CN", "JP", "KR", "TW", "HU") else "dmy"


def read_repeat(text: str) -> "Repeat | None":
    """Read a schedule such as "every monday 9am". None if the text is not about repeating."""
    from gitbrain.base import repeats

    return repeats.read(text)


def _read_phrase(text: str, now: datetime | None, clock: Clock, *, future: bool = False) -> date:
    from gitbrain.base import phrases

    return phrases.read(text, now, order=clock.order, future=future, zone=clock.zone)


def _bad_date(text: str, error: Exception, *, future: bool) -> BadInput:
    cause = f": {error}" if isinstance(error, Unreadable) else ""
    hint = _FUTURE_EXAMPLES if future else _PAST_EXAMPLES
    if " could be " in cause:
        hint = "Write it as one of those, or run `gitbrain config set date-order dmy` (or mdy)."
    return BadInput("bad-date", f"{text[:60]!r} is not a date{cause}.", hint)


def _as_moment(found: date) -> datetime:
    return found if isinstance(found, datetime) else datetime.combine(found, time())
