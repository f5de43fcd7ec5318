"""Axioms, which bind every project, and standards, which a project may waive."""

from functools import partial

from gitbrain.base.errors import BadInput, GitbrainError
from gitbrain.cache.filters import Filter
from gitbrain.memory.drafts import check_reason, check_text, draft_from_text
from gitbrain.projects.view import EVERYTHING, Page, View
from gitbrain.records import kinds
from gitbrain.records.entry import Entry
from gitbrain.records.fields import clean_field
from gitbrain.records.record import Record, new_record

_OLDEST_FIRST = "created, records.modified, id"


def add_axiom(view: View, text: str, why: str) -> Entry:
    return _add(view, kinds.AXIOM, draft_from_text(text, why=check_reason(why, "Say with --why what it is for.")))


def add_standard(view: View, category: str, text: str | None, from_id: str | None, why: str | None) -> Entry:
    if (text is None) == (from_id is None):
        raise BadInput("usage", "Give the standard's text, or --from with a memory's id.", "One of the two, not both.")
    check_text("category", category)
    check_text("reason", why or "")
    if not category.strip():
        raise BadInput("empty", "A standard needs a category.", "Try --category testing.")
    if from_id is None:
        return _add(view, kinds.STANDARD, draft_from_text(text or "", category=category, why=why))
    memory = view.locate(from_id)
    if memory.status != "live":
        raise GitbrainError("not-live", f"{memory.record.id} is {memory.status}.", "Give a live memory's id.")
    fields = memory.record.fields
    draft = {
        "title": fields.get("title"),
        "category": category,
        "why": why or fields.get("why"),
        "copy_of": memory.record.id,
    }
    return _add(view, kinds.STANDARD, new_record(draft, memory.record.body))


def axioms(view: View, limit: int = EVERYTHING, *, include_retracted: bool = False) -> Page:
    return view.select(Filter(kinds.AXIOM, not include_retracted), limit, view.common, _OLDEST_FIRST)


def standards(view: View, category: str | None = None, *, include_retracted: bool = False) -> list[Entry]:
    """Each has `waived`: this project's reason for setting it aside, or None."""
    found = view.select(Filter(kinds.STANDARD, not include_retracted), EVERYTHING, view.common, _OLDEST_FIRST).entries
    found = [entry for entry in found if category is None or entry.category == clean_field("category", category)]
    waivers = view.select(Filter(kinds.WAIVER), EVERYTHING, view.own).entries if found else []
    reasons = {waiver.standard: waiver.why or "waived" for waiver in waivers}
    return sorted((entry.having(waived=reasons.get(entry.id)) for entry in found), key=lambda e: e.category or "")


def waive(view: View, id: str, why: str | None) -> Entry:
    """Set a standard aside in this project alone, or with no reason, take it up again."""
    why = why and check_reason(why, "Say with --why what is different here.")
    standard = view.get(id, kinds.STANDARD)
    with view.write() as writer:
        waivers = writer.select("kind = ? AND status = 'live'", [kinds.WAIVER.folder], refresh=True)
        present = [stored for stored in waivers if stored.record.fields.get("standard") == standard.id]
        for stored in present:
            writer.revise(
                stored, partial(Record.updated, why=why) if why else partial(writer.retracted, why="taken up")
            )
        if why and not present:
            draft = new_record({"title": f"Standard {standard.id} is waived", "standard": standard.id, "why": why}, "")
            writer.add(kinds.WAIVER, writer.signed(draft))
        verb = "waive" if why else "reinstate"
        changed = writer.commit(verb, standard.id)
    waived = next((entry.waived for entry in standards(view) if entry.id == standard.id), None)
    return standard.having(waived=waived, action=verb if changed else "none", redacted=writer.redacted)


def _add(view: View, kind: kinds.Kind, draft: Record) -> Entry:
    from gitbrain.projects.writer import settled_member

    if view.resolution.site.in_checkout:
        settled_member(view)  # So that the rule can say which project added it.
    with view.write(to_global=True) as writer:
        draft = writer.redact(draft)
        same = writer.select(
            "fingerprint = ? AND kind = ? AND status = 'live'", [draft.fingerprint, kind.folder], refresh=True
        )
        for stored in same:
            if stored.record.fields.get("category") == draft.fields.get("category"):
                return writer.finish("add", stored.record)
        return writer.store(kind, draft.updated(**writer.speak_as_project()))
