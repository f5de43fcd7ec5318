"""Axioms, which bind every project, and standards, which a project may waive."""

from functools import partial

from gitbrain.base.errors import BadInput, GitbrainError
from gitbrain.cache.filters import EVERYTHING, Filter, Order
from gitbrain.memory.drafts import draft_from_text
from gitbrain.projects.view import View
from gitbrain.projects.writer import settled_member, write
from gitbrain.records.entry import Entry
from gitbrain.records.kind import Kind
from gitbrain.records.kinds.axiom import AXIOM
from gitbrain.records.kinds.standard import STANDARD, Standard
from gitbrain.records.kinds.waiver import WAIVER
from gitbrain.records.record import Record, check_reason, check_text, new_record
from gitbrain.records.results import Page, Written


def add_axiom(view: View, text: str, why: str) -> Written:
    return _add(view, AXIOM, draft_from_text(text, why=check_reason(why, "Say with --why what it is for.")))


def add_standard(view: View, category: str, text: str | None, from_id: str | None, why: str | None) -> Written:
    if (text is None) == (from_id is None):
        raise BadInput("usage", "Give the standard's text, or --from with a memory's id.", "One of the two, not both.")
    check_text("category", category)
    check_text("reason", why or "")
    if not category.strip():
        raise BadInput("empty", "A standard needs a category.", "Try --category testing.")
    if from_id is None:
        return _add(view, STANDARD, draft_from_text(text or "", category=category, why=why))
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
    return _add(view, STANDARD, new_record(draft, memory.record.body))


def axioms(view: View, limit: int = EVERYTHING, *, include_retracted: bool = False) -> Page[Entry]:
    return view.select(Filter(AXIOM, not include_retracted), limit, view.common, Order.OLDEST)


def standards(view: View, category: str | None = None, *, include_retracted: bool = False) -> list[Standard]:
    page = view.select(Filter(STANDARD, not include_retracted), EVERYTHING, view.common, Order.OLDEST).of(Standard)
    found = [one for one in page.entries if category is None or one.category == STANDARD.clean("category", category)]
    waivers = view.select(Filter(WAIVER), EVERYTHING, view.own).entries if found else []
    reasons = {waiver.own["standard"]: waiver.why or "waived" for waiver in waivers}
    for standard in found:
        standard.waived = reasons.get(standard.id)
    return sorted(found, key=lambda standard: standard.category or "")


def waive(view: View, id: str, why: str | None) -> Written:
    """Set a standard aside in this project alone, or with no reason, take it up again."""
    why = why and check_reason(why, "Say with --why what is different here.")
    standard = view.get(id, STANDARD).of(Standard)
    with write(view) as writer:
        waivers = writer.find(Filter(WAIVER), refresh=True)
        present = [stored for stored in waivers if stored.record.fields.get("standard") == standard.id]
        for stored in present:
            writer.revise(
                stored, partial(Record.updated, why=why) if why else partial(writer.retracted, why="taken up")
            )
        if why and not present:
            draft = new_record({"title": f"Standard {standard.id} is waived", "standard": standard.id, "why": why}, "")
            writer.add(WAIVER, writer.signed(draft))
        verb = "waive" if why else "reinstate"
        changed = writer.commit(verb, standard.id)
    standard.waived = next((entry.waived for entry in standards(view) if entry.id == standard.id), None)
    return Written(standard, verb if changed else "none", writer.redacted)


def _add(view: View, kind: Kind, draft: Record) -> Written:

    if view.resolution.site.in_checkout:
        settled_member(view)  # So that the rule can say which project added it.
    with write(view, to_global=True) as writer:
        draft = writer.redact(draft)
        same = writer.ask(lambda cache: cache.live_with_text(kind, draft.fingerprint), refresh=True)
        for stored in same:
            if stored.record.fields.get("category") == draft.fields.get("category"):
                return writer.finish("add", stored.record)
        return writer.store(kind, draft.updated(**writer.speak_as_project()))
