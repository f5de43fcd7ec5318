"""Confirm a memory, object to it, or say whether it helped. Each adds an event, and deletes nothing."""

from collections.abc import Callable, Sequence
from functools import partial

from gitbrain.base.errors import BadInput, GitbrainError, Refused
from gitbrain.cache.rows import Stored
from gitbrain.memory import lessons
from gitbrain.memory.drafts import relative_ref
from gitbrain.projects import ties
from gitbrain.projects.drift.files import of_refs
from gitbrain.projects.view import View
from gitbrain.projects.writer import Writer, by_area, in_project, in_shared, settled_member
from gitbrain.records import states
from gitbrain.records.fields import Event, split_ref
from gitbrain.records.kinds.memory import HELPED, WRONG, Memory, confirmations, seat_of, voice_of, votes, wording_of
from gitbrain.records.record import Record, check_reason
from gitbrain.records.results import Written

MAX_TEXT = 2000
OLDEST = "oldest"
_AT_HOME = "its original is disputed in its own project"
_Say = Callable[..., Event]
"""Makes an event. On a global memory, it adds this project's seat."""


def confirm(view: View, ids: Sequence[str], evidence: str, refs: Sequence[str] = ()) -> list[Written]:
    """In one commit. `refs` say where one memory's files, or its lines in them, now are."""
    if refs and len(ids) > 1:
        raise BadInput("usage", "--ref is for one memory.", "Confirm that one by itself.")
    evidence = _checked(evidence, "Say with --evidence what you saw: a test, a command's output, a line of code.")
    moved = [relative_ref(view, ref) for ref in refs]

    def change(record: Record, say: _Say) -> Record:
        event = say("confirmed", evidence=evidence, wording=wording_of(record))
        if "seat" in event and moved:
            raise BadInput("usage", "A global memory is tied to no project's files.", "Leave out --ref.")
        if "seat" not in event and view.has_files:
            files = {split_ref(ref)[0] for ref in moved}
            kept = [ref for ref in record.fields.get("refs", ()) if split_ref(ref)[0] not in files]
            anchors = of_refs(record.fields.get("anchors", ()), kept)
            record = ties.anchored_again(view, record.updated(refs=[*kept, *moved], anchors=anchors))
        return _with_new(record, event, confirmations(record), "evidence")

    entries = [view.entry(view.locate(id)).of(Memory) for id in ids]
    gone = {entry.id: [item["ref"] for item in entry.drift if item["state"] == "gone"] for entry in entries}
    return [one._replace(gone=[] if moved else gone[one.entry.id]) for one in _judge_all(view, ids, "confirm", change)]


def object_to(view: View, id: str, why: str) -> Written:
    why = _checked(why, "Say with --why what makes you doubt it.")
    return _judge(
        view, id, "object", lambda r, say: _with_new(r, say("objected", why=why), r.events("objected"), "why")
    )


def close_objection(view: View, id: str, *, answer: str | None, which: str | None) -> Written:
    """With an answer, or else by withdrawing it, which only whoever made it may do."""
    answer = answer if answer is None else _checked(answer, "Say why the objection does not hold.")

    def change(record: Record, say: _Say) -> Record:
        standing = record.events("objected")
        standing = standing[:1] if which == OLDEST else [e for e in standing if e.get("id", "").startswith(which or "")]
        if not standing:
            raise GitbrainError(
                "not-found", f"{record.id} has no such open objection.", f"See `gitbrain ladder {record.id}`."
            )
        if answer is None:
            seat = say("withdrawn").get("seat")
            standing = [
                e for e in standing if e.get("by", "").casefold() in view.home.own_names and e.get("seat") == seat
            ]
            if not standing:
                raise Refused("not-yours", "That objection is someone else's.", "Answer it with --answer instead.")
        elif len(standing) > 1:
            hint = f"Name one with --which: {', '.join(event.get('id', '?') for event in standing)}."
            raise BadInput("ambiguous-id", "Several objections are open.", hint)
        for event in standing:
            # One that was written by hand has no id for an event to name.
            record = record if "id" in event else _named(record, event, say("objected")["id"])
            record = record.with_event(say("answered" if answer else "withdrawn", undoes=event["id"], why=answer))
        return record

    return _judge(view, id, "answer" if answer else "withdraw", change)


def feedback(view: View, id: str, *, helped: bool, why: str | None = None) -> Written:
    view.require_member()
    why = why and _checked(why, "Leave it out.")

    def change(record: Record, say: _Say) -> Record:
        event = say(HELPED if helped else WRONG, turn=states.next_turn(record), why=why)
        return _with_new(record, event, votes(record), "kind")

    return _judge(view, id, "feedback", change)


def _judge(view: View, id: str, verb: str, change: Callable[[Record, _Say], Record]) -> Written:
    return _judge_all(view, [id], verb, change)[0]


def _judge_all(view: View, ids: Sequence[str], verb: str, change: Callable[[Record, _Say], Record]) -> list[Written]:
    found = list(map(view.locate, ids))
    for stored in found:
        if stored.status != "live" and verb in ("confirm", "object"):
            instead = (
                f"Use {stored.superseded_by[0]}, which replaced it." if stored.superseded_by else "Restore it first."
            )
            raise GitbrainError("not-live", f"{stored.record.id} is {stored.status}.", instead)
    return [written for group in by_area(found) for written in _judge_in_area(view, group, verb, change)]


def _judge_in_area(
    view: View, group: list[Stored], verb: str, change: Callable[[Record, _Say], Record]
) -> list[Written]:
    area = group[0].area
    project_id = "" if area.is_project or view.is_nowhere else settled_member(view).project.id
    writer: Writer

    def changed(record: Record) -> Record:
        seat = None if area.is_project else seat_of(project_id, record.id) if project_id else "none"
        return change(record, partial(writer.event, seat=seat))

    with in_project(view) if area.is_project else in_shared(view, area) as writer:
        written = writer.finish_all(verb, records := [writer.revise(stored, changed) for stored in group])
    for record in records if area.is_project and verb in ("object", "answer", "withdraw") else ():
        _tell_copies(view, record)
    return written


def _tell_copies(view: View, original: Record) -> None:
    """A published copy is disputed while its original is. The reason stays in the project."""
    for copy in (copy for copy in lessons.copies(view) if copy.record.fields["copy_of"] == original.id):
        with in_shared(view, copy.area, discloses=False) as writer:
            seat = seat_of(view.ids[0], copy.record.id)

            def mirrored(record: Record, seat: str = seat) -> Record:
                standing = [event for event in record.events("objected") if event.get("why") == _AT_HOME]
                if original.events("objected"):
                    return record if standing else record.with_event(writer.event("objected", why=_AT_HOME, seat=seat))
                for event in standing:
                    record = record.with_event(writer.event("withdrawn", undoes=event.get("id"), seat=seat))
                return record

            writer.finish("object", writer.revise(copy, mirrored))


def _with_new(record: Record, event: Event, standing: list[Event], by: str) -> Record:
    """Add the event, unless a standing one has the same voice, seat and `by` field. So a retry adds nothing."""

    def gist(one: Event) -> tuple[str | None, ...]:
        return voice_of(one), one.get("seat"), one.get(by)

    return record if gist(event) in map(gist, standing) else record.with_event(event)


def _named(record: Record, event: Event, id: str) -> Record:
    events = [other | {"id": id} if other == event else other for other in record.fields["events"]]
    renamed = record.updated(events=events)
    event["id"] = id
    return renamed


def _checked(text: str, hint: str) -> str:
    text = check_reason(text, hint)
    if len(text) > MAX_TEXT:
        raise BadInput("too-long", f"That is over {MAX_TEXT} characters.", "Quote the part that matters.")
    return text
