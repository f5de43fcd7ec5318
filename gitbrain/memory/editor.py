"""Let a person change a memory in their own editor."""

import os
from collections.abc import Callable
from contextlib import suppress

from gitbrain.base import durable
from gitbrain.base.errors import GitbrainError, Unreadable
from gitbrain.cache.rows import Stored
from gitbrain.memory import lessons
from gitbrain.memory.revise import require_no_cycle, require_text
from gitbrain.projects.view import View
from gitbrain.projects.writer import write_beside
from gitbrain.records import recordfile
from gitbrain.records.kinds.memory import MEMORY
from gitbrain.records.results import Written


def edit_text(view: View, id: str, run_editor: Callable[[str], None]) -> Written:
    """Let a person edit a copy of the file. The lock is not held meanwhile, and a failed draft is kept."""
    stored = view.locate(id)
    view.require_owner(stored)
    original = durable.read_bytes(stored.area.file(stored.path)) or b""
    draft = os.path.join(view.home.state, "drafts", f"{stored.record.id}-{os.urandom(3).hex()}.md")
    durable.replace(draft, original)
    try:
        run_editor(draft)
        written = _save_draft(view, stored, original, durable.read_bytes(draft) or b"")
    except GitbrainError as error:
        if durable.read_bytes(draft) in (original, None):
            durable.remove(draft)
        else:
            with suppress(Unreadable):
                durable.replace(draft, recordfile.scrub(durable.read_bytes(draft) or b"", view.context.redactor()))
            error.hint += f" Your text is kept in {draft}."
        raise
    durable.remove(draft)
    return lessons.follow_up(view, written)


def _save_draft(view: View, stored: Stored, original: bytes, content: bytes) -> Written:
    try:
        parsed = recordfile.parse(content, MEMORY, view.context.redactor())
        if parsed.flaws:
            raise Unreadable(parsed.flaws[0])
        if parsed.record.fields.get("id") not in (stored.record.id, None):
            raise Unreadable("the id must stay as it is")
        record = require_text(parsed.record)
        if content != original and not record.fields.keys() >= {"id", "created"}:
            kept = {name: stored.record.fields[name] for name in ("id", "created")}
            record = record._replace(fields=kept | record.fields)
            content = recordfile.revise(content, record)
    except Unreadable as error:
        raise GitbrainError("bad-edit", f"The edit was not saved: {error}.", "The memory is unchanged.") from None
    with write_beside(view, stored) as writer:
        require_no_cycle(writer, stored.record.id, record.fields.get("supersedes", ()))
        writer.replace(stored, original, content)
        return writer.finish("edit", record.updated(id=stored.record.id))._replace(redacted=sorted(parsed.secrets))
