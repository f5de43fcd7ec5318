"""Which directory an agent's session is served from, if any."""

import os
from contextlib import suppress

from gitbrain.base.errors import BadInput, Refused
from gitbrain.base.system import ancestors, real_path
from gitbrain.home.context import Context
from gitbrain.home.home import Home
from gitbrain.projects import agents
from gitbrain.projects.places.site import IGNORED, survey
from gitbrain.projects.view import View


def view_for(context: Context, directory: str | None, pin: str | None, now: str | None = None) -> View:
    """The view for a session that began in `directory` and has since moved to `now`.

    `pin` is used if the session is in no project. A session in a project other than the pinned one is refused.
    """
    if directory and not os.path.isdir(directory):
        directory = now  # It began in a work tree that has since been removed.
    session = View(context, directory if directory and os.path.isdir(directory) else context.home.path)
    has_moved = now is not None and now != directory and os.path.isdir(now)
    if pin:
        pinned = View(context, os.path.expanduser(pin))
        if not os.path.isdir(pinned.directory):
            raise BadInput(
                "no-directory", "The pinned directory is not there.", "Install again, with --pin or --unpin."
            )
        if session.is_nowhere and not has_moved:
            return pinned
        if session.is_nowhere:
            return view_for(context, now, pin)
        if not _is_same_project(session, pinned):
            hint = "Ask the user to run `gitbrain install HOST --unpin`."
            raise Refused("pinned", "gitbrain is pinned to one project, and this session is in another.", hint)
    return _followed(session, str(now)) if has_moved else session


def start_of(home: Home, session: str, now: str) -> str:
    """Where a session began, for a host that only says where it is: the recorded start if `now` is under it."""
    known = agents.whereabouts(home, session)
    return known.start if known and real_path(known.start) in ancestors(real_path(now)) else now


def _followed(session: View, now: str) -> View:
    """The same project, seen from the work tree that the session is now in, if it is in one."""
    survey(session.context, now)  # Refuses an ignored directory.
    for directory in ancestors(real_path(now)):
        with suppress(Refused):
            if _is_same_project(candidate := View(session.context, directory), session):
                return candidate
    return session


def _is_same_project(one: View, other: View) -> bool:
    return one.member == other.member and bool(one.member or one.resolution.place.key == other.resolution.place.key)


def set_ignored(context: Context, directory: str, ignored: bool) -> tuple[str, bool]:
    """Ignore a directory or stop ignoring it. Returns its real path, and whether anything changed."""
    path = real_path(directory)
    if ignored and not os.path.isdir(path):
        raise BadInput("no-directory", f"{path} is not a directory.", "Check the path.")
    context.home.prepare()
    with context.home.names_lock():
        before = context.home.setting(IGNORED)
        after = [known for known in before if real_path(os.path.expanduser(known)) != path]
        if ignored:
            after.append(path)
        context.home.configure({IGNORED: after or None})
    if not ignored and os.path.isdir(path):
        survey(context, path)  # Says so, if a directory above it is ignored too.
    return path, len(before) != len(after)
