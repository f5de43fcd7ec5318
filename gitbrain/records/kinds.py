"""The kinds of record. They differ in their folder, their fields, and the states that events give them."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from gitbrain.records import ladder, numbers, states
from gitbrain.records.fields import Fields
from gitbrain.records.record import Record, clean_body

DEFAULT_TYPE = "fact"
SORTS = ("correction", "preference", "decision", "question", "request")

_COMMON = {"id", "title", "type", "scope", "tags", "created", "author", "agent", "session", "why", "source"}
_COMMON |= {"confidence", "refs", "supersedes", "events"}
_ORIGIN = "origin origin_name"


def _live_or_retracted(record: Record) -> str:
    return "retracted" if record.retracted else "live"


def _as_said(record: Record) -> dict[str, Any]:
    """A body that was edited by hand overrules the exact text."""
    exact = record.fields.get("exact", "")
    return {"body": exact if clean_body(exact) == record.body else record.body, "exact": None}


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
        commands = {"memory": "edit", "waiver": "standard", "limit": "measure", "utterance": "utterances"}
        return (commands | {"trait": "whoami", "dismissal": "review"}).get(self.noun, self.noun)

    @property
    def listed_by(self) -> str:
        commands = {"edit": "recall WORDS", "note": "note --inbox"}
        return commands.get(
            self.command, self.command + " list" * (self.noun not in ("utterance", "trait", "dismissal"))
        )

    def known_in(self, record: Record) -> Fields:
        """The rest are extras, of any type, even where another kind has a field of that name."""
        return {name: value for name, value in record.fields.items() if name in self.fields}

    @property
    def own_fields(self) -> list[str]:
        return sorted(self.fields - _COMMON)


def _fields(*own: str) -> frozenset[str]:
    return frozenset(_COMMON.union(" ".join(own).split()))


MEMORY = Kind(
    "memories",
    "memory",
    _fields(_ORIGIN, "copy_of imported rule anchors branch prompted_by"),
    parent="prompted_by",
    derived=ladder.derived_fields,
)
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
    lambda record: states.due_stamp(record.updated(repeat=None)),
    "",
    lambda record: states.derived_fields(record.updated(repeat=None)),
)
MEASURE = Kind("measures", "measure", _fields("measure unit step"), parent="measure", flaws=numbers.flaws)
LIMIT = Kind("limits", "limit", _fields("measure high low better"), parent="measure")

UTTERANCE = Kind("utterances", "utterance", _fields("sort exact"), parent="sort", derived=_as_said)
TRAIT = Kind("whoami", "trait", _fields(_ORIGIN, "trait"), parent="trait")
DISMISSAL = Kind("dismissals", "dismissal", _fields())
SECRET = Kind(
    "secrets", "secret", _fields("sealed"), parent="title", derived=lambda record: {"sealed": None, "events": []}
)

IN_PROJECT = (MEMORY, WAIVER, TASK, GOAL, LEAD, MEASURE, LIMIT, UTTERANCE, TRAIT, DISMISSAL, SECRET)
IN_GLOBAL = (MEMORY, AXIOM, STANDARD, TRAIT, SECRET)
IN_NOTES = (NOTE,)
BY_AREA = {"projects": IN_PROJECT, "global": IN_GLOBAL, "notes": IN_NOTES}
BY_FOLDER = {kind.folder: kind for kind in (*IN_PROJECT, *IN_GLOBAL, *IN_NOTES)}
