"""Learn cheaply whether an area's files have changed, from a stamp of their names, sizes and times."""

import functools
import math
import os
import stat
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from operator import attrgetter
from typing import TypeVar

from gitbrain.base import forks
from gitbrain.home.brain import Area
from gitbrain.records import layout
from gitbrain.records.kind import Kind

STAMP_RANGE = 2**43 - 1
_FORK_FROM, _FORK_FROM_FILES = 16, 200
T = TypeVar("T")
R = TypeVar("R")

_Job = tuple[bytes, bytes, bool]
"""An area's root, a folder in it, and whether to descend."""
_Folder = tuple[bytes, bytes, int]

_HIDDEN = layout.HIDDEN.encode()
_MODE, _SIZE, _MODIFIED, _CHANGED = map(attrgetter, ("st_mode", "st_size", "st_mtime_ns", "st_ctime_ns"))


class Scanner:
    def __init__(self, *, may_fork: bool = False, hasty_from: float = math.inf) -> None:
        """Only a process that gitbrain owns, and that has one thread, `may_fork`.

        In an area of `hasty_from` files or more, a look at the folders will do: see `haste`.
        """
        self.hasty_from = hasty_from
        self._may_fork = may_fork
        self._begun: dict[bytes, Callable[[], list[_Folder]]] = {}
        """For each root that `look_ahead` began on, what finishes the job."""

    def look_ahead(self, areas: Sequence[Area]) -> None:
        """Start on large areas in another process, while this one loads its code."""
        if self._may_fork and len(folders := _top_folders(areas)) >= _FORK_FROM:
            finish = functools.cache(forks.begin(_stamp_all, folders))
            self._begun.update(dict.fromkeys({root for root, *_ in folders}, finish))

    def begin(self, job: Callable[[Sequence[T]], list[R]], items: Sequence[T]) -> Callable[[], list[R]]:
        """Start on many items in another process, if this one may. Returns what finishes the job."""
        return forks.begin(job, items) if self._may_fork and len(items) >= _FORK_FROM_FILES else lambda: job(items)

    def each(self, job: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        """Like map. Where there are many items, and this process may, another does the job meanwhile."""
        return forks.ahead(job, items) if self._may_fork and len(items) >= _FORK_FROM_FILES else map(job, items)

    def folder_stamps(self, areas: Sequence[Area], only: Kind | None = None) -> list[dict[bytes, int]]:
        """For each area, each folder that holds records, with the sum of its files' stamps.

        Editing a file in place leaves its folder's time alone, so every file is asked. That is most of
        what a read costs in a large project, which is why the loops below are maps and comprehensions.
        """
        roots = [os.fsencode(area.file("")) for area in areas]
        begun = {root: self._begun.pop(root) for root in roots if root in self._begun and only is None}
        found = [folder for finish in set(begun.values()) for folder in finish()]
        rest = _top_folders([area for area, root in zip(areas, roots, strict=True) if root not in begun], only)
        is_large = len(rest) >= _FORK_FROM and self._may_fork
        found += forks.begin(_stamp_all, rest)() if is_large else _stamp_all(rest)
        sums: dict[bytes, dict[bytes, int]] = {root: {} for root in roots}
        for root, folder, stamp in found:
            sums.get(root, {})[folder] = stamp
        return [sums[root] for root in roots]


def folders_changed(area: Area, since_ns: int) -> list[bytes]:
    """The folders in which a file or folder has come, gone or been replaced. An edit in place does not show."""
    root = os.fsencode(area.file(""))
    folders = {b"", *(part for _, folder, _ in _top_folders([area]) for part in (folder, folder.partition(b"/")[0]))}
    # On Windows the change time is when the folder was made.
    statuses = ((folder, os.lstat(root + folder)) for folder in folders)
    return [folder for folder, status in statuses if max(status.st_ctime_ns, status.st_mtime_ns) >= since_ns]


def _top_folders(areas: Sequence[Area], only: Kind | None = None) -> list[_Job]:
    """The scan jobs: one for the files directly in each kind's folder, and a recursive one for each subfolder."""
    jobs: list[_Job] = []
    for area in (area for area in areas if not area.brain.crosses_link(area.folder)):
        root = os.fsencode(area.file(""))
        wanted = {kind.folder.encode() for kind in area.kinds if only in (None, kind)}
        for kind in wanted.intersection(_subfolders(root)[0]):
            months, has_files = _subfolders(root + kind)
            jobs += [(root, kind + b"/" + name, True) for name in months]
            if has_files:
                jobs.append((root, kind, False))
    return jobs


def _subfolders(path: bytes) -> tuple[list[bytes], bool]:
    """The real folders in one, and whether it holds anything else."""
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(path) as entries:
        below = [entry for entry in entries if entry.name[0] not in _HIDDEN]
        folders = [entry.name for entry in below if entry.is_dir(follow_symlinks=False)]
        return folders, len(below) > len(folders)
    return [], False


def _stamp_all(jobs: Sequence[_Job]) -> list[_Folder]:
    found = []
    pending = list(jobs)
    while pending:
        root, folder, descend = pending.pop()
        names, statuses, subfolders = _list_folder(root + folder)
        pending += ((root, folder + b"/" + name, True) for name in subfolders if descend)
        if names:
            found.append((root, folder, stamp_of(names, statuses)))
    return found


def stamps_in(area: Area, folder: str) -> dict[str, int]:
    if area.brain.crosses_link(f"{area.folder}/{folder}"):
        return {}
    names, statuses, _ = _list_folder(os.fsencode(area.file(folder)))
    pairs = zip(names, statuses, strict=True)
    return {f"{folder}/{os.fsdecode(name)}": stamp_of([name], [status]) for name, status in pairs}


def _list_folder(path: bytes) -> tuple[list[bytes], list[os.stat_result], list[bytes]]:
    """The record files' names and statuses, and the subfolders."""
    while True:
        try:
            names = [name for name in os.listdir(path) if name[0] not in _HIDDEN]
        except (FileNotFoundError, NotADirectoryError):
            return [], [], []
        # If a file is deleted between the listing and its lstat, list again.
        with suppress(FileNotFoundError):
            statuses = _ask(path, names)
            break
    all_markdown = (b"/".join(names) + b"/").count(b".md/") == len(names)
    if all_markdown and not any(map(stat.S_ISDIR, set(map(_MODE, statuses)))):
        return names, statuses, []
    entries = dict(zip(names, statuses, strict=True))
    subfolders = [name for name in names if stat.S_ISDIR(entries[name].st_mode)]
    files = [name for name in entries.keys() - subfolders if layout.is_record_file(os.fsdecode(name))]
    return files, [entries[name] for name in files], subfolders


def _ask(folder: bytes, names: list[bytes]) -> list[os.stat_result]:
    if sys.platform == "win32":
        return [os.lstat(os.path.join(folder, name)) for name in names]
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        return [os.lstat(name, dir_fd=descriptor) for name in names]
    finally:
        os.close(descriptor)


def stamp_of(names: list[bytes], statuses: list[os.stat_result]) -> int:
    """A number that changes with the files. The stamps of parts add up to the stamp of the whole."""
    # The change time catches an edit that puts the old modification time back.
    times = sum(map(_MODIFIED, statuses)) + 7 * sum(map(_CHANGED, statuses))
    return (times + 1_000_003 * sum(map(_SIZE, statuses)) + sum(map(zlib.crc32, names))) % STAMP_RANGE
