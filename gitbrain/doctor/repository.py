"""Checks on a brain as a repository: its index file, its objects, and what is not committed."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress

from gitbrain.base import durable
from gitbrain.base.errors import Refused, Unreadable, counted
from gitbrain.doctor.findings import Finding, fixed
from gitbrain.git.blobs import blob_id, blob_on_disk
from gitbrain.git.index import differing, update
from gitbrain.git.objects import Git, GitDamaged, create
from gitbrain.git.program import is_installed, output, run
from gitbrain.home import index
from gitbrain.home.brain import BEFORE_REMOVAL, HELD_REMOVAL, KEEP, Area, Brain, IndexUnreadable
from gitbrain.moves import recovery
from gitbrain.records import layout
from gitbrain.store import orphans, removals, status, unwalled
from gitbrain.store.transaction import transaction

_MANY = 2000


def check_index(brain: Brain, fix: bool) -> Iterator[Finding]:
    try:
        with suppress(GitDamaged):
            recovery.finish_write(brain)
        brain.read_index()
    except IndexUnreadable as error:
        yield _restore_index(brain) if fix else Finding("index", error.message)
        return
    # Trouble with git itself is another check's to report.
    with suppress(GitDamaged, Refused), transaction(brain) as opened:
        if fix and opened.restore_lost_projects():
            yield fixed("index", "An index.yaml had lost a project, which is restored from history.")
        elif orphans.with_lost_projects(brain, opened.git, opened.index()) != opened.index():
            yield Finding("index", "An index.yaml has lost a project whose records are still there.")


def check_missing(brain: Brain, fix: bool) -> Iterator[Finding]:
    """Check for a mass deletion of records, which sync holds back. With `fix`, keep or restore them."""
    hint = "`gitbrain doctor --fix` gets them back. To delete them everywhere, run `gitbrain sync` at a terminal."
    if fix and removals.is_sparse(brain) and is_installed():
        with brain.lock():
            output(brain.git_dir, "sparse-checkout", "disable")
        for area in brain.areas():
            unwalled.look_again(area)
        yield fixed("files", "The brain was a sparse checkout, which hid records. It now has all its files.")
    with transaction(brain) as opened:
        opened.adopt(status.uncommitted(brain, opened.git))
        missing = removals.removed_by_plain_git(brain, opened.git) | opened.missing
        records = counted(len(missing), "record")
        if missing and fix:
            opened.put_back(missing)
            opened.commit("recover", "brain", records)
            opened.restore_lost_projects()
            brain.clear_mark(BEFORE_REMOVAL)
            yield fixed("files", f"The missing files of {records} are back.")
        elif missing:
            yield Finding("files", f"The files of {records} are missing from {brain.path}.", hint)
    if (held := brain.mark(HELD_REMOVAL) or "").isdigit():
        records = counted(int(held), "record")
        if fix:
            brain.set_mark(HELD_REMOVAL, KEEP)
            yield fixed("git", f"The {records} that a sync would have deleted are kept. The next sync puts them back.")
        else:
            yield Finding("git", f"A sync would delete {records}, and waits.", hint)


def check_git(brain: Brain, fix: bool, folder: str = "") -> Iterator[Finding]:
    try:
        brain.require_idle()
        with transaction(brain) as opened:
            lost = _lost_blobs(opened.git, folder)
            if lost and not (fix and all(blob_on_disk(brain.file(path)) == blob for blob, path in lost.items())):
                raise GitDamaged(f"{counted(len(lost), 'object')} cannot be read")
            for blob, path in lost.items():
                opened.git.add_blob(blob, brain.file(path))
            opened.git.save()
            if lost:
                yield fixed("git", f"{counted(len(lost), 'lost object')} restored from the files.")
    except Refused as error:
        yield Finding("git", error.message, error.hint)
    except GitDamaged as error:
        if _is_sound_to_git(brain):
            message = "Git reads this repository, but gitbrain cannot: it uses a feature that gitbrain does not know."
            yield Finding("git", message, f'Run `git -C "{brain.path}" repack -ad`, or upgrade gitbrain.')
        else:
            yield _start_history_again(brain) if fix else Finding("git", error.message)


def _is_sound_to_git(brain: Brain) -> bool:
    """Ask git itself, so that history is never set aside just because gitbrain cannot read it."""
    if not is_installed() or not os.path.isdir(brain.git_dir):
        return False
    checks = (["rev-parse", "--verify", "HEAD"], ["fsck", "--no-dangling", "--no-reflogs"])
    return all(run(brain.git_dir, *check).returncode == 0 for check in checks)


def check_work_tree(brain: Brain, fix: bool, areas: list[Area]) -> Iterator[Finding]:
    with transaction(brain) as opened:
        folders = [""] if fix else [area.folder for area in areas]
        committed = {path: blob for folder in folders for path, _, blob in opened.git.files(opened.head, folder)}
        committed |= {path: blob for path in layout.SKELETON if (blob := opened.git.blob_at(opened.head, path))}
        wrong = differing(opened.git, committed)
        # A file that differs from HEAD may have been staged on purpose.
        wrong = {path: blob for path, blob in wrong.items() if blob_on_disk(brain.file(path)) == blob}
        if wrong and fix:
            update(opened.git, wrong)
            yield fixed("git", "Git's index did not match the last commit, and now does.")
        elif wrong:
            yield Finding("git", "Git's index does not match the last commit.")
        opened.adopt(status.uncommitted(brain, opened.git, areas))
        count = opened.hand_edit_count
        if count and fix:
            opened.commit("doctor", "brain")
            yield fixed("git", f"Committed {counted(count, 'hand-edited file')}.")
        elif count:
            yield Finding("git", f"{counted(count, 'hand-edited file')} not yet committed.", level="notice")


def _lost_blobs(git: Git, folder: str) -> dict[str, str]:
    """The path of each of HEAD's blobs that cannot be read. Git checks many far more quickly, so it is asked first."""
    files = {blob: path for path, _, blob in git.files(git.head, folder)}
    if (
        len(files) > _MANY
        and is_installed()
        and run(git.git_dir, "fsck", "--no-dangling", "--no-reflogs").returncode == 0
    ):
        return {}
    return {blob: path for blob, path in files.items() if not _holds(git, blob)}


def _holds(repository: Git, blob: str) -> bool:
    try:
        return blob_id(repository.read_blob(blob)) == blob
    except GitDamaged:
        return False


def _restore_index(brain: Brain) -> Finding:
    path = brain.file(layout.INDEX_FILE)
    with brain.home.names_lock(), brain.lock():
        try:
            content = _last_readable_index(brain)
        except GitDamaged:
            content = None
        if content is None:
            return Finding("index", f"{path} cannot be read, and history has no good copy.", "Correct it in an editor.")
        kept = ""
        if os.path.lexists(path):
            kept = brain.home.set_aside_path(layout.INDEX_FILE)
            shutil.move(path, kept)
        durable.replace(path, content)
    with suppress(Refused), transaction(brain) as opened:
        opened.commit("doctor", "brain")
    return fixed(
        "index",
        "An index.yaml is restored from history." + (f" The broken one is now {kept}." if kept else ""),
    )


def _last_readable_index(brain: Brain) -> bytes | None:
    with Git(brain.git_dir) as repository:
        for commit in repository.history():
            if blob := repository.blob_at(commit, layout.INDEX_FILE):
                with suppress(Unreadable):
                    index.parse(repository.read_blob(blob))
                    return repository.read_blob(blob)
    return None


def _start_history_again(brain: Brain) -> Finding:
    """The files are whole, so they become the first commit of a new repository."""
    kept = ""
    with brain.home.names_lock(), brain.lock():
        settings = durable.read_bytes(os.path.join(brain.git_dir, "config"))
        if os.path.lexists(brain.git_dir):
            kept = brain.home.set_aside_path("damaged.git")
            shutil.move(brain.git_dir, kept)
        create(brain.path)
        if settings:
            durable.replace(os.path.join(brain.git_dir, "config"), settings)
    with transaction(brain) as opened:
        opened.adopt(status.uncommitted(brain, opened.git))
        opened.commit("doctor", "brain")
    message = "The git repository was damaged, and starts again from the files."
    return fixed("git", message + (f" The old history is in {kept}." if kept else ""))
