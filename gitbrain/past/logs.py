"""Session logs under state/: a file for each project, day, work tree and session, with an event a line.

Hooks run side by side and may not wait, so a log is only ever appended to, and expires as a whole file.
"""

import json
import os
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from gitbrain.base import dates, durable
from gitbrain.base.text import digest
from gitbrain.home.home import Home
from gitbrain.projects import agents
from gitbrain.projects.view import View

Event = dict[str, Any]
NO_SESSION = "none"
"""Used in place of a session name when the host gives none. All such callers in a work tree share one log."""


class Log(NamedTuple):
    path: str
    day: str
    tree: str
    session: str


def tree_key(view: View) -> str:
    return digest(view.resolution.place.directory)


def session_key(view: View) -> str:
    return digest(view.context.caller.session or f"{NO_SESSION} {tree_key(view)}")


def append(view: View, event: Event) -> None:
    folder = view.home.sessions_path(view.require_member().project.id)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    now = dates.now()
    path = os.path.join(folder, f"{now[:10]}_{tree_key(view)}_{session_key(view)}.jsonl")
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    try:
        # The line end comes first, so that a line cut short by a kill spoils no other.
        os.write(descriptor, b"\n" + json.dumps({"at": now, **event}).encode())
    finally:
        os.close(descriptor)


def logs(view: View, session: str = "") -> list[Log]:
    """This project's unexpired logs, or one session's, oldest first."""
    oldest = _oldest_day(view.home)
    return sorted(
        (log for id in view.ids for log in _logs_in(view.home.sessions_path(id), session) if log.day >= oldest),
        key=lambda log: log.day,
    )


def events(chosen: list[Log], with_key: str = "at") -> list[Event]:
    """In order. Lines that lack the key are not even parsed."""
    quoted = json.dumps(with_key).encode()
    found = []
    for log in chosen:
        for line in (durable.read_bytes(log.path) or b"").split(b"\n"):
            if quoted in line:
                with suppress(ValueError):
                    found.append(json.loads(line))
    whole = (event for event in found if isinstance(event, dict) and event.keys() >= {"at", with_key})
    return sorted(whole, key=lambda event: str(event["at"]))


def last_written(log: Log) -> str:
    with suppress(OSError):
        return dates.stamp(datetime.fromtimestamp(os.path.getmtime(log.path), UTC))
    return log.day


def of_this_session(view: View, with_key: str) -> list[Event]:
    return events(logs(view, session_key(view)), with_key)


def expire(home: Home) -> None:
    """Delete expired logs in every project, including those that are never opened again."""
    agents.expire(home)
    oldest = _oldest_day(home)
    for id in durable.names_in(home.sessions_path("")):
        for log in _logs_in(home.sessions_path(id)):
            if log.day < oldest:
                durable.remove(log.path)


def _oldest_day(home: Home) -> str:
    # Yesterday's always stay: a session that runs past midnight still has its scratch.
    return dates.stamp(datetime.now(UTC) - timedelta(days=min(max(1, home.setting("recap-days")), 36_500)))[:10]


def _logs_in(folder: str, session: str = "") -> list[Log]:
    parts = ((name, name.removesuffix(".jsonl").split("_")) for name in durable.names_in(folder) if session in name)
    return [Log(os.path.join(folder, name), *fields) for name, fields in parts if len(fields) == 3]
