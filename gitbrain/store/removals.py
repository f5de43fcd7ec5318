"""Tell a few records deleted on purpose from many that went missing. A missing file is no decision to delete."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import islice

from gitbrain.base import durable
from gitbrain.git.objects import Git, GitDamaged, verb_of
from gitbrain.git.program import commits_between, is_installed
from gitbrain.home.brain import BEFORE_REMOVAL, Brain
from gitbrain.merge.snapshot import Snapshot
from gitbrain.records import layout

Removed = dict[str, str]
"""For each record that is gone, the path and the blob that it had."""
Differences = Iterable[tuple[str, tuple[str | None, str | None]]]

FEW = 10
CONFIRMED = "delete"
"""The verb of the commit in which a person agrees to all the removals before it."""
_MEANT = ("undo", "purge", "forget", "remove", "share", "unshare", "relabel", "absorb", "follow")
_BY_HAND = (None, "hand-edit")
_EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"


def removed_by(differences: Differences, before: Snapshot, after: Snapshot) -> Removed:
    """The records that are gone or emptied, and have not turned up under another name."""
    gone, arrived = {}, []
    for path, (old, new) in differences:
        if not layout.kind_at(path):
            continue
        if old not in (None, _EMPTY_BLOB) and new in (None, _EMPTY_BLOB) and before.place_of(path):
            gone[path] = str(old)
        elif new and not old:
            arrived.append((path, new))
    arrived = [(path, blob) for path, blob in arrived if after.place_of(path)] if gone else []
    blobs = {blob for _, blob in arrived}
    gone = {path: blob for path, blob in gone.items() if blob not in blobs}
    ids = {after.id_of(path, blob) for path, blob in arrived} if gone else set()
    return {path: blob for path, blob in gone.items() if not ids or before.id_of(path, blob) not in ids}


def is_mass(removed: Collection[str], before: Snapshot) -> bool:
    """More than a few; or three that are most of their kind; or two that were all of an area."""
    if len(removed) > FEW:
        return True
    of_kind = Counter(layout.kind_folder(path) for path in removed)
    of_area = Counter(layout.area_folder(path) for path in removed)
    is_most = any(n >= 3 and _holds_fewer(before, folder, 2 * n) for folder, n in of_kind.items())
    return is_most or any(n >= 2 and _holds_fewer(before, folder, n + 1) for folder, n in of_area.items())


def missing_from_disk(brain: Brain, git: Git, hand_edits: dict[str, str | None]) -> Removed:
    """The removals among these hand edits, if they look like an accident."""
    head = Snapshot.of(git, git.head)
    removed = removed_by(((path, (head.blob_at(path), blob)) for path, blob in hand_edits.items()), head, head)
    # Deleting a file leaves its folder. A sparse checkout, a rename and an unmounted disk do not.
    lost_folder = any(not os.path.isdir(os.path.dirname(brain.file(path))) for path in removed)
    return removed if removed and (lost_folder or is_sparse(brain) or is_mass(removed, head)) else {}


def is_sparse(brain: Brain) -> bool:
    settings = (durable.read_bytes(os.path.join(brain.git_dir, name)) or b"" for name in ("config", "config.worktree"))
    return any(re.search(rb"(?im)^\s*sparseCheckout\s*=\s*true", text) for text in settings)


def unconfirmed(git: Git, old: str, new_tree: str, tip: str, *, however_few: bool = False) -> Removed:
    """What `old` has and `new_tree` lacks, where the commits up to `tip` removed it in bulk and nobody agreed.

    What no one commit removed, as after a reset, counts if it is a mass, or else only with `however_few`.
    """
    before = Snapshot.of(git, old)
    open_cases = removed_by(git.differences(before.tree, new_tree), before, Snapshot(git, new_tree))
    if len(open_cases) < (1 if however_few else 2) or not is_installed():
        return {}
    commits = commits_between(git.git_dir, old, tip)
    verbs = {sha: verb_of(git.read_commit(sha)) for sha in commits}
    confirmations = (sha for sha in commits if verbs[sha] == CONFIRMED)
    agreed = {sha for last in confirmations for sha in commits_between(git.git_dir, old, last)}
    paths = {before.id_of(path, blob): path for path, blob in open_cases.items()}
    found: Removed = {}
    for sha in reversed(commits):
        parents = git.parents(sha)
        if not open_cases or len(parents) != 1 or verbs[sha] not in (*_MEANT, *_BY_HAND):
            continue
        was, now = Snapshot.of(git, parents[0]), Snapshot.of(git, sha)
        removed = removed_by(git.differences(was.tree, now.tree), was, now)
        is_accident = verbs[sha] in _BY_HAND and sha not in agreed and is_mass(removed, was)
        for path in {paths.get(was.id_of(path, blob)) for path, blob in removed.items()} & open_cases.keys():
            blob = open_cases.pop(str(path))
            if is_accident:
                found[str(path)] = blob
    if not agreed and (however_few or is_mass(open_cases, before)):
        found |= open_cases
    return found


def removed_by_plain_git(brain: Brain, git: Git) -> Removed:
    """What a commit, pull or reset here took in bulk, until it is put back or confirmed."""
    before, head = brain.mark(BEFORE_REMOVAL), git.head
    removed: Removed = {}
    if before and head:
        with suppress(GitDamaged):  # A purge has replaced that commit.
            removed = unconfirmed(git, before, git.tree_of(head), head)
        if not removed:
            brain.clear_mark(BEFORE_REMOVAL)
    return removed


def _holds_fewer(snapshot: Snapshot, folder: str, count: int) -> bool:
    files = snapshot.git.differences(None, snapshot.tree, folder)
    return len(list(islice((path for path, _ in files if layout.kind_at(path)), count))) < count
