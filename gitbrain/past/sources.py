"""Find this project's transcripts. Hosts' folder names are lossy, so each file's recorded directory decides."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress

from gitbrain.base import durable
from gitbrain.base.text import digest
from gitbrain.past.index import COMMITS, Source
from gitbrain.past.territory import Territory
from gitbrain.past.transcripts import databases, files
from gitbrain.projects.places.site import IGNORED, is_ignored
from gitbrain.projects.view import View

_IGNORED_MARK = "ignored"


def transcripts(view: View, territory: Territory, known: dict[str, tuple[str, str, str]]) -> list[Source]:
    """Those that are this project's now. `known` are those in the index, each with its host, directory and stamp."""
    if not view.home.setting("recap-days"):
        return []
    earlier = {directory for _, directory, _ in known.values()}

    def is_ours(directory: str) -> bool:
        # A work tree that has been removed, or a project that has moved, can no longer be resolved.
        is_gone = directory in earlier and not os.path.isdir(directory) and not territory.is_barred(directory)
        return is_gone or territory.root_of(directory) is not None

    # Another process may have been told of a host's folder that this one has not.
    paths = {_path_of(name, host): host for name, (host, *_) in known.items() if name != COMMITS} | on_this_machine(
        view
    )
    directories = Directories(view)
    found: list[Source] = []
    for path, host in paths.items():
        with suppress(OSError):
            if host in files.IN_DATABASES:
                found += _in_database(host, path, is_ours, known)
            elif is_ours(directory := directories.of(host, path)):
                found.append(Source(path, host, directory, _stamp(path), {}))
    directories.save(paths)
    return found


def on_this_machine(view: View) -> dict[str, str]:
    """The host of each file that may hold a transcript."""
    caller = view.context.caller
    places = ((host, place) for host, patterns in files.PLACES.items() for place in patterns)
    found = (
        (path, host) for host, place in places for path in files.paths_in(caller.folder_of(host), place.split("/"))
    )
    return {path: host for path, host in found if path.isprintable()}


class Directories:
    """Where each transcript began, so that another project's is opened only once."""

    def __init__(self, view: View) -> None:
        self._home = view.home
        self._path = os.path.join(view.home.past, f"directories-{digest(repr(view.home.setting(IGNORED)))}.json")
        self._known: dict[str, list[str]] = {}
        self._has_changed = False
        with suppress(OSError, ValueError):
            self._known = json.loads(durable.read_bytes(self._path) or b"{}")

    def of(self, host: str, path: str) -> str:
        directory, stamp = self._known.get(key := digest(path), ["", ""])
        # One that had not said yet may have since.
        if not directory and stamp != (now := _stamp(path)):
            directory = files.directory_of(host, path) if os.path.isfile(path) else ""
            if directory and "\0" not in directory and is_ignored(self._home, os.path.realpath(directory)):
                directory = _IGNORED_MARK
            self._known[key], self._has_changed = [directory, now], True
        return directory

    def save(self, paths: dict[str, str]) -> None:
        if self._has_changed:
            kept = {key: self._known[key] for key in map(digest, paths) if key in self._known}
            with suppress(OSError):
                os.makedirs(self._home.past, mode=0o700, exist_ok=True)
                durable.replace(self._path, json.dumps(kept).encode(), durable=False)


def _in_database(
    host: str, path: str, is_ours: Callable[[str], bool], known: dict[str, tuple[str, str, str]]
) -> Iterator[Source]:
    sessions = databases.sessions_in(host, path, is_ours) if os.path.isfile(path) else []
    if sessions is None:
        # It is busy, or has tables of another release. What it gave before still stands.
        yield from (Source(name, *known[name], {}) for name in known if name.startswith(f"{path}#"))
    yield from (Source(f"{path}#{id}", host, directory, stamp or "", {}) for id, directory, stamp in sessions or ())


def _path_of(name: str, host: str) -> str:
    return name.rpartition("#")[0] if host in files.IN_DATABASES else name


def _stamp(path: str) -> str:
    status = os.stat(path)
    return f"{status.st_size} {status.st_mtime_ns}"
