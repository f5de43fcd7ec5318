"""Correct a memory: edit it, retract it, or bring it back. Nothing is deleted."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from gitbrain.base.errors import BadInput, GitbrainError
from gitbrain.cache.rows import Stored, tag_key
from gitbrain.memory import lessons
from gitbrain.memory.drafts import checked_fields, relative_ref, require_rule
from gitbrain.projects import ties
from gitbrain.projects.view import View
from gitbrain.projects.writer import Writer, by_area, write_beside
from gitbrain.records import layout
from gitbrain.records.fields import Fields, clean_field
from gitbrain.records.kind import GLOBAL, Kind
from gitbrain.records.kinds.memory import DEFAULT_TYPE, MEMORY
from gitbrain.records.record import Record, check_reason, check_text, clean_body
from gitbrain.records.results import Written

_ADDED_TO = ("tags", "refs", "supersedes", "holds_with")
_BRIEFED = ("constraint", "decision", "gotcha")


def edit(
    view: View,
    id: str,
    *,
    body: str | None = None,
    untag: Sequence[str] = (),
    unref: Sequence[str] = (),
    **given: Any,
) -> Written:
    """Change some fields. Tags, refs and links are added to; an empty value clears a field."""
    stored = view.locate(id)
    check_text("body", body or "")
    fields = checked_fields(view, given, in_global=stored.area.key == GLOBAL)
    fields = _taken_over(view, stored.record, fields) | fields
    dropped_tags = set(map(tag_key, clean_field("tags", list(untag))))
    dropped_refs = {
        *unref,
        *(relative_ref(view, ref) for ref in unref if ref not in stored.record.fields.get("refs", ())),
    }

    def change(record: Record) -> Record:
        known = record.fields
        added = {name: [*known.get(name, ()), *fields.get(name, ())] for name in _ADDED_TO}
        added |= {name: [] for name in _ADDED_TO if fields.get(name) == []}
        added["tags"] = [tag for tag in added["tags"] if tag_key(tag) not in dropped_tags]
        added["refs"] = [ref for ref in added["refs"] if ref not in dropped_refs]
        before, record = record, record.updated(**fields | added)
        record = require_rule(record) if fields.keys() & {"type", "rule"} else record
        record = ties.grounded(view, record, before) if stored.area.is_project else record
        return require_text(record if body is None else record._replace(body=clean_body(body)))

    with write_beside(view, stored) as writer:
        require_no_cycle(writer, stored.record.id, fields.get("supersedes", ()))
        written = writer.finish("edit", writer.revise(stored, change))
    return lessons.follow_up(view, written)


def _taken_over(view: View, record: Record, given: Fields) -> Fields:
    """What keeps a memory before agents passes to one that is linked as its replacement.

    A rule does not, since "never" would turn around words that were not written for it.
    """
    taken: Fields = {}
    for old in (view.locate(id).record for id in given.get("supersedes", ())):
        if old.fields.get("pinned"):
            taken["pinned"] = True
        if "rule" in old.fields and "rule" not in record.fields | given:
            how = f"gitbrain edit {record.id} --rule {old.fields['rule']}"
            view.context.warn(f"{old.id} was a directive. To make its replacement one too: {how}")
        elif old.fields.get("type") in _BRIEFED and record.fields.get("type", DEFAULT_TYPE) == DEFAULT_TYPE:
            taken["type"] = old.fields["type"]
    return taken


def retract(view: View, id: str, why: str, kind: Kind = MEMORY) -> Written:
    return retract_all(view, [id], why, kind)[0]


def retract_all(view: View, ids: Sequence[str], why: str, kind: Kind = MEMORY) -> list[Written]:
    """In one commit. If one of them cannot be retracted, none is."""
    why = check_reason(why, "Say with --why what was wrong.")
    found = [view.locate(id, kind) for id in ids]
    for stored in found if kind is MEMORY else ():
        view.require_owner(stored)
    written = []
    for group in by_area(found):
        with write_beside(view, group[0]) as writer:
            (every,) = by_area([*group, *(copy for stored in group for copy in _copies(writer, stored))])
            ended = [writer.revise(one, partial(writer.retracted, why=why)) for one in every]
            written += writer.finish_all("retract", ended)[: len(group)]
    return [lessons.follow_up(view, one) for one in written]


def keep_one(view: View, kept_id: str, other_id: str) -> Written:
    """Of two live memories on one subject. Where a link between them has been cancelled, the other is retracted."""
    kept, other = view.locate(kept_id).record, view.locate(other_id).record
    if other.id in kept.fields.get("supersedes", ()) or kept.id in other.fields.get("supersedes", ()):
        return retract(view, other.id, f"{kept.id} was kept instead")
    return edit(view, kept.id, supersedes=[other.id])


def restore(view: View, id: str) -> Written:
    """Make a retracted or superseded memory live again, by events that cancel what ended it."""
    try:
        stored = view.locate(id)
    except GitbrainError as error:
        if error.code == "not-found":
            error.hint = (
                "See `gitbrain list --include-retracted`. A deleted file comes back by `gitbrain undo --apply`."
            )
        raise
    if not stored.area.is_project and (original := stored.record.fields.get("copy_of")):
        view.require_owner(stored)
        hint = f"Publish its original again, if that is live: `gitbrain publish {original} --why ...`."
        raise BadInput("is-a-copy", f"{stored.record.id} is a published copy.", hint)
    with write_beside(view, stored) as writer:
        successors = {id for same in writer.with_id(stored.record.id) for id in same.superseded_by}
        written = writer.finish("restore", writer.revise(stored, partial(writer.restored, successors=successors)))
        live = {one.record.id for id in successors for one in writer.with_id(id) if one.status == "live"}
    return written._replace(still_live=sorted(live))


def _copies(writer: Writer, stored: Stored) -> list[Stored]:
    """Other hand-named files with the same text. They have other ids, so would stay live unless retracted too."""
    if not layout.is_named_by_hand(stored.path, stored.record):
        return []
    same = writer.ask(lambda cache: cache.live_with_text(stored.kind, stored.record.fingerprint), refresh=True)
    return [one for one in same if one.path != stored.path and layout.is_named_by_hand(one.path, one.record)]


def require_text(record: Record) -> Record:
    if not record.title and not record.body:
        raise BadInput(
            "empty", "That would leave the memory empty.", "To withdraw it, use `gitbrain retract ID --why ...`."
        )
    return record


def require_no_cycle(writer: Writer, id: str, supersedes: Sequence[str]) -> None:
    pending, seen = list(supersedes), set()
    while pending:
        older = pending.pop()
        if older == id:
            message = f"{id} would end up superseding itself."
            raise BadInput("cycle", message, f"To bring it back, run `gitbrain restore {id}`.")
        if older not in seen:
            seen.add(older)
            pending += (old for s in writer.with_id(older) for old in s.record.fields.get("supersedes", ()))
