"""The kinds of record. They differ in their folder, their fields, and the states that events give them."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from gitbrain.store import numbers, states
from gitbrain.store.record import Record

DEFAULT_TYPE = "fact"

_COMMON = {"id", "title", "type", "scope", "tags", "created", "author", "agent", "session", "why", "source"}
_COMMON |= {"confidence", "refs", "supersedes", "events"}
_ORIGIN = "origin origin_name"


def _live_or_retracted(record: Record) -> str:
    return "retracted" if record.retracted else "live"


class Kind(NamedTuple):
    folder: str
    noun: str
    fields: frozenset[str]
    status: Callable[[Record], str] = _live_or_retracted
    """What the record alone says. The cache adds whether a live one is superseded."""
    due: Callable[[Record], str | None] = lambda record: None
    """The moment at which time changes something about it."""
    parent: str = ""
    """The field that says what it is part of."""
    derived: Callable[[Record], dict[str, Any]] = lambda record: {}
    """What a reader is told that no field holds."""
    flaws: Callable[[Record], Iterable[str]] = lambda record: ()

    @property
    def command(self) -> str:
        return {"memory": "edit", "waiver": "standard", "limit": "measure"}.get(self.noun, self.noun)

    @property
    def own_fields(self) -> list[str]:
        return sorted(self.fields - _COMMON)


def _fields(*own: str) -> frozenset[str]:
    return frozenset(_COMMON.union(" ".join(own).split()))


MEMORY = Kind("memories", "memory", _fields(_ORIGIN, "copy_of imported"))
AXIOM = Kind("axioms", "axiom", _fields(_ORIGIN))
STANDARD = Kind("standards", "standard", _fields(_ORIGIN, "category copy_of"))
WAIVER = Kind("waivers", "waiver", _fields("standard"))
NOTE = Kind(
    "inbox",
    "note",
    _fields(_ORIGIN, "expires"),
    status=lambda record: "acknowledged" if record.events("acknowledged") else _live_or_retracted(record),
    due=lambda record: record.fields.get("expires"),
)
TASK = Kind(
    "tasks",
    "task",
    _fields("owner due repeat zone goal step"),
    states.task_state,
    states.due_stamp,
    "goal",
    states.derived_fields,
)
GOAL = Kind("goals", "goal", _fields(), states.last_state)
LEAD = Kind(
    "leads",
    "lead",
    _fields("stage tier contact next due"),
    states.lead_state,
    states.due_stamp,
    "",
    states.derived_fields,
)
MEASURE = Kind("measures", "measure", _fields("measure unit step"), parent="measure", flaws=numbers.flaws)
LIMIT = Kind("limits", "limit", _fields("measure high low better"), parent="measure")

IN_PROJECT = (MEMORY, WAIVER, TASK, GOAL, LEAD, MEASURE, LIMIT)
IN_GLOBAL = (MEMORY, AXIOM, STANDARD)
IN_NOTES = (NOTE,)
BY_AREA = {"projects": IN_PROJECT, "global": IN_GLOBAL, "notes": IN_NOTES}
BY_FOLDER = {kind.folder: kind for kind in (*IN_PROJECT, *IN_GLOBAL, *IN_NOTES)}
