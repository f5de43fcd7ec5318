"""A project's files as they now are, held against memories' anchors. An anchor is a ref, a space and a mark."""

import os
import stat
import time
from collections.abc import Callable, Container, Iterable, Mapping
from contextlib import suppress
from typing import Any

from gitbrain.base.errors import BadInput
from gitbrain.home.home import Home
from gitbrain.projects import paths
from gitbrain.projects.drift.marks import CHANGED, GONE, Change, Version, is_of_parts
from gitbrain.projects.places.site import is_ignored
from gitbrain.records.fields import split_ref

_FOLDER = "folder"
_MOST_BYTES = 2_000_000
_MOST_VERDICTS = 100_000
_verdicts: dict[tuple[Any, ...], Change | None] = {}
"""Spares a server the reading of files that have not changed."""


def of_refs(anchors: Iterable[str], refs: Container[str]) -> list[str]:
    return [anchor for anchor in anchors if anchor.rpartition(" ")[0] in refs]


def marks_of(anchors: Iterable[str], ref: str) -> list[str]:
    """The mark of a whole file counts only where there is none of its parts."""
    marks = [anchor.rpartition(" ")[2] for anchor in of_refs(anchors, [ref])]
    return list(filter(is_of_parts, marks)) or marks


class Files:
    """Each is read at most once, and none outside the project."""

    def __init__(self, home: Home, root: str, renamed: Callable[[], Mapping[str, str]] = dict) -> None:
        """`renamed` gives the present path for each one that is gone."""
        self._home, self._root, self._renamed = home, root, renamed
        self._held: dict[str, Version | str | None] = {}
        self._found: dict[str, tuple[str, os.stat_result] | None] = {}

    def anchors(self, ref: str, title: str, rest: str, has_secret: Callable[[str], bool]) -> list[str]:
        """For what a memory says, from what the file holds now. None for a URL, or a file that is not there."""
        path, first, last = split_ref(ref)
        held = self.read(path) if path else None
        if not isinstance(held, Version):
            return [f"{ref} {held}"] if held else []
        if not first:
            # The first is for a machine that still runs 0.1.0, which knows no other.
            return [f"{ref} {held.whole}", f"{ref} {held.mark_of_parts(title, rest, has_secret)}"]
        if mark := held.mark_of_range(first, last):
            return [f"{ref} {mark}"]
        raise BadInput("bad-ref", f"{ref} names no text: the file has {len(held.lines)} lines.", "Check the numbers.")

    def drift(self, refs: Iterable[str], anchors: list[str]) -> list[Change]:
        """The change of each `ref` that has one.

        After a merge, one file or range may have an anchor from each machine. It has drifted only if none matches.
        """
        changes: dict[tuple[str, ...], list[Change | None]] = {}
        for ref in refs:
            path = split_ref(ref)[0]
            for mark in marks_of(anchors, ref):
                change = self._change(path, mark)
                changes.setdefault((path, *mark.split(":")[1:2]), []).append(change and {"ref": ref} | change)
        return [found[0] for found in changes.values() if found[0] and all(found)]

    def gist(self, ref: str, anchors: list[str]) -> str:
        """Changes when what the ref's anchors are about changes again."""
        held = self.read(split_ref(ref)[0])
        return " ".join(map(held.gist, marks_of(anchors, ref))) if isinstance(held, Version) else str(held)

    def has(self, ref: str) -> bool:
        """True if the ref's file or folder exists. A URL always counts as existing."""
        path = split_ref(ref)[0]
        return not path or self._find(self.present(path)) is not None

    def present(self, path: str) -> str:
        """Where a file is now, if git shows it as renamed."""
        return path if not path or self._find(path) else self._renamed().get(path, path)

    def relocated(self, ref: str, anchors: Iterable[str]) -> str:
        """The ref, with its file's present name and the lines where its text, or else its first line, now is."""
        written, first, last = split_ref(ref)
        path = self.present(written)
        held, marks = self.read(path) if first else None, marks_of(anchors, ref)
        if not isinstance(held, Version) or not marks:
            return ref.replace(written, path, 1)
        places = [place for mark in marks for place in held.places(mark)]
        start, end, _ = min(places, key=lambda p: (not p[2], abs(p[0] - first)), default=(first, last, False))
        if not any(held.lines[start - 1 : end]):
            return path
        return f"{path}:{start}-{end}" if end > start else f"{path}:{start}"

    def read(self, path: str) -> Version | str | None:
        """A stand-in string for a folder or a huge file, and None if it cannot be read."""
        if path not in self._held:
            self._held[path] = None
            with suppress(OSError):
                self._held[path] = _contents(*found) if (found := self._find(self.present(path))) else None
        return self._held[path]

    def _change(self, path: str, mark: str) -> Change | None:
        if (found := self._find(self.present(path))) is None:
            return {"state": GONE}
        real, status = found
        key = real, status.st_mtime_ns, status.st_ctime_ns, status.st_size, mark
        if key in _verdicts:
            return _verdicts[key]
        if isinstance(held := self.read(path), Version):
            change = held.change(mark)
        else:
            change = None if held == mark else {"state": CHANGED if held else GONE}
        # A second edit within the clock's tick would leave the times as they are.
        if time.time() - status.st_mtime > 2 and len(_verdicts) < _MOST_VERDICTS:
            _verdicts[key] = change
        return change

    def _find(self, path: str) -> tuple[str, os.stat_result] | None:
        if path not in self._found:
            self._found[path] = None
            with suppress(OSError, ValueError):
                inside = paths.within(self._root, path)
                real = os.path.join(self._root, inside or "")
                if inside and not is_ignored(self._home, real):
                    self._found[path] = real, os.stat(real)
        return self._found[path]


def _contents(path: str, status: os.stat_result) -> Version | str | None:
    if not stat.S_ISREG(status.st_mode):
        return _FOLDER if stat.S_ISDIR(status.st_mode) else None
    if status.st_size > _MOST_BYTES:
        return f"size{status.st_size}"
    with open(path, "rb") as file:
        return Version(path, file.read())
