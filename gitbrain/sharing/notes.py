"""Notes: the only way for one project to reach another."""

from datetime import UTC, datetime, timedelta

from gitbrain import dates
from gitbrain.errors import BadInput, GitbrainError
from gitbrain.memory.drafts import draft_from_text
from gitbrain.projects.entry import Entry
from gitbrain.projects.view import Page, View
from gitbrain.sharing import directory
from gitbrain.store import kinds
from gitbrain.store.filters import Filter
from gitbrain.store.index import Project

MAX_DAYS = 36_500


def send(view: View, to: str, text: str, expires_in_days: int | None = None) -> Entry:
    from gitbrain.projects.writer import in_shared, settled_member

    if expires_in_days is not None and not 0 < expires_in_days <= MAX_DAYS:
        raise BadInput("bad-value", f"A note expires in 1 to {MAX_DAYS} days.", "Leave --expires out to keep it.")
    expires = dates.stamp(datetime.now(UTC) + timedelta(days=expires_in_days)) if expires_in_days else None
    draft = draft_from_text(text, expires=expires)
    name = to.strip().strip("[]").lower()
    recipient = _recipient(view, name)
    settled_member(view)
    with in_shared(view, view.home.shared.notes_area(recipient.id)._replace(label=name)) as writer:
        if not recipient.private:
            writer.introduce(recipient)
        record = writer.signed(draft.updated(**writer.speak_as_project()))
        writer.add(kinds.NOTE, record)
        return writer.finish("send", record).having(to=name)


def inbox(view: View, limit: int, *, include_done: bool = False) -> Page:
    wanted = Filter(kinds.NOTE, live_only=False) if include_done else Filter(kinds.NOTE, due_after=dates.now())
    return view.select(wanted, limit, view.inbox)


def acknowledge(view: View, id: str) -> Entry:
    from gitbrain.projects.writer import in_shared

    stored = view.locate(id, kinds.NOTE)
    with in_shared(view, stored.area, discloses=False) as writer:
        event = writer.event("acknowledged")
        record = writer.revise(stored, lambda note: note if note.events("acknowledged") else note.with_event(event))
        return writer.finish("acknowledge", record)


def _recipient(view: View, name: str) -> Project:
    projects = view.resolution.registry.projects()
    # A private project answers only to the name that it wrote under, and only to those that it wrote to.
    senders = view.ask(
        lambda caches: {
            stored.record.fields.get("origin_name"): stored.record.fields.get("origin")
            for opened in caches
            for stored in opened.select("n IN (SELECT max(n) FROM records GROUP BY origin)", [])
        },
        view.inbox,
    )
    visible = [project for project in projects if not project.private or project.id in view.ids]
    matches = [project for project in visible if project.name == name]
    matches += [project for project in projects if senders.get(name) in project.ids]
    matches += [project for project in visible if name in project.former]
    if matches:
        return matches[0]
    from difflib import get_close_matches

    names = [project.name for project in directory.listed(view) if project.id not in view.ids]
    suggested = get_close_matches(name, names) or names[:10]
    hint = f"Listed projects include: {', '.join(suggested)}." if names else "No other project is listed."
    raise GitbrainError("unknown-project", "No project has that name.", hint)
