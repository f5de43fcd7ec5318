"""Look at an area's files: cheaply to learn whether they changed, and in full when they did."""

import functools
import os
import stat
import sys
import time
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from operator import attrgetter
from typing import NamedTuple

from gitbrain.base import dates, forks
from gitbrain.base.errors import GitbrainError, Unreadable
from gitbrain.home.brain import Area
from gitbrain.records import layout
from gitbrain.records.fields import Fields
from gitbrain.records.kinds import MEMORY, Kind
from gitbrain.records.record import MAX_FILE_BYTES, Record, derived_id

STAMP_RANGE = 2**43 - 1

IMPLIED = {"id", "created"}
_FORK_FROM = 16
_Job = tuple[bytes, bytes, bool]
"""An area's root, a folder in it, and whether to descend."""
_Folder = tuple[bytes, bytes, int]
_ahead: dict[bytes, Callable[[], list[_Folder]]] = {}
"""For each root that `look_ahead` began on, what finishes the job."""
_HIDDEN = layout.HIDDEN.encode()
_MODE, _SIZE, _MODIFIED, _CHANGED = map(attrgetter, ("st_mode", "st_size", "st_mtime_ns", "st_ctime_ns"))


class File(NamedTuple):
    """What one file was found to hold."""

    path: str
    stamp: int
    modified: int
    blob: str
    """Git's id for the content, or empty if it was not read."""
    record: Record | None = None
    problem: str = ""
    committable: bool = True
    is_renamed: bool = False
    """It has no id written in it, and was committed under another name."""


def blob_id(content: bytes) -> str:
    import hashlib

    return hashlib.sha1(b"blob %d\0%s" % (len(content), content), usedforsecurity=False).hexdigest()


def folder_stamps(areas: Sequence[Area], only: Kind | None = None) -> list[dict[bytes, int]]:
    """For each area, each folder that holds records, with the sum of its files' stamps.

    Editing a file in place leaves its folder's time alone, so every file is asked. That is most of
    what a read costs in a large project, which is why the loops below are maps and comprehensions.
    """
    roots = [os.fsencode(area.file("")) for area in areas]
    begun = {root: _ahead.pop(root) for root in roots if root in _ahead and only is None}
    found = [folder for finish in set(begun.values()) for folder in finish()]
    rest = _top_folders([area for area, root in zip(areas, roots, strict=True) if root not in begun], only)
    is_large = len(rest) >= _FORK_FROM and areas[0].brain.home.may_fork
    found += forks.begin(_stamp_all, rest)() if is_large else _stamp_all(rest)
    sums: dict[bytes, dict[bytes, int]] = {root: {} for root in roots}
    for root, folder, stamp in found:
        sums.get(root, {})[folder] = stamp
    return [sums[root] for root in roots]


def look_ahead(areas: Sequence[Area]) -> None:
    """Start on large areas in another process, for `folder_stamps` to finish."""
    if len(folders := _top_folders(areas)) >= _FORK_FROM:
        finish = functools.cache(forks.begin(_stamp_all, folders))
        _ahead.update(dict.fromkeys({root for root, *_ in folders}, finish))


def _top_folders(areas: Sequence[Area], only: Kind | None = None) -> list[_Job]:
    """Each kind's folder without what is below it, and each month's with."""
    jobs: list[_Job] = []
    for area in (area for area in areas if not area.brain.crosses_link(area.folder)):
        root = os.fsencode(area.file(""))
        wanted = {kind.folder.encode() for kind in area.kinds if only in (None, kind)}
        for kind in wanted.intersection(_subfolders(root)[0]):
            months, has_files = _subfolders(root + kind)
            jobs += [(root, kind + b"/" + name, True) for name in months] + [(root, kind, False)] * has_files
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
            found.append((root, folder, _stamp(names, statuses)))
    return found


def stamps_in(area: Area, folder: str) -> dict[str, int]:
    if area.brain.crosses_link(f"{area.folder}/{folder}"):
        return {}
    names, statuses, _ = _list_folder(os.fsencode(area.file(folder)))
    pairs = zip(names, statuses, strict=True)
    return {f"{folder}/{os.fsdecode(name)}": _stamp([name], [status]) for name, status in pairs}


def _list_folder(path: bytes) -> tuple[list[bytes], list[os.stat_result], list[bytes]]:
    """The record files' names and statuses, and the subfolders."""
    while True:
        try:
            names = [name for name in os.listdir(path) if name[0] not in _HIDDEN]
        except (FileNotFoundError, NotADirectoryError):
            return [], [], []
        # If a file goes between the listing and the asking, list again.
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


def read_content(path: str, status: os.stat_result) -> bytes:
    if not stat.S_ISREG(status.st_mode):
        raise Unreadable("it is a link or special file, which is never followed")
    if status.st_size > MAX_FILE_BYTES:
        raise Unreadable("it is over the limit of 1 MB")
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except PermissionError:
        raise Unreadable("permission to read it is denied") from None


def blob_on_disk(path: str) -> str | None:
    """None if there is no file; empty if there is one that cannot be read."""
    try:
        status = os.lstat(path)
        if stat.S_ISREG(status.st_mode) and status.st_size > MAX_FILE_BYTES:
            return _large_blob_id(path, status.st_size)
        return blob_id(read_content(path, status))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (Unreadable, PermissionError):
        return ""


def _large_blob_id(path: str, size: int) -> str:
    import hashlib

    with open(path, "rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.sha1(b"blob %d\0" % size, usedforsecurity=False)).hexdigest()


def inspect(
    area: Area, path: str, known: tuple[int, str] | None = None, just_written: tuple[str, Fields] | None = None
) -> File | None:
    """Read one file, or return None if it is gone.

    Parsing is spared for a file with the `known` time and blob, and for one that still holds the
    blob that was `just_written` with those fields.
    """
    try:
        status = os.lstat(area.file(path))
        seen = describe(path, status)
        content = read_content(area.file(path), status)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except Unreadable as error:
        blob = blob_on_disk(area.file(path)) or ""
        return seen._replace(blob=blob, problem=f"is left out: {error}", committable=False)
    seen = seen._replace(blob=blob_id(content))
    if just_written and just_written[0] == seen.blob:
        return seen._replace(record=Record(just_written[1], content.partition(b"\n---\n")[2][:-1].decode()))
    return seen if (seen.modified, seen.blob) == known else _interpret(area, seen, content)


def describe(path: str, status: os.stat_result) -> File:
    tick = 20_000_000 if status.st_mtime_ns % 1_000_000_000 else 2_000_000_000
    # A second edit within the clock's tick could leave the times as they are. A stamp that is off by
    # one makes the next read look at the content.
    is_fresh = abs(time.time_ns() - status.st_mtime_ns) < tick
    return File(path, _stamp([os.fsencode(path.rpartition("/")[2])], [status]) + is_fresh, status.st_mtime_ns, "")


def implied_fields(area: Area, seen: File) -> Fields:
    """What a hand-written file may leave unsaid."""
    created = dates.stamp(datetime.fromtimestamp(seen.modified / 1e9, UTC))
    return {"id": derived_id(area.key, _name_in_history(area, seen)), "created": created}


def _name_in_history(area: Area, seen: File) -> str:
    """The file's own path, or else that of a committed file with its content that has gone."""
    head = area.brain.head
    committed = _committed(area.brain.git_dir, head, area.folder) if head else {}
    paths = [seen.path] if seen.path in committed.get(seen.blob, ()) else committed.get(seen.blob, [])
    return next((path for path in paths if path == seen.path or not os.path.lexists(area.file(path))), seen.path)


@functools.lru_cache(4)
def _committed(git_dir: str, commit: str, folder: str) -> dict[str, list[str]]:
    """The paths in a folder of a commit, by their blobs."""
    from gitbrain.git.objects import Git

    paths: dict[str, list[str]] = {}
    with suppress(GitbrainError), Git(git_dir) as git:
        for path, _, blob in git.files(commit, folder):
            paths.setdefault(blob, []).append(path.removeprefix(folder + "/"))
    return paths


def _interpret(area: Area, seen: File, content: bytes) -> File:
    from gitbrain.records import recordfile

    redactor, in_name = area.brain.home.redactor(), area.brain.home.redactor()
    try:
        parsed = recordfile.parse(content, area.kind_of(seen.path) or MEMORY, redactor)
    except Unreadable as error:
        try:
            recordfile.scrub(content, redactor)
        except Unreadable:
            # What cannot be decoded cannot be checked for secrets either.
            return seen._replace(problem=f"is left out: {error}", committable=False)
        redactor.text(seen.path)
        return seen._replace(problem=f"is left out: {redactor.text(str(error))}", committable=not redactor.found)
    record = parsed.record
    if not record.fields.keys() >= IMPLIED:
        record = Record(implied_fields(area, seen) | record.fields, record.body)
        seen = seen._replace(
            is_renamed="id" not in parsed.record.fields and record.id != derived_id(area.key, seen.path)
        )
    if layout.is_named_by_hand(seen.path, record) and in_name.text(seen.path) != seen.path:
        return seen._replace(problem="is left out: its name holds a secret (rename it)", committable=False)
    if parsed.record.fields or parsed.record.body:
        seen = seen._replace(record=record)
    if parsed.secrets:
        problem = (
            f"holds a secret ({', '.join(sorted(parsed.secrets))}), so no edit of it is committed until that is removed"
        )
        return seen._replace(problem=problem, committable=False)
    return seen._replace(problem=f"has a field that needs attention: {parsed.flaws[0]}") if parsed.flaws else seen


def _stamp(names: list[bytes], statuses: list[os.stat_result]) -> int:
    """A number that changes with the files. The stamps of parts add up to the stamp of the whole."""
    # The change time catches an edit that puts the old modification time back.
    times = sum(map(_MODIFIED, statuses)) + 7 * sum(map(_CHANGED, statuses))
    return (times + 1_000_003 * sum(map(_SIZE, statuses)) + sum(map(zlib.crc32, names))) % STAMP_RANGE
