"""Read one of an area's files, and say what it holds and what is wrong with it."""

import functools
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from gitbrain.base import dates
from gitbrain.base.errors import GitbrainError, Unreadable
from gitbrain.cache.scanner import stamp_of
from gitbrain.git.blobs import blob_id, blob_on_disk, read_content
from gitbrain.home.brain import Area
from gitbrain.records import layout
from gitbrain.records.fields import Fields
from gitbrain.records.kinds.memory import MEMORY
from gitbrain.records.record import Record, derived_id

IMPLIED = {"id", "created"}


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
    columns: Sequence[str] = ()
    """Its text as the full-text index takes it, if that has been worked out already."""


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
    return File(path, stamp_of([os.fsencode(path.rpartition("/")[2])], [status]) + is_fresh, status.st_mtime_ns, "")


def implied_fields(area: Area, seen: File) -> Fields:
    """The id and creation date for a hand-written file that omits them, taken from its path and its time."""
    created = dates.stamp(datetime.fromtimestamp(seen.modified / 1e9, UTC))
    return {"id": derived_id(area.key, _name_in_history(area, seen)), "created": created}


def _name_in_history(area: Area, seen: File) -> str:
    """The path that the file's id derives from: its committed path if it was only renamed, or else its own."""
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

    redactor, in_name = area.brain.context.redactor(), area.brain.context.redactor()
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
