"""Notes: the only way for one project to reach another."""

import re
from datetime import UTC, datetime, time, timedelta

from gitbrain.base import dates
from gitbrain.base.errors import BadInput, GitbrainError
from gitbrain.cache.filters import Filter
from gitbrain.home.index import Project, is_valid_id
from gitbrain.memory.drafts import draft_from_text
from gitbrain.projects.view import View
from gitbrain.projects.writer import in_shared, settled_member
from gitbrain.records.entry import Entry
from gitbrain.records.kinds.note import NOTE
from gitbrain.records.results import Page, Written
from gitbrain.sharing import directory

MAX_DAYS = 36_500


def send(view: View, to: str, text: str, expires: str | None = None) -> Written:
    """`expires` is a number of days, or any date."""
    expires = None if expires is None else _end_of(view, expires.strip())
    draft = draft_from_text(text, expires=expires)
    name = to.strip().strip("[]").lower()
    recipient_id, name, known = _recipient(view, name)
    settled_member(view)
    with in_shared(view, view.shared.notes_area(recipient_id)._replace(label=name)) as writer:
        if known:
            writer.introduce(known)
        record = writer.signed(draft.updated(**writer.speak_as_project()))
        writer.add(NOTE, record)
        return writer.finish("send", record)._replace(to=name)


def is_recipient(view: View, name: str) -> bool:
    return any(project.name == name and not project.private for project in view.resolution.registry.projects())


def _end_of(view: View, when: str) -> str:
    hint = "Leave --expires out to keep it."
    if re.fullmatch(r"[-+]?\d+", when):
        if len(when) > 9 or not 0 < int(when) <= MAX_DAYS:
            raise BadInput("bad-value", f"A note expires in 1 to {MAX_DAYS} days.", hint)
        return dates.stamp(datetime.now(UTC) + timedelta(days=int(when)))
    moment, repeat = view.clock.read_when(when)
    # A day with no time is meant whole.
    moment += timedelta(days=moment.time() == time.min)
    if repeat or moment <= datetime.now(UTC):
        raise BadInput("bad-date", "A note expires at one moment, in the future.", hint)
    return dates.stamp(moment)


def inbox(view: View, limit: int, *, include_done: bool = False, skipped: int = 0) -> Page[Entry]:
    wanted = Filter(NOTE, live_only=False) if include_done else Filter(NOTE, due_after=dates.now())
    return view.select(wanted, limit, view.inbox, skipped=skipped)


def acknowledge(view: View, id: str) -> Written:

    stored = view.locate(id, NOTE)
    with in_shared(view, stored.area, discloses=False) as writer:
        event = writer.event("acknowledged")
        record = writer.revise(stored, lambda note: note if note.events("acknowledged") else note.with_event(event))
        return writer.finish("acknowledge", record)


def _recipient(view: View, name: str) -> tuple[str, str, Project | None]:
    """The recipient's id, the name to show for it, and its project if it is visible and has that name now."""
    received = view.gather(lambda cache: [*cache.latest_of_each_origin(), *cache.with_id(name)], view.inbox)
    senders = {s.record.id: (s.record.fields.get("origin", ""), view.entry(s).project) for s in received}
    senders = {id: sender for id, sender in senders.items() if is_valid_id(sender[0])}
    if name in senders:
        return *senders[name], None
    visible = [p for p in view.resolution.registry.projects() if not p.private or p.id in view.ids]
    named = next((project for project in visible if project.name == name), None)
    # A private project can be reached only by those that it wrote to, under the name that it used then.
    writers = {
        id: origin for id, (origin, label) in senders.items() if label == name and not (named and origin in named.ids)
    }
    if len(set(writers.values())) + bool(named) > 1:
        hint = f'To answer a note, give its id in place of the name: `gitbrain note {next(iter(writers))} "..."`.'
        raise BadInput("ambiguous-project", "A project that wrote to you had that name, and another has it now.", hint)
    if named or writers:
        return (named.id, name, named) if named else (next(iter(writers.values())), name, None)
    formerly = [project for project in visible if name in project.former]
    if len(formerly) == 1:
        return formerly[0].id, name, None
    from difflib import get_close_matches

    names = [project.name for project in directory.listed(view) if project.id not in view.ids]
    suggested = get_close_matches(name, names) or names[:10]
    hint = f"Listed projects include: {', '.join(suggested)}." if names else "No other project is listed."
    hint += " A checkout becomes a project with its first write, or with `gitbrain init`."
    raise GitbrainError("unknown-project", "No project has that name.", hint)
