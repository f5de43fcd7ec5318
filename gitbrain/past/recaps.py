"""What each session was asked, and which of the project's files it edited."""

import os
from collections.abc import Iterable, Iterator

from gitbrain.base.errors import GitbrainError, Refused
from gitbrain.cache.rows import Stored
from gitbrain.past import logs
from gitbrain.projects import paths
from gitbrain.projects.view import View
from gitbrain.records import kinds
from gitbrain.records.entry import Entry, make_entry
from gitbrain.records.record import Record, derived_id, shorten

_PROMPT_WIDTH = 300
_REDACTED_WIDTH = 20_000
_MOST_ASKED, _MOST_FILES = 10, 30


def note_prompt(view: View, prompt: str) -> None:
    if view.member and view.home.setting("recap-days"):
        # Redacted before it is cut, or half a secret would stay.
        text = view.home.redactor().text(prompt[:_REDACTED_WIDTH].encode(errors="replace").decode())
        asked = shorten(paths.without_outside(view.resolution.place.directory, text), _PROMPT_WIDTH)
        logs.append(view, {"asked": asked, **view.home.caller})


def note_edits(view: View, edited: Iterable[str]) -> None:
    if view.member and view.home.setting("recap-days"):
        inside = (_in_project(view, path) for path in edited if path.isprintable())
        if names := [view.home.redactor().text(name) for name in inside if name]:
            logs.append(view, {"edited": names[:_MOST_FILES], **view.home.caller})


def recaps(view: View, *, here_only: bool = False) -> Iterator[Entry]:
    """The latest first."""
    tree, here_only = logs.tree_key(view), here_only and view.has_files
    sessions: dict[str, list[logs.Log]] = {}
    for log in logs.logs(view) if view.home.setting("recap-days") else ():
        if log.tree == tree or not here_only:
            sessions.setdefault(log.session, []).append(log)
    for found in sorted(sessions.values(), key=lambda found: _modified(found[-1]), reverse=True):
        if events := [event for event in logs.events(found) if event.keys() & {"asked", "edited"}]:
            yield _entry(view, found[0].session, events)


def find(view: View, id: str | None) -> Entry:
    """By its id or its session's name. With neither, the last in this work tree."""
    for recap in recaps(view, here_only=not id):
        if not id or recap.id.startswith(id) or (recap.session or "").startswith(id):
            return recap
    raise GitbrainError("not-found", "There is no such recap.", "See `gitbrain recap`. Hooks write them.")


def save(view: View, id: str | None) -> Entry:
    """The one way for a prompt to enter a brain."""
    from gitbrain.memory.remember import remember

    recap = find(view, id)
    return remember(view, recap.title, recap.body, type="episode", source=f"recap {recap.id}", imported="recap:")


def _in_project(view: View, path: str) -> str | None:
    """A checkout or a project that lies within this one is not this one, and nor is an ignored folder."""
    root = view.resolution.place.directory
    name = paths.within(root, os.path.join(view.directory, os.path.expanduser(path)))
    if name is None or name == "." or name.split("/")[0] == ".git":
        return None
    folder = os.path.dirname(os.path.join(root, name))
    while not os.path.isdir(folder):
        folder = os.path.dirname(folder)
    try:
        return name if View(view.home, folder).resolution.place.directory == root else None
    except Refused:
        return None


def _modified(log: logs.Log) -> float:
    return os.path.getmtime(log.path) if os.path.exists(log.path) else 0


def _entry(view: View, key: str, events: list[logs.Event]) -> Entry:
    asked = list(dict.fromkeys(str(event["asked"]) for event in reversed(events) if "asked" in event))[::-1]
    edited = list(dict.fromkeys(str(name) for event in reversed(events) for name in event.get("edited", ())))
    asked = asked if len(asked) <= _MOST_ASKED else [asked[0], *asked[1 - _MOST_ASKED :]]
    lines = [f"Edited: {', '.join(edited[:_MOST_FILES])}"] * bool(edited) + [f"Before that: {t}" for t in asked[-2::-1]]
    last = events[-1]
    fields = {"id": derived_id(key), "title": asked[-1] if asked else "Files were edited", "created": last["at"]}
    stored = Stored(view.own[0], kinds.MEMORY.folder, Record(fields, "\n".join(lines)), "live", [], "")
    entry = make_entry(stored, untrusted=False, with_path=False, origin=None)
    about = {"session": last.get("session"), "agent": last.get("agent"), "asked": asked, "edited": edited}
    about["moments"] = sorted({str(event["at"])[:10]: str(event["at"]) for event in events}.values())
    return entry.having(kind="recap", type="recap", **about)
