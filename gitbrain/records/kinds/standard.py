"""A standard: a house default, which one project may waive."""

from gitbrain.records.entry import Entry
from gitbrain.records.fields import ORIGIN, read_text, read_word, with_common
from gitbrain.records.kind import GLOBAL, Kind
from gitbrain.records.record import Record


class Standard(Entry):
    waived: str | None = None
    """In a listing: the reader's reason for setting it aside."""

    def _derive(self, record: Record) -> None:
        self.category: str | None = record.fields.get("category")


STANDARD = Kind(
    "standard",
    "standards",
    lives_in=(GLOBAL,),
    fields=with_common(first={"category": read_word}, last={**ORIGIN, "copy_of": read_text}),
    incidental=("origin_name",),
    entry=Standard,
    command="standard",
    listed_by="standard list",
)
