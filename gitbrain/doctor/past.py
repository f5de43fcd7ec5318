"""Notice a host whose transcripts have changed their format, so that they give nothing."""

import os
from collections.abc import Iterator
from contextlib import suppress

from gitbrain.base.errors import GitbrainError
from gitbrain.doctor.findings import Finding
from gitbrain.past import sources, upkeep
from gitbrain.past.transcripts import databases, files
from gitbrain.projects.view import View

_LATEST = 3
_FEWEST_LINES = 3
_HINT = "Its format may have changed. Upgrade gitbrain; until then its new sessions are not in the past."


def check(view: View) -> Iterator[Finding]:
    with suppress(GitbrainError, OSError):
        if view.member and upkeep.is_on(view) and view.home.setting("recap-days"):
            for host in sorted({*_unplaced(view), *_without_turns(view)}):
                yield Finding("past", f"The latest transcripts of {host} yield nothing.", _HINT, "notice")


def _unplaced(view: View) -> Iterator[str]:
    """The hosts whose latest sessions, in any project, do not say where they ran."""
    found = sources.on_this_machine(view)
    for host in set(found.values()) - {"cursor"}:
        paths = [path for path in found if found[path] == host]
        if host in files.IN_DATABASES:
            is_lost = all(databases.sessions_in(host, path, lambda _: False) is None for path in paths)
        else:
            is_lost = bool(latest := _latest(paths)) and not any(files.directory_of(host, path) for path in latest)
        if is_lost:
            yield host


def _without_turns(view: View) -> Iterator[str]:
    known, counts = upkeep.consult(view, lambda index: (index.stamps(), index.counts()), upkeep.Patience.LITTLE) or (
        {},
        {},
    )
    for host in files.PLACES:
        names = [name for name in known if known[name][0] == host]
        latest = names if host in files.IN_DATABASES else _latest(names)
        if latest and not any(map(counts.get, latest)):
            yield host


def _latest(paths: list[str]) -> list[str]:
    """Less those of sessions that were closed before anything was said."""
    newest = sorted(filter(os.path.isfile, paths), key=os.path.getmtime, reverse=True)[: 10 * _LATEST]
    return [path for path in newest if _has_lines(path)][:_LATEST]


def _has_lines(path: str) -> bool:
    with open(path, "rb") as file:
        start = file.read(1 << 16)
    return len(start) == 1 << 16 or start.count(b"\n") >= _FEWEST_LINES
