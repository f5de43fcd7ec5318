"""Records as a reader gets them. Each kind's module adds what is particular to it."""

from typing import Any, NamedTuple, Self, TypeVar

from gitbrain.base.dates import Clock
from gitbrain.records.fields import Fields
from gitbrain.records.record import Record

E = TypeVar("E")


class Standing(NamedTuple):
    """Facts that are not in a record's file: where it is stored, and its status and trust for this reader."""

    project: str
    status: str
    clock: Clock
    untrusted: bool = False
    superseded_by: tuple[str, ...] = ()
    path: str | None = None
    origin: str | None = None


class Shape(NamedTuple):
    """A record's fields, sorted by what its kind knows of them."""

    noun: str
    own: Fields
    """The kind's own fields, with None for those that are not set."""
    shown: tuple[str, ...]
    """Which of those `show` prints."""
    extra: Fields
    """Header fields that the kind does not know."""


class Listed:
    """Anything that has a line in a list. The attributes that are set on it are the fields of the JSON output."""

    def __init__(self, id: str, kind: str, title: str, body: str, standing: Standing) -> None:
        self.id = id
        self.project = standing.project
        self.title = title
        self.body = body
        self.status = standing.status
        self.untrusted = standing.untrusted
        """It comes from outside the reader's project, or from another author."""
        self.path = standing.path
        self.kind = kind
        self.origin = standing.origin
        """The name of the project that published or sent it."""
        self.why: str | None = None
        self._clock = standing.clock

    @property
    def clock(self) -> Clock:
        """The reader's time zone and date order."""
        return self._clock

    def in_short(self) -> dict[str, Any]:
        """The few fields that are shown when another record or a change refers to this one."""
        short = {"id": self.id, "project": self.project, "title": self.title}
        return short | {"status": self.status, "untrusted": self.untrusted}

    def reworded(self, *, title: str | None = None, body: str | None = None) -> Self:
        """A copy with other text, for showing less of it."""
        other = object.__new__(type(self))
        vars(other).update(vars(self))
        other.title = self.title if title is None else title
        other.body = self.body if body is None else body
        return other

    def of(self, expected: type[E]) -> E:
        """Return self, asserted to be an `expected`, which narrows its type for the type checker."""
        assert isinstance(self, expected)
        return self


class Entry(Listed):
    def __init__(self, record: Record, shape: Shape, standing: Standing) -> None:
        super().__init__(record.id, shape.noun, record.title, record.body, standing)
        fields = record.fields
        self.type: str = fields.get("type", shape.noun)
        self.scope: str | None = fields.get("scope")
        self.created: str = fields["created"]
        self.author: str | None = fields.get("author")
        self.why = fields.get("why")
        self.source: str | None = fields.get("source")
        self.confidence: str | float | None = fields.get("confidence")
        self.tags: list[str] = fields.get("tags", [])
        self.refs: list[str] = fields.get("refs", [])
        self.supersedes: list[str] = fields.get("supersedes", [])
        self.events: list[dict[str, Any]] = fields.get("events", [])
        self.superseded_by = list(standing.superseded_by)
        self.repeats = len(record.events("repeated"))
        self.extra = shape.extra
        self._shape = shape
        self._derive(record)

    @property
    def own(self) -> Fields:
        """The fields that only its kind has."""
        return self._shape.own

    @property
    def details(self) -> Fields:
        """The kind's own fields that `show` prints."""
        return {name: self.own[name] for name in self._shape.shown}

    def _derive(self, record: Record) -> None:
        """Subclasses override this to set the attributes of their kind."""
