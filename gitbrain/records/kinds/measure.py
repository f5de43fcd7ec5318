"""A file of one measure's readings, which are its events."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from gitbrain.base import dates, numbers
from gitbrain.base.errors import Unreadable
from gitbrain.records.entry import Entry, Listed, Standing
from gitbrain.records.fields import (
    Event,
    read_count,
    read_text,
    read_word,
    with_common,
)
from gitbrain.records.kind import Kind, Value
from gitbrain.records.record import Record, derived_id


def readings(record: Record) -> Iterator[Value]:
    """The id, date, value and event of each reading, except those that are withdrawn or unreadable."""
    undone = record.undone
    for event in record.events("reading"):
        with suppress(Unreadable):
            if (reading := _read(event))[0] not in undone:
                yield reading


def _flaws(record: Record) -> Iterator[str]:
    for event in record.events("reading"):
        try:
            _read(event)
        except Unreadable as error:
            yield f"a reading is left out: {error}"


def _read(event: Event) -> Value:
    id = event.get("id") or derived_id(repr(sorted(event.items())))
    written = event.get("date") or event.get("at", "")
    # A date with no time stays one, and is that day in every time zone.
    date = dates.read_stored(written)[: 20 if ":" in written else 10]
    return id, date, numbers.read_number(event.get("value", "")), event


class Reading(Listed):
    """One number of a series."""

    def __init__(self, value: Value, file: Entry, standing: Standing) -> None:
        id, self.date, number, event = value
        self.measure: str = file.own["measure"]
        super().__init__(id, "reading", self.measure, event.get("note", ""), standing)
        self.value = numbers.plain(number)
        self.unit: str | None = file.own["unit"]
        self.author = event.get("by")
        self.label = event.get("label")
        self.why = event.get("why")
        self.source = event.get("source")
        self.confidence = event.get("confidence")
        self.ref = event.get("ref")
        self.scope = event.get("scope")

    # In a list of measures, the latest reading also says how its series stands.
    values: Sequence[float] = ()
    direction: str | None = None
    limit: dict[str, Any] | None = None
    breach: str | None = None
    trend: str | None = None


MEASURE = Kind(
    "measure",
    "measures",
    fields=with_common(first={"measure": read_word, "unit": read_text, "step": read_count}),
    events=("reading", "withdrawn"),
    flaws=_flaws,
    parent="measure",
    readings=readings,
    command="measure",
    listed_by="measure list",
)
