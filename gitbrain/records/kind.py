"""What makes a kind of record. Each is defined in one module under kinds/, where the catalog finds it."""

from collections.abc import Callable, Iterable
from datetime import tzinfo
from typing import NamedTuple

from gitbrain.records.entry import Entry, Shape, Standing
from gitbrain.records.fields import COMMON, EMPTY, ORIGIN, Event, Fields, Reader, clean_field
from gitbrain.records.record import Record

PROJECTS, GLOBAL, NOTES = "projects", "global", "notes"
"""The top folders of a brain, and so the sorts of area."""
COMMON_EVENTS = ("retracted", "restored", "conflict", "resolved")

Value = tuple[str, str, float, Event]
"""A number's id, date and value, and the event that holds it."""


def live_or_retracted(record: Record) -> str:
    return "retracted" if record.retracted else "live"


class Kind(NamedTuple):
    noun: str
    folder: str
    lives_in: tuple[str, ...] = (PROJECTS,)
    fields: dict[str, Reader] = COMMON
    """From `with_common`. Any other field is an extra, of any type, even where another kind knows its name."""
    events: tuple[str, ...] = ()
    """The kinds of event that it has beside the common ones."""
    status: Callable[[Record], str] = live_or_retracted
    """Gives the status from the record's own fields and events. The cache adds whether a live one is superseded."""
    is_personal: bool = False
    """It is the user's and not the project's, so a team's brain never commits it."""
    flaws: Callable[[Record], Iterable[str]] = lambda record: ()

    # How it merges. Lists that are sets merge item by item, and any other field as a whole.
    sets: tuple[str, ...] = ()
    incidental: tuple[str, ...] = ()
    """Fields that may differ when two machines store the same record. A merge picks one value, with no conflict."""

    # What the cache can ask about.
    is_searched: bool = False
    parent: str = ""
    """The field that groups these records in the cache, such as a task's `goal`. `Filter.parent` matches it."""
    due: Callable[[Record, tzinfo | None], str | None] = lambda record, zone: None
    """Gives the moment when the record falls due or expires, if it does."""
    is_on_local_clock: Callable[[Record], bool] = lambda record: False
    """True where that moment depends on the reader's zone."""
    readings: Callable[[Record], Iterable[Value]] = lambda record: ()

    # How it is shown.
    entry: type[Entry] = Entry
    shown: tuple[str, ...] = ()
    """The own fields that `show` prints."""
    command: str = "show"
    listed_by: str = "log"
    """Error hints name these two: the command that handles this kind, and the one that lists it."""

    def __hash__(self) -> int:
        return hash(self.folder)

    def known_in(self, record: Record) -> Fields:
        return {name: value for name, value in record.fields.items() if name in self.fields}

    def typed(self, record: Record) -> Record:
        """The record with the kind's own fields converted to their types, and known fields in order before extras."""
        fields = record.fields
        known = {
            name: fields[name] if name in COMMON else self.clean(name, fields[name])
            for name in self.fields
            if name in fields
        }
        extra = {name: value for name, value in fields.items() if name not in known}
        return record._replace(fields={name: value for name, value in known.items() if value not in EMPTY} | extra)

    def clean(self, name: str, value: object) -> object:
        return clean_field(name, value, self.fields)

    def without(self, names: set[str]) -> "Kind":
        """A copy of the kind that treats these fields as unknown, so that their values are kept as written."""
        return self._replace(fields={name: read for name, read in self.fields.items() if name not in names})

    def entry_for(self, record: Record, standing: Standing) -> Entry:
        own = {name: record.fields.get(name) for name in self.fields if name not in COMMON and name not in ORIGIN}
        extra = {name: value for name, value in record.fields.items() if name not in self.fields}
        return self.entry(record, Shape(self.noun, own, self.shown, extra), standing)
