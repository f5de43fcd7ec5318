"""Detect mass deletions: so many records gone that an accident is more likely than a decision."""

import codecs
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import islice

from gitbrain.base import durable
from gitbrain.git.objects import Git, GitDamaged, verb_of
from gitbrain.git.program import ask, commits_between, is_installed, output
from gitbrain.home.brain import BEFORE_REMOVAL, Brain
from gitbrain.merge.snapshot import Snapshot
from gitbrain.records import layout
from gitbrain.records.kind import Kind

Removed = dict[str, str]
"""The path of each record that is gone, with the blob that it had."""
Differences = Iterable[tuple[str, tuple[str | None, str | None]]]

FEW = 10
CONFIRMED = "delete"
"""The verb of the commit in which a person agrees to all the removals before it."""
_DELIBERATE = ("undo", "purge", "forget", "remove", "share", "unshare", "relabel", "absorb", "follow")
"""The verbs of commands that remove records on purpose."""
_HAND_EDIT = "hand-edit"
_OWN_EMAIL = b"<gitbrain@localhost>"


def removed_by(differences: Differences, before: Snapshot, after: Snapshot) -> Removed:
    """The records whose files are gone or blank, except those that were renamed within their kind."""
    gone, arrived = {}, []
    for path, (old, new) in differences:
        if not layout.kind_at(path):
            continue
        if old and (not new or _is_blank_blob(after.git, new)) and before.place_of(path):
            gone[path] = old
        elif new and not old:
            arrived.append((path, new))
    if not gone:
        return {}
    arrived = [(path, blob) for path, blob in arrived if after.place_of(path)]
    # Unchanged files are matched first, so that renaming a large project reads none of them.
    moved = {(layout.kind_at(path), blob) for path, blob in arrived}
    gone = {path: blob for path, blob in gone.items() if (layout.kind_at(path), blob) not in moved}
    if gone and arrived:
        renamed = {_identity(after, path, blob) for path, blob in arrived}
        gone = {path: blob for path, blob in gone.items() if _identity(before, path, blob) not in renamed}
    return {path: blob for path, blob in gone.items() if not _is_blank_blob(before.git, blob)}


def is_blank(content: bytes) -> bool:
    """True for white space alone, and for the zeros that a crash can leave in a file."""
    return not content.removeprefix(codecs.BOM_UTF8).strip(b"\0 \t\r\n")


def is_mass(removed: Collection[str], before: Snapshot) -> bool:
    """True for more than FEW records, three or more that are most of their kind, or two that are all of an area."""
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
    if removed and (is_sparse(brain) or is_mass(removed, head) or _has_lost_folder(brain, removed)):
        return removed
    return {}


def is_sparse(brain: Brain) -> bool:
    settings = (durable.read_bytes(os.path.join(brain.git_dir, name)) or b"" for name in ("config", "config.worktree"))
    return any(re.search(rb"(?im)^\s*sparseCheckout\s*=\s*true", text) for text in settings)


def unconfirmed(git: Git, old: str, new_tree: str, tip: str, *, however_few: bool = False) -> Removed:
    """The records that `old` has and `new_tree` lacks, if they are a mass deletion that nobody has confirmed.

    The commits from `old` to `tip` say how each went. Removals by hand count together, however many commits they
    are spread over. So do those that no commit explains, as after a reset; `however_few` reports these even if few.
    """
    before = Snapshot.of(git, old)
    unexplained = removed_by(git.differences(before.tree, new_tree), before, Snapshot(git, new_tree))
    if len(unexplained) < (1 if however_few else 2) or not is_installed():
        return {}
    commits = commits_between(git.git_dir, old, tip)
    verbs = {sha: _own_verb(git, sha) for sha in commits}
    confirmations = (sha for sha in commits if verbs[sha] == CONFIRMED)
    agreed = {sha for last in confirmations for sha in commits_between(git.git_dir, old, last)}
    unsent = set(output(git.git_dir, "rev-list", tip, "--not", old, "--remotes", "--").split())
    paths = {_identity(before, path, blob): path for path, blob in unexplained.items()}
    found: Removed = {}
    piecemeal: Removed = {}
    for sha in reversed(commits):
        parents = git.parents(sha)
        if not unexplained or len(parents) != 1 or verbs[sha] not in (*_DELIBERATE, _HAND_EDIT, None):
            continue
        was, now = Snapshot.of(git, parents[0]), Snapshot.of(git, sha)
        removed = removed_by(git.differences(was.tree, now.tree), was, now)
        old_paths = (paths.get(_identity(was, path, blob)) for path, blob in removed.items())
        explained = {path: unexplained.pop(path) for path in old_paths if path in unexplained}
        if verbs[sha] in _DELIBERATE or sha in agreed:
            continue
        if is_mass(removed, was):
            found |= explained
        # A hand edit that is on a remote was already counted, by the sync that sent it.
        elif verbs[sha] is None or sha in unsent:
            piecemeal |= explained
    if not agreed:
        piecemeal |= unexplained
        if however_few:
            found |= unexplained
    return found | piecemeal if is_mass(found | piecemeal, before) else found


def removed_by_plain_git(brain: Brain, git: Git) -> Removed:
    """The records that a plain commit, pull or reset removed here in bulk, until they are put back or confirmed."""
    before, head = brain.mark(BEFORE_REMOVAL), git.head
    removed: Removed = {}
    if before and head:
        with suppress(GitDamaged):  # A purge has replaced that commit.
            removed = unconfirmed(git, before, git.tree_of(head), head)
        if not removed:
            brain.clear_mark(BEFORE_REMOVAL)
    return removed


def _own_verb(git: Git, sha: str) -> str | None:
    """The commit's verb, or None unless gitbrain made it: a person may write a subject in the same style."""
    commit = git.read_commit(sha)
    return verb_of(commit) if commit.committer.endswith(_OWN_EMAIL) else None


def _identity(snapshot: Snapshot, path: str, blob: str) -> tuple[Kind | None, str | None]:
    """A record's kind and id. The kind counts, since a memory moved among the tasks is no longer found as one."""
    return layout.kind_at(path), snapshot.id_of(path, blob)


def _is_blank_blob(git: Git, blob: str) -> bool:
    with suppress(GitDamaged):  # A lost object is for doctor to report.
        return is_blank(git.read_blob(blob))
    return False


def _has_lost_folder(brain: Brain, removed: Removed) -> bool:
    """True if a removed record's folder is gone too, which suggests a rename or an unmounted disk, not a deletion."""
    lost = {path for path in removed if not os.path.isdir(os.path.dirname(brain.file(path)))}
    # `git rm` also drops a folder that it empties, but it stages the removal.
    if lost and os.path.exists(os.path.join(brain.git_dir, "index")):
        staged = ask(brain.path, "diff-index", "--cached", "--name-only", "--diff-filter=D", "-z", "HEAD", "--")
        lost.difference_update((staged or "").split("\0"))
    return bool(lost)


def _holds_fewer(snapshot: Snapshot, folder: str, count: int) -> bool:
    files = snapshot.git.differences(None, snapshot.tree, folder)
    return len(list(islice((path for path, _ in files if layout.kind_at(path)), count))) < count
