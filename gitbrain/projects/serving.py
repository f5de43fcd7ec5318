"""Which directory an agent's session is served from, if any."""

import os

from gitbrain.errors import BadInput, Refused
from gitbrain.projects.resolve import IGNORED, survey
from gitbrain.projects.view import View
from gitbrain.store.home import Home

PIN_VARIABLE = "GITBRAIN_PIN"


def view_for(home: Home, directory: str | None, pin: str | None) -> View:
    """`directory` is where the host says that the session is. A pin stands in where that is no project."""
    pin = pin or os.environ.get(PIN_VARIABLE)
    session = View(home, directory if directory and os.path.isdir(directory) else home.path)
    if not pin:
        return session
    pinned = View(home, os.path.expanduser(pin))
    if not os.path.isdir(pinned.directory):
        raise BadInput("no-directory", "The pinned directory is not there.", "Install again, with --pin or --unpin.")
    here, there = session.resolution, pinned.resolution
    if here.member is None and not here.site.in_checkout:
        return pinned
    if here.member == there.member and (here.member or here.place.key == there.place.key):
        return session
    hint = "Ask the user to run `gitbrain install HOST --unpin`."
    raise Refused("pinned", "gitbrain is pinned to one project, and this session is in another.", hint)


def set_ignored(home: Home, directory: str, ignored: bool) -> tuple[str, bool]:
    """Returns the directory's real path, and whether anything changed."""
    path = os.path.realpath(directory)
    if ignored and not os.path.isdir(path):
        raise BadInput("no-directory", f"{path} is not a directory.", "Check the path.")
    home.prepare()
    with home.names_lock():
        before = home.setting(IGNORED)
        after = [known for known in before if os.path.realpath(os.path.expanduser(known)) != path] + [path] * ignored
        home.configure({IGNORED: after or None})
    if not ignored and os.path.isdir(path):
        survey(home, path)  # Says so, if a directory above it is ignored too.
    return path, len(before) != len(after)
