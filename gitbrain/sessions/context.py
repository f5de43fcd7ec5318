"""What hooks know of a session: what it has been shown since its context began, and which process has it."""

import json
import os
from contextlib import suppress

from gitbrain import dates
from gitbrain.projects.entry import Entry
from gitbrain.projects.view import View
from gitbrain.sessions import logs
from gitbrain.store import durable
from gitbrain.store.home import Home


def begin(view: View, briefed: list[Entry]) -> None:
    if view.member:
        logs.append(view, {"began": True, "shown": [entry.id for entry in briefed]})


def note_shown(view: View, entries: list[Entry]) -> None:
    if view.member and entries:
        logs.append(view, {"shown": [entry.id for entry in entries]})


def note_compaction(view: View) -> None:
    """For a host that takes no context at that moment: the next prompt then brings the brief."""
    if view.member:
        logs.append(view, {"compacted": True})


def shown(view: View) -> set[str] | None:
    """None if the context was compacted since."""
    ids: set[str] | None = set()
    for event in logs.of_this_session(view):
        if event.get("began") or event.get("compacted"):
            ids = set() if event.get("began") else None
        if ids is not None:
            ids.update(event.get("shown", ()))
    return ids


def note_host(home: Home) -> None:
    """A host starts both its hooks and its MCP server. Only the hooks learn that a new session has begun."""
    durable.replace(_host_path(home), json.dumps(home.caller).encode(), durable=False)


def caller_of_host(home: Home, since: float) -> dict[str, str]:
    """What the parent process last told a hook. A note from before `since` is of an earlier process."""
    with suppress(OSError, ValueError):
        if os.path.getmtime(_host_path(home)) >= since:
            return dict(json.loads(durable.read_bytes(_host_path(home)) or b""))
    return {}


def _host_path(home: Home) -> str:
    return os.path.join(home.sessions_path("hosts"), f"{dates.now()[:10]}_process_{os.getppid()}")
