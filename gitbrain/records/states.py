"""What events make of a task, a goal or a lead. Nothing here is stored, so machines cannot disagree."""

from __future__ import annotations

from datetime import UTC, datetime, tzinfo
from typing import Any

from gitbrain.base import dates
from gitbrain.records.fields import Event, Fields
from gitbrain.records.record import Record, digest

STATES = ("dropped", "done", "waiting", "open")
"""Where two machines set a state at once, the later one here wins: what may still be owed stays in sight."""
OWED = ("open", "waiting")
CLOSED_STAGES = ("won", "lost")

_BY_HAND = {"todo": "open", "closed": "done", "completed": "done", "cancelled": "dropped", "retracted": "dropped"}


def turn_of(event: Event) -> int:
    """Events are ordered by a count, not by a clock."""
    return int(event["turn"]) if event.get("turn", "").isdecimal() else 0


def next_turn(record: Record) -> int:
    return 1 + max(map(turn_of, record.fields.get("events", ())), default=0)


def last_state(record: Record) -> str:
    written = _BY_HAND.get(record.written_status, record.written_status)
    if written in STATES:
        return written
    turns = ((turn_of(event), rank) for rank, state in enumerate(STATES) for event in record.events(state))
    return STATES[max(turns, default=(0, -1))[1]]


def task_state(record: Record) -> str:
    """A repeating task that is done is still owed its next run."""
    state = last_state(record)
    return "open" if state == "done" and "repeat" in record.fields and not record.written_status else state


def lead_state(record: Record) -> str:
    stage = str(record.fields.get("stage")).removeprefix("closed-")
    return stage if stage in CLOSED_STAGES else "open"


def series_of(record: Record) -> str:
    """Names a schedule, so that the runs done under an earlier one do not count."""
    return digest(f"{record.fields.get('due')} {record.fields.get('repeat')}")[:8]


def runs_done(record: Record) -> list[Event]:
    return [event for event in record.events("done") if event.get("series") == series_of(record)]


def due_of(record: Record) -> datetime | None:
    fields = record.fields
    written = datetime.fromisoformat(fields["due"]) if "due" in fields else None
    if "repeat" not in fields:
        return written and written.astimezone()
    from gitbrain.base import repeats

    repeat, zone = repeats.read(fields["repeat"]), _zone(fields.get("zone"))
    assert repeat

    def wall(moment: datetime) -> datetime:
        return moment.astimezone(zone).replace(tzinfo=None) if moment.tzinfo else moment

    due = anchor = wall(written) if written else repeat.first(wall(datetime.fromisoformat(fields["created"])))
    done = runs_done(record)
    # The next run follows both the one that was done and the doing of it: missed runs count as one.
    if marks := [wall(moment) for event in done for key in ("for", "at") if (moment := _moment(event.get(key)))]:
        due = repeat.after(anchor, max(marks))
    last_done = max(map(turn_of, done), default=0)
    snoozes = [e for e in record.events("snoozed") if e.get("series") == series_of(record) and turn_of(e) > last_done]
    if snoozes and (until := _moment(max(snoozes, key=lambda e: (turn_of(e), e.get("until", ""))).get("until"))):
        return until.astimezone(zone)
    # By way of UTC, a time that the clocks skip becomes the one just after.
    return due.replace(tzinfo=zone).astimezone(UTC).astimezone(zone)


def is_on_local_clock(fields: Fields) -> bool:
    """True for a date or schedule, written by hand, that names neither an offset nor a zone."""
    if "repeat" in fields:
        return "zone" not in fields
    return "due" in fields and datetime.fromisoformat(fields["due"]).tzinfo is None


def due_stamp(record: Record) -> str | None:
    due = due_of(record)
    return dates.stamp(due) if due else None


def derived_fields(record: Record) -> dict[str, Any]:
    # A status written by hand ends a schedule, since it does not say which run it answers.
    due = None if "repeat" in record.fields and task_state(record) == "done" else due_of(record)
    derived: dict[str, Any] = {"due": due.isoformat(timespec="seconds") if due else None}
    if due and last_state(record) == "done" and due > datetime.now(UTC):
        derived["status"] = "done"
    return derived


def _zone(name: str | None) -> tzinfo | None:
    """None stands for this machine's, as in a schedule written by hand."""
    if name is None:
        return None
    from zoneinfo import ZoneInfo

    return ZoneInfo(name)


def _moment(text: str | None) -> datetime | None:
    try:
        return dates.read_written(text or "").astimezone()
    except ValueError:
        return None
