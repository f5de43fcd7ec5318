"""States that events set in turn, as for a task or a goal. None is stored, so machines cannot disagree."""

from gitbrain.records.fields import Event
from gitbrain.records.record import Record

STATES = ("dropped", "done", "waiting", "open")
"""If two machines set a state in the same turn, the later in this list wins, so unfinished work stays visible."""
OWED = ("open", "waiting")

_BY_HAND = {"todo": "open", "closed": "done", "completed": "done", "cancelled": "dropped", "retracted": "dropped"}


def turn_of(event: Event) -> int:
    """The event's turn, or 0. This counter orders a record's events without relying on machines' clocks."""
    return int(event["turn"]) if event.get("turn", "").isdecimal() else 0


def next_turn(record: Record) -> int:
    return 1 + max(map(turn_of, record.fields.get("events", ())), default=0)


def last_state(record: Record) -> str:
    written = _BY_HAND.get(record.written_status, record.written_status)
    if written in STATES:
        return written
    turns = ((turn_of(event), rank) for rank, state in enumerate(STATES) for event in record.events(state))
    return STATES[max(turns, default=(0, -1))[1]]
