"""Lessons: copies of a project's memories among the global ones."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from gitbrain.base.errors import BadInput, GitbrainError
from gitbrain.cache.filters import Filter
from gitbrain.cache.rows import Stored
from gitbrain.projects.view import View
from gitbrain.projects.writer import in_shared, write
from gitbrain.records import layout
from gitbrain.records.fields import Event
from gitbrain.records.kinds.memory import MEMORY
from gitbrain.records.record import Record, check_reason, derived_id, new_id, new_record
from gitbrain.records.results import Written

if TYPE_CHECKING:
    from gitbrain.projects.writer import Writer

# Refs, sources, links and events are not copied, since they would reveal details of the project.
_COPIED = ("title", "type", "rule", "scope", "tags", "why", "confidence")


def publish(view: View, id: str, why: str) -> Written:
    """Publishing again brings the copy up to date."""
    why = check_reason(why, "Say with --why what other projects gain from it.")
    original = view.locate(id)
    if not original.area.is_project:
        raise BadInput("already-global", f"{original.record.id} is global already.", "Give one of this project's ids.")
    if original.status != "live":
        message = f"{original.record.id} is {original.status}."
        raise GitbrainError("not-live", message, "Publish the memory that replaced it, or restore it first.")
    if layout.is_named_by_hand(original.path, original.record):
        with write(view) as writer:
            writer.pin([original.record.id])
            writer.commit("pin", original.record.id)
    with write(view, to_global=True) as writer:
        (copy,) = put_copies(view, writer, [original], why)
        return writer.finish("publish", copy)


def put_copies(view: View, writer: Writer, originals: Sequence[Stored], why: str, **cause: str) -> list[Record]:
    present = {stored.record.fields["copy_of"]: stored for stored in copies(view, live_only=False)}
    origin = writer.speak_as_project()
    written = []
    for original in originals:
        record = original.record
        fields = {name: record.fields.get(name) for name in _COPIED}
        event = writer.event("published", why=why, **cause)
        if record.id in present:
            written.append(
                writer.revise(
                    present[record.id], partial(_renewed, writer, present[record.id], fields, record.body, event)
                )
            )
            continue
        # Two machines that publish one memory make one copy.
        id = derived_id(origin["origin"], record.id)
        marks = {"id": new_id() if writer.is_purged(id) else id, **origin, "copy_of": record.id, "events": [event]}
        written.append(writer.signed(new_record(fields | marks, record.body)))
        writer.add(MEMORY, written[-1])
    return written


def unpublish(view: View, id: str, why: str | None) -> Written:
    """Withdraw a copy, by its own id or its original's."""
    stored = view.locate(id)
    view.require_owner(stored)
    for copy in copies(view, live_only=False):
        if stored.record.id in (copy.record.id, copy.record.fields["copy_of"]):
            return withdraw(view, [(copy, why or "withdrawn by its owner")], discloses=bool(why))[0]
    hint = "To take a memory out of recall, use `gitbrain retract ID --why ...`."
    raise GitbrainError("not-published", f"This project has not published {stored.record.id}.", hint)


def copies(view: View, *, live_only: bool = True) -> list[Stored]:
    """What this project has published."""
    if not view.ids:
        return []
    found = view.stored(Filter(origins=view.ids, live_only=live_only), view.common)
    return [stored for stored in found if "copy_of" in stored.record.fields]


def outdated(view: View) -> list[tuple[Stored, str]]:
    """The live copies whose originals have been retracted or superseded, each with the reason to withdraw it."""
    pairs = [(copy, original_of(view, copy)) for copy in copies(view)]
    return [(copy, f"its original was {its.status}") for copy, its in pairs if its and its.status != "live"]


def original_of(view: View, copy: Stored) -> Stored | None:
    return next(iter(view.with_id(copy.record.fields["copy_of"], view.own)), None)


def withdraw_outdated(view: View) -> list[str]:
    """Retract the outdated copies in the shared brain, since other machines may not have the originals to check."""
    return [written.entry.id for written in withdraw(view, outdated(view), discloses=False)]


def follow_up(view: View, changed: Written) -> Written:
    """After a change to a project's memory, withdraw outdated copies, and report its own copy if that is live."""
    if changed.entry.project != view.name:
        return changed
    withdrawn = withdraw_outdated(view)
    behind = [copy.record.id for copy in copies(view) if copy.record.fields["copy_of"] == changed.entry.id]
    return changed._replace(withdrawn=withdrawn, published_as=behind[0] if behind else None)


def withdraw(view: View, doomed: list[tuple[Stored, str]], *, discloses: bool) -> list[Written]:
    if not doomed:
        return []

    with in_shared(view, view.shared.global_area(), discloses=discloses) as writer:
        records = [writer.revise(copy, partial(writer.retracted, why=why)) for copy, why in doomed]
        return writer.finish_all("retract", records)


def _renewed(
    writer: Writer, stored: Stored, fields: dict[str, object], body: str, event: Event, copy: Record
) -> Record:
    renewed = writer.restored(copy.updated(**fields)._replace(body=body), stored.superseded_by)
    last = (copy.events("published") or [{}])[-1]
    is_same = renewed == copy and all(last.get(name) == event.get(name) for name in ("why", "cause"))
    return copy if is_same else renewed.with_event(event)
