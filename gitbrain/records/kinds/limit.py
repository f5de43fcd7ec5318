"""The range that a measure should stay within."""

from gitbrain.records.entry import Entry
from gitbrain.records.fields import read_number, read_word, with_common
from gitbrain.records.kind import Kind
from gitbrain.records.record import Record


class Limit(Entry):
    def _derive(self, record: Record) -> None:
        self.measure: str | None = record.fields.get("measure")
        self.high: float | None = record.fields.get("high")
        self.low: float | None = record.fields.get("low")
        self.better: str | None = record.fields.get("better")


LIMIT = Kind(
    "limit",
    "limits",
    fields=with_common(first={"measure": read_word, "high": read_number, "low": read_number, "better": read_word}),
    parent="measure",
    entry=Limit,
    shown=("high", "low", "better"),
    command="measure",
    listed_by="measure list",
)
