"""A task, and the schedule that it may repeat on. Its state and its next run follow from its events."""

from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from typing import Any

from gitbrain.base import dates
from gitbrain.base.errors import Unreadable
from gitbrain.base.text import digest
from gitbrain.records.entry import Entry
from gitbrain.records.fields import (
    Event,
    has_no_offset,
    list_of,
    read_count,
    read_due,
    read_id,
    read_text,
    read_word,
    with_common,
)
from gitbrain.records.kind import Kind
from gitbrain.records.record import Record
from gitbrain.records.states import STATES, last_state, turn_of

CLAIMED, RELEASED = "claimed", "released"


def task_state(record: Record) -> str:
    """The task's state. A repeating task stays open after a run is done, unless its status was written by hand."""
    state = last_state(record)
    return "open" if state == "done" and "repeat" in record.fields and not record.written_status else state


def series_of(record: Record) -> str:
    """A hash of the task's schedule. Events carry it, so that runs done under an earlier schedule do not count."""
    return digest(f"{record.fields.get('due')} {record.fields.get('repeat')}")[:8]


def runs_done(record: Record) -> list[Event]:
    return [event for event in record.events("done") if event.get("series") == series_of(record)]


def due_of(record: Record, readers_zone: tzinfo | None) -> datetime | None:
    fields = record.fields
    written = datetime.fromisoformat(fields["due"]) if "due" in fields else None
    repeat = dates.read_repeat(fields["repeat"]) if "repeat" in fields else None
    if repeat is None:
        return written and dates.localised(written, readers_zone)
    zone = _zone_named(fields["zone"]) if "zone" in fields else readers_zone

    def wall(moment: datetime) -> datetime:
        return dates.localised(moment, zone).replace(tzinfo=None)

    def moment_in(event: Event, key: str) -> datetime | None:
        with suppress(ValueError):
            return dates.localised(dates.read_written(event.get(key, "")), zone)
        return None

    due = anchor = wall(written) if written else repeat.first(wall(datetime.fromisoformat(fields["created"])))
    done = runs_done(record)
    # The next run comes after both the finished run's due time and when it was done, so missed runs are skipped.
    if marks := [wall(moment) for event in done for key in ("for", "at") if (moment := moment_in(event, key))]:
        due = repeat.after(anchor, max(marks))
    last_done = max(map(turn_of, done), default=0)
    snoozes = [e for e in record.events("snoozed") if e.get("series") == series_of(record) and turn_of(e) > last_done]
    if snoozes and (until := moment_in(max(snoozes, key=lambda e: (turn_of(e), e.get("until", ""))), "until")):
        return until
    # By way of UTC, a time that the clocks skip becomes the one just after.
    return due.replace(tzinfo=zone).astimezone(UTC).astimezone(zone)


def due_stamp(record: Record, zone: tzinfo | None) -> str | None:
    due = due_of(record, zone)
    return dates.stamp(due) if due else None


def is_resting(record: Record, zone: tzinfo | None) -> bool:
    """True for a repeating task whose last run is done, until its next has come."""
    if "repeat" not in record.fields or task_state(record) != "open" or last_state(record) != "done":
        return False
    due = due_of(record, zone)
    return due is not None and due > datetime.now(UTC)


def claims_on(record: Record) -> list[Event]:
    """The claims that stand. There are several after a merge, and then the earliest comes first and holds the task."""
    if task_state(record) != "open":
        return []
    last_change = max((turn_of(event) for state in STATES for event in record.events(state)), default=0)
    standing = (event for event in record.events(CLAIMED) if turn_of(event) > last_change)
    return sorted(standing, key=lambda event: (event.get("since") or event.get("at", ""), event.get("id", "")))


def _is_on_local_clock(record: Record) -> bool:
    if "repeat" in record.fields:
        return "zone" not in record.fields
    return has_no_offset(record.fields.get("due"))


def _zone_named(name: str) -> tzinfo:
    from zoneinfo import ZoneInfo

    return ZoneInfo(name)


def _read_zone(value: Any) -> str:
    try:
        return str(_zone_named(read_text(value)))
    except (LookupError, ValueError, OSError):
        raise Unreadable("expected a time zone such as Europe/Berlin") from None


def _read_repeat(value: Any) -> str:
    if repeat := dates.read_repeat(read_text(value)):
        return str(repeat)
    raise Unreadable("expected a schedule such as: every monday 9am")


class Task(Entry):
    # The brief adds how often it has shown the task with no response, and the key that it counts under.
    showings = 0
    reminder_key: str | None = None

    def _derive(self, record: Record) -> None:
        self.owner: str | None = record.fields.get("owner")
        self.after: list[str] = record.fields.get("after", [])
        # The view fills these in: they depend on other tasks, and on who has been heard from.
        self.blocked_by: list[str] = []
        self.holder: dict[str, Any] | None = None
        self.rival_claims: list[dict[str, Any]] = []
        self.repeat: str | None = record.fields.get("repeat")
        # A status written by hand ends a schedule, since it does not say which run it answers.
        due = None if self.repeat and task_state(record) == "done" else due_of(record, self.clock.zone)
        self.due = self.own["due"] = due.isoformat(timespec="seconds") if due else None
        if is_resting(record, self.clock.zone):
            self.status = "done"


TASK = Kind(
    "task",
    "tasks",
    fields=with_common(
        first={
            "owner": read_word,
            "due": read_due,
            "repeat": _read_repeat,
            "zone": _read_zone,
            "goal": read_id,
            "step": read_count,
            "after": list_of(read_id, r"[,;\s]"),
        }
    ),
    events=(*STATES, "snoozed", "kept", CLAIMED, RELEASED),
    sets=("after",),
    status=task_state,
    parent="goal",
    due=due_stamp,
    is_on_local_clock=_is_on_local_clock,
    entry=Task,
    shown=("due", "repeat", "zone", "owner", "goal", "after"),
    command="task",
    listed_by="task list",
)
