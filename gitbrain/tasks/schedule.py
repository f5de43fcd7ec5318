"""Turn --when into the fields that say when something is due."""

import os
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any

from gitbrain.base.errors import BadInput, GitbrainError
from gitbrain.projects.view import View


def fields_for(view: View, when: str | None, *, may_repeat: bool = True) -> dict[str, Any]:
    """Nothing if it was not given, and empty values for "none"."""
    if when is None:
        return {}
    if when.strip().lower() in ("none", "never", ""):
        return {"due": None, "repeat": None, "zone": None}
    first, repeat = view.clock.read_when(when)
    if repeat and not may_repeat:
        raise BadInput("bad-date", "This takes one moment, not a schedule.", 'Try "friday 9am" or "in 3 days".')
    due = first.isoformat(timespec="seconds")
    return {
        "due": due,
        "repeat": str(repeat) if repeat else None,
        "zone": _zone_name(view.clock.zone) if repeat else None,
    }


def _zone_name(callers: tzinfo | None) -> str:
    """Stored with a schedule, so that it keeps its local time on every machine."""
    from zoneinfo import ZoneInfo

    import tzlocal

    if isinstance(callers, ZoneInfo):
        return callers.key
    try:
        tzlocal.reload_localzone()
        name = tzlocal.get_localzone_name()
    except (LookupError, ValueError, OSError):
        name = None
    # With a TZ that is no zone's name, tzlocal answers with the system's zone, which is not the one in force.
    seasons = [datetime.now(UTC) + timedelta(days=days) for days in (0, 182)]
    for candidate in filter(None, (os.environ.get("TZ", "").lstrip(":"), name, "UTC")):
        with suppress(LookupError, ValueError, OSError):
            zone = ZoneInfo(candidate)
            if all(day.astimezone(zone).utcoffset() == day.astimezone(callers).utcoffset() for day in seasons):
                return candidate
    raise GitbrainError("no-zone", "This machine's time zone has no name.", "Set one, as in TZ=Europe/Berlin.")
