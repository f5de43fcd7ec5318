"""Look at an area's files: cheaply to learn whether they changed, and in full when they did."""

from __future__ import annotations

import hashlib
import os
import stat
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from gitbrain import dates
from gitbrain.errors import Unreadable
from gitbrain.store import layout
from gitbrain.store.brain import Area
from gitbrain.store.record import MAX_BYTES, Fields, Record, derived_id

UNSETTLED = 0
"""The stamp of a file so fresh that another edit could leave its times as they are."""

_STAMP_MASK = 2**40 - 1
_BY_DESCRIPTOR = os.stat in os.supports_dir_fd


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


def blob_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content), usedforsecurity=False).hexdigest()


def folders(area: Area) -> Iterator[tuple[str, list[str], list[int]]]:
    """Each folder of records, with its files' names and stamps.

    Editing a file in place leaves its folder's time alone, so every file is asked. This loop is
    most of what a read costs in a large project.
    """
    pending = [kind for kind in layout.KINDS if not area.brain.crosses_link(f"{area.folder}/{kind}")]
    while pending:
        folder = pending.pop()
        with suppress(FileNotFoundError, NotADirectoryError):
            names, stamps, subfolders = _list_folder(area.file(folder))
            pending += (f"{folder}/{name}" for name in subfolders)
            if names:
                yield folder, names, stamps


def stamps_in(area: Area, folder: str) -> dict[str, int]:
    if not area.brain.crosses_link(f"{area.folder}/{folder}"):
        with suppress(FileNotFoundError, NotADirectoryError):
            names, stamps, _ = _list_folder(area.file(folder))
            return {f"{folder}/{name}": stamp for name, stamp in zip(names, stamps, strict=True)}
    return {}


def _list_folder(path: str) -> tuple[list[str], list[int], list[str]]:
    names, stamps, subfolders = [], [], []
    descriptor = os.open(path, os.O_RDONLY) if _BY_DESCRIPTOR else None
    try:
        with os.scandir(path if descriptor is None else descriptor) as entries:
            for entry in entries:
                name = entry.name
                if entry.is_dir(follow_symlinks=False):
                    if layout.is_visible(name):
                        subfolders.append(name)
                elif layout.is_record_file(name):
                    try:
                        stamps.append(_stamp(name, entry.stat(follow_symlinks=False)))
                    except FileNotFoundError:
                        continue
                    names.append(name)
    finally:
        if descriptor is not None:
            os.close(descriptor)
    return names, stamps, subfolders


def read_content(path: str, status: os.stat_result) -> bytes:
    if not stat.S_ISREG(status.st_mode):
        raise Unreadable("it is a link or special file, which is never followed")
    if status.st_size > MAX_BYTES:
        raise Unreadable("it is over the limit of 1 MB")
    try:
        with open(path, "rb") as file:
            return file.read(MAX_BYTES + 1)
    except PermissionError:
        raise Unreadable("permission to read it is denied") from None


def blob_on_disk(path: str) -> str | None:
    """None if there is no file; empty if there is one that cannot be read."""
    try:
        return blob_id(read_content(path, os.lstat(path)))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except Unreadable:
        return ""


def inspect(area: Area, path: str, known: tuple[int, str] | None = None) -> File | None:
    """Read one file, or return None if it is gone. One with the `known` time and blob is not parsed."""
    try:
        status = os.lstat(area.file(path))
        seen = describe(path, status)
        content = read_content(area.file(path), status)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except Unreadable as error:
        return seen._replace(problem=f"is left out: {error}", committable=False)
    seen = seen._replace(blob=blob_id(content))
    return seen if (seen.modified, seen.blob) == known else _interpret(area, seen, content)


def describe(path: str, status: os.stat_result) -> File:
    tick = 20_000_000 if status.st_mtime_ns % 1_000_000_000 else 2_000_000_000
    is_fresh = abs(time.time_ns() - status.st_mtime_ns) < tick
    stamp = UNSETTLED if is_fresh else _stamp(path.rpartition("/")[2], status)
    return File(path, stamp, status.st_mtime_ns, "")


def implied_fields(area: Area, seen: File) -> Fields:
    """What a hand-written file may leave unsaid."""
    created = dates.stamp(datetime.fromtimestamp(seen.modified / 1e9, UTC))
    return {"id": derived_id(area.key, seen.path), "created": created}


def _interpret(area: Area, seen: File, content: bytes) -> File:
    from gitbrain.store import recordfile, secrets

    found: set[str] = set()
    try:
        parsed = recordfile.parse(content)
    except Unreadable as error:
        try:
            recordfile.scrub(content, found)
        except Unreadable:
            # What cannot be decoded cannot be checked for secrets either.
            return seen._replace(problem=f"is left out: {error}", committable=False)
        secrets.redact(seen.path, found)
        return seen._replace(problem=f"is left out: {secrets.redact(str(error), found)}", committable=not found)
    record = parsed.record
    if not record.fields.keys() >= {"id", "created"}:
        record = Record(implied_fields(area, seen) | record.fields, record.body)
    if layout.is_named_by_hand(seen.path, record) and secrets.redact(seen.path, found) != seen.path:
        return seen._replace(problem="is left out: its name holds a secret (rename it)", committable=False)
    if parsed.record.fields or parsed.record.body:
        seen = seen._replace(record=record)
    if parsed.secrets:
        problem = f"holds a secret ({', '.join(sorted(parsed.secrets))}) and is not committed until that is removed"
        return seen._replace(problem=problem, committable=False)
    return seen._replace(problem=f"has a field that is ignored: {parsed.flaws[0]}") if parsed.flaws else seen


def _stamp(name: str, status: os.stat_result) -> int:
    # The change time catches an edit that puts the old modification time back.
    name_sum = zlib.crc32(name.encode("utf-8", "replace"))
    return hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size, name_sum)) & _STAMP_MASK | 1
