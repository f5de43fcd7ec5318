"""A lead: a sales or outreach contact, and its next action."""

from datetime import datetime, tzinfo

from gitbrain.base import dates
from gitbrain.records.entry import Entry
from gitbrain.records.fields import has_no_offset, read_due, read_text, read_word, with_common
from gitbrain.records.kind import Kind
from gitbrain.records.record import Record

_CLOSED_STAGES = ("won", "lost")


def _status(record: Record) -> str:
    stage = str(record.fields.get("stage")).removeprefix("closed-")
    return stage if stage in _CLOSED_STAGES else "open"


def _due(record: Record, zone: tzinfo | None) -> datetime | None:
    return dates.localised(datetime.fromisoformat(record.fields["due"]), zone) if "due" in record.fields else None


class Lead(Entry):
    def _derive(self, record: Record) -> None:
        self.stage: str | None = record.fields.get("stage")
        self.tier: str | None = record.fields.get("tier")
        self.contact: str | None = record.fields.get("contact")
        self.next: str | None = record.fields.get("next")
        due = _due(record, self.clock.zone)
        self.due = self.own["due"] = due.isoformat(timespec="seconds") if due else None


LEAD = Kind(
    "lead",
    "leads",
    fields=with_common(
        first={"due": read_due, "stage": read_word, "tier": read_text, "contact": read_text, "next": read_text}
    ),
    events=("contact",),
    status=_status,
    due=lambda record, zone: dates.stamp(due) if (due := _due(record, zone)) else None,
    is_on_local_clock=lambda record: has_no_offset(record.fields.get("due")),
    entry=Lead,
    shown=("due", "stage", "tier", "contact", "next"),
    command="lead",
    listed_by="lead list",
)
