"""What hooks know of a session: what it has been shown since its context began."""

from collections.abc import Sequence

from gitbrain.past import logs
from gitbrain.projects.view import View
from gitbrain.records.entry import Listed


def begin(view: View, briefed: Sequence[Listed]) -> None:
    if view.member:
        logs.append(view, {"began": True, "shown": [entry.id for entry in briefed]})


def note_shown(view: View, entries: Sequence[Listed]) -> None:
    if view.member and entries:
        logs.append(view, {"shown": [entry.id for entry in entries]})


def note_compaction(view: View) -> None:
    """Note that the context was compacted, so that the next prompt brings the brief if the host takes none now."""
    if view.member:
        logs.append(view, {"compacted": True})


def ids(view: View) -> set[str] | None:
    """The ids shown to this session since its last brief. None if its context was compacted after that brief."""
    found: set[str] | None = set()
    for event in logs.of_this_session(view):
        if event.get("began") or event.get("compacted"):
            found = set() if event.get("began") else None
        if found is not None:
            found.update(event.get("shown", ()))
    return found
