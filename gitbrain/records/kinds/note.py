"""A note from one project to another."""

from gitbrain.base import dates
from gitbrain.records.entry import Entry
from gitbrain.records.fields import ORIGIN, read_moment, with_common
from gitbrain.records.kind import NOTES, Kind, live_or_retracted
from gitbrain.records.record import Record


class Note(Entry):
    def _derive(self, record: Record) -> None:
        self.project = self.origin or "unknown"
        self.expires: str | None = record.fields.get("expires")
        if self.status == "live" and self.expires and self.expires <= dates.now():
            self.status = "expired"


def _status(record: Record) -> str:
    return "acknowledged" if record.events("acknowledged") else live_or_retracted(record)


NOTE = Kind(
    "note",
    "inbox",
    lives_in=(NOTES,),
    fields=with_common(last={**ORIGIN, "expires": read_moment}),
    events=("acknowledged",),
    status=_status,
    incidental=("origin_name",),
    due=lambda record, zone: record.fields.get("expires"),
    entry=Note,
    command="note",
    listed_by="note --inbox",
)
