"""Add leads, and log each contact."""

from gitbrain.base.errors import BadInput
from gitbrain.memory.drafts import draft_from_text
from gitbrain.projects.view import View
from gitbrain.projects.writer import write
from gitbrain.records.kinds.lead import LEAD
from gitbrain.records.record import Record, check_text
from gitbrain.records.results import Written
from gitbrain.tasks import schedule


def add(
    view: View, name: str, *, body: str | None, when: str | None, stage: str | None, **given: str | None
) -> Written:
    check_text("text", [stage or "", *filter(None, given.values())])
    draft = draft_from_text(
        name, body or "", stage=stage or "new", **given, **schedule.fields_for(view, when, may_repeat=False)
    )
    with write(view) as writer:
        return writer.store(LEAD, draft)


def log(view: View, id: str, text: str, *, when: str | None, **given: str | None) -> Written:
    fields = {name: value for name, value in given.items() if value is not None}
    check_text("text", [text, *fields.values()])
    if not text.strip():
        raise BadInput("empty", "There is nothing to log.", "Say what happened.")
    changes = fields | schedule.fields_for(view, when, may_repeat=False)
    stored = view.locate(id, LEAD)
    with write(view) as writer:

        def logged(record: Record) -> Record:
            return record.updated(**changes).with_event(writer.event("contact", why=text.strip()))

        return writer.finish("log", writer.revise(stored, logged))
