"""Correct a memory: edit it, retract it, or bring it back. Nothing is deleted."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from gitbrain.base import durable
from gitbrain.base.errors import BadInput, GitbrainError, Unreadable
from gitbrain.cache.rows import Stored, tag_key
from gitbrain.home.brain import GLOBAL
from gitbrain.memory import lessons, ties
from gitbrain.memory.drafts import check_reason, check_text, checked_fields, relative_ref, require_rule
from gitbrain.projects.view import View
from gitbrain.projects.writer import Writer
from gitbrain.records import recordfile
from gitbrain.records.entry import Entry
from gitbrain.records.fields import clean_field
from gitbrain.records.kinds import MEMORY, Kind
from gitbrain.records.record import Record, clean_body

_ADDED_TO = ("tags", "refs", "supersedes")


def edit(
    view: View,
    id: str,
    *,
    body: str | None = None,
    untag: Sequence[str] = (),
    unref: Sequence[str] = (),
    **given: Any,
) -> Entry:
    """Change some fields. Tags, refs and supersedes are added to; an empty value clears a field."""
    stored = view.locate(id)
    check_text("body", body or "")
    fields = checked_fields(view, given, in_global=stored.area.key == GLOBAL)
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
        return _not_empty(record if body is None else record._replace(body=clean_body(body)))

    with view.write_beside(stored) as writer:
        _require_no_cycle(writer, stored.record.id, fields.get("supersedes", ()))
        entry = writer.finish("edit", writer.revise(stored, change))
    return lessons.follow_up(view, entry)


def edit_text(view: View, id: str, run_editor: Callable[[str], None]) -> Entry:
    """Let a person edit a copy of the file. The lock is not held meanwhile, and a failed draft is kept."""
    stored = view.locate(id)
    view.require_owner(stored)
    original = durable.read_bytes(stored.area.file(stored.path)) or b""
    draft = os.path.join(view.home.state, "drafts", f"{stored.record.id}-{os.urandom(3).hex()}.md")
    durable.replace(draft, original)
    try:
        run_editor(draft)
        entry = _save_draft(view, stored, original, durable.read_bytes(draft) or b"")
    except GitbrainError as error:
        if durable.read_bytes(draft) in (original, None):
            durable.remove(draft)
        else:
            with suppress(Unreadable):
                durable.replace(draft, recordfile.scrub(durable.read_bytes(draft) or b"", view.home.redactor()))
            error.hint += f" Your text is kept in {draft}."
        raise
    durable.remove(draft)
    return lessons.follow_up(view, entry)


def retract(view: View, id: str, why: str, kind: Kind = MEMORY) -> Entry:
    why = check_reason(why, "Say with --why what was wrong.")
    stored = view.locate(id, kind)
    with view.write_beside(stored) as writer:
        entry = writer.finish("retract", writer.revise(stored, partial(writer.retracted, why=why)))
    return lessons.follow_up(view, entry)


def restore(view: View, id: str) -> Entry:
    """Make a retracted or superseded memory live again, by events that cancel what ended it."""
    try:
        stored = view.locate(id)
    except GitbrainError as error:
        if error.code == "not-found":
            error.hint = "See `gitbrain list --include-retracted`. A deleted file comes back by `gitbrain undo`."
        raise
    if not stored.area.is_project and (original := stored.record.fields.get("copy_of")):
        view.require_owner(stored)
        hint = f"Publish its original again, if that is live: `gitbrain publish {original} --why ...`."
        raise BadInput("is-a-copy", f"{stored.record.id} is a published copy.", hint)
    with view.write_beside(stored) as writer:
        successors = {id for same in writer.select("id = ?", [stored.record.id]) for id in same.superseded_by}
        return writer.finish("restore", writer.revise(stored, partial(writer.restored, successors=successors)))


def _save_draft(view: View, stored: Stored, original: bytes, content: bytes) -> Entry:
    try:
        parsed = recordfile.parse(content, MEMORY, view.home.redactor())
        if parsed.flaws:
            raise Unreadable(parsed.flaws[0])
        if parsed.record.fields.get("id") not in (stored.record.id, None):
            raise Unreadable("the id must stay as it is")
        record = _not_empty(parsed.record)
        if content != original and not record.fields.keys() >= {"id", "created"}:
            kept = {name: stored.record.fields[name] for name in ("id", "created")}
            record = record._replace(fields=kept | record.fields)
            content = recordfile.revise(content, record)
    except Unreadable as error:
        raise GitbrainError("bad-edit", f"The edit was not saved: {error}.", "The memory is unchanged.") from None
    with view.write_beside(stored) as writer:
        _require_no_cycle(writer, stored.record.id, record.fields.get("supersedes", ()))
        writer.replace(stored, original, content)
        return writer.finish("edit", record.updated(id=stored.record.id)).having(redacted=sorted(parsed.secrets))


def _not_empty(record: Record) -> Record:
    if not record.title and not record.body:
        raise BadInput("empty", "That would leave the memory empty.", "To withdraw it, use `gitbrain retract`.")
    return record


def _require_no_cycle(writer: Writer, id: str, supersedes: Sequence[str]) -> None:
    pending, seen = list(supersedes), set()
    while pending:
        older = pending.pop()
        if older == id:
            message = f"{id} would end up superseding itself."
            raise BadInput("cycle", message, f"To bring it back, run `gitbrain restore {id}`.")
        if older not in seen:
            seen.add(older)
            pending += (old for s in writer.select("id = ?", [older]) for old in s.record.fields.get("supersedes", ()))
