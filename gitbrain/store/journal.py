"""Move a brain from one commit to the next, so that a kill at any step is put right later.

1. The new objects are saved, and with them the journal, which names the commit and the paths that change.
2. The branch moves. This is the commit point.
3. The files are renamed into place, then git's index and the caches are updated.
4. The journal is removed.

Before step 2, replay drops the journal. After it, replay repeats step 3.
"""

import json
import marshal
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from gitbrain.base import durable, locks
from gitbrain.base.errors import GitbrainError
from gitbrain.base.progress import untracked
from gitbrain.cache import pool, rows, scan
from gitbrain.git.blobs import blob_on_disk
from gitbrain.git.index import update
from gitbrain.git.objects import Git
from gitbrain.home.brain import SEEN, UNSENT, Area, Brain, IndexUnreadable


class Change(NamedTuple):
    on_disk: str | None
    """The blob that the file held when the write read it."""
    committed: str | None
    """The blob that the new commit has at this path."""
    staged: str | None = None
    """A finished temporary file with that content."""
    fields: bytes | None = None
    """What the header of a new record parses to. Marshalled, which spares an import much memory."""


def apply(
    brain: Brain, git: Git, old: str | None, new: str, changes: Mapping[str, Change], is_merge: bool = False
) -> None:
    intent = os.path.join(git.scratch, "journal")
    durable.write_new(intent, json.dumps({"commit": new, "paths": {p: c[:2] for p, c in changes.items()}}).encode())
    with durable.syncing([change.staged for change in changes.values() if change.staged]):
        git.save((intent, brain.journal_path))
    git.move_head(old, new)
    brain.context.written.add(brain.path)
    try:
        _finish(brain, git, changes)
        # What gitbrain wrote itself needs no checking. What a merge brought does.
        if not is_merge and brain.mark(SEEN) == old:
            brain.set_mark(SEEN, new)
        if brain.mark(UNSENT) is None:
            brain.set_mark(UNSENT)
    except locks.GitRunning:
        brain.context.warn("Git is at work in the brain. The next command brings git's own index up to date.")
    except OSError as error:
        raise GitbrainError(
            "unfinished",
            f"The change is committed, but its files could not be written: {error.strerror}.",
            "Put that right; the next gitbrain command then finishes the job.",
        ) from None


def write_uncommitted(brain: Brain, changes: Mapping[str, Change]) -> None:
    """Each file is replaced whole, which is all that one with no commit needs."""
    durable.move_into_place([(str(change.staged), brain.file(path)) for path, change in changes.items()])
    for area in brain.areas():
        _update_cache(area, changes, set())


def replay(brain: Brain) -> None:
    """Finish an interrupted write if it was committed, or else drop it. Call with the brain's lock held."""
    content = durable.read_bytes(brain.journal_path)
    if content is None:
        return
    with Git(brain.git_dir) as git:
        clear_scratch(git)
        # Whoever wrote the journal is dead, so there is no need to wait for the locks that it held.
        for name in ("index", git.branch):
            locks.remove_git_lock(os.path.join(git.git_dir, name + ".lock"), brain.path)
        try:
            intent = json.loads(content)
        except ValueError:
            intent = {"commit": None}
        if intent["commit"] in _recent(git):
            head = git.head
            changes = {path: Change(*blobs) for path, blobs in intent["paths"].items()}
            _finish(
                brain,
                git,
                {p: change for p, change in changes.items() if git.blob_at(head, p) == change.committed},
            )
        durable.remove(brain.journal_path)


def clear_scratch(git: Git) -> None:
    os.makedirs(git.scratch, exist_ok=True)
    for name in os.listdir(git.scratch):
        durable.remove(os.path.join(git.scratch, name))


def _recent(git: Git) -> Iterator[str]:
    """The last 20 commits. HEAD alone will not do: a person may have committed between the kill and the replay."""
    return (sha for sha, _ in zip(git.history(), range(20), strict=False))


def _finish(brain: Brain, git: Git, changes: Mapping[str, Change]) -> None:
    moves, restored = [], []
    edited_since = set()
    emptied = set()
    for number, (path, change) in enumerate(changes.items()):
        found = blob_on_disk(brain.file(path))
        if found == change.committed:
            if found is None:
                emptied.add(path.rpartition("/")[0])
            continue
        if found != change.on_disk:
            edited_since.add(path)
        elif change.committed is None:
            os.remove(brain.file(path))
            emptied.add(path.rpartition("/")[0])
        else:
            staged = change.staged or os.path.join(git.scratch, f"restored-{number}")
            if not change.staged:
                durable.write_new(staged, git.read_blob(change.committed))
                restored.append(staged)
            moves.append((staged, brain.file(path)))
    durable.sync(restored)
    durable.move_into_place(moves, synced=True)
    del moves
    durable.sync_folders(filter(os.path.isdir, map(brain.file, emptied)))
    for folder in filter(None, emptied):
        with suppress(OSError):
            os.removedirs(brain.file(folder))
    update(git, {path: change.committed for path, change in changes.items()}, edited_since)
    with suppress(IndexUnreadable):
        for area in brain.areas():
            _update_cache(area, changes, edited_since)
    durable.remove(brain.journal_path)


def _update_cache(area: Area, changes: Mapping[str, Change], edited_since: set[str]) -> None:
    prefix = area.folder + "/"
    paths = [path.removeprefix(prefix) for path in changes if path.startswith(prefix) and path not in edited_since]
    paths = [path for path in paths if area.kind_of(path)]

    new = [path for path in paths if changes[prefix + path].fields]

    def read(path: str) -> scan.File | None:
        _, blob, _, fields = changes[prefix + path]
        return scan.inspect(area, path, just_written=(str(blob), marshal.loads(fields or b"")))

    def new_files() -> Iterable[scan.File]:
        track = area.brain.context.track if len(new) > 1000 else untracked
        return track(rows.prepared(area, read, new, pool.pool_of(area).scanner.each), len(new), "Indexing")

    if paths:
        changed = (path for path in paths if not changes[prefix + path].fields)
        pool.amend(area, lambda opened: opened.record_write(new_files(), changed, paths))
