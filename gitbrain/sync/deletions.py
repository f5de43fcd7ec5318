"""Hold back a mass deletion, going out or coming in, until a person has confirmed it."""

from collections import Counter
from collections.abc import Callable

from gitbrain.base.errors import Refused, counted
from gitbrain.git.objects import Git
from gitbrain.home.brain import HELD_REMOVAL, KEEP, Brain
from gitbrain.merge.snapshot import Snapshot
from gitbrain.records import layout
from gitbrain.store import removals, status
from gitbrain.store.removals import Removed
from gitbrain.store.transaction import Transaction


class Held(Refused):
    """A mass deletion needs a decision. With `may_put_back`, declining it restores the records and sync goes on."""

    def __init__(self, removed: Removed, *, is_here: bool, may_put_back: bool) -> None:
        records = counted(len(removed), "record")
        cause = f"The files of {records} are missing here" if is_here else f"Syncing would delete {records}"
        hint = (
            "To keep them, run `gitbrain doctor --fix`. To delete them everywhere, run `gitbrain sync` at a terminal."
        )
        super().__init__("deletion-waiting", f"{cause}, so sync waits.", hint)
        self.removed, self.cause, self.may_put_back = removed, cause, may_put_back


class Decisions:
    """Which removed records a person has chosen to delete or to keep, during one sync of one brain."""

    def __init__(self, brain: Brain, confirm: Callable[[str, str], None] | None) -> None:
        self._brain, self._confirm = brain, confirm
        self._to_delete: set[str] = set()
        self._to_keep: set[str] = set()

    def ask(self, held: Held) -> None:
        """Ask a person, or raise `held` if that settles nothing. Hold no write lock: they may take their time."""
        folders = Counter(map(layout.kind_folder, held.removed))
        where = ", ".join(f"{count} in {folder}" for folder, count in folders.items())
        try:
            if self._confirm is None:
                raise held
            self._confirm(f"{held.cause}: {where}. This deletes them on every machine.", "delete")
            self._to_delete.update(held.removed)
        except Refused:
            if not held.may_put_back:
                raise held from None
            self._to_keep.update(held.removed)

    def adopt_hand_edits(self, opened: Transaction, *, dry_run: bool) -> int:
        """Commit the hand edits, and settle the records that are missing here. Returns how many were edited."""
        brain, git = opened.brain, opened.git
        paths = status.uncommitted(brain, git)
        opened.adopt(paths)
        taken = removals.removed_by_plain_git(brain, git)
        is_confirmed = False
        if opened.missing:
            is_confirmed = self._is_deleted(opened.missing, is_here=True, may_put_back=False)
            opened.adopt(paths, with_missing=is_confirmed)
        if taken and self._is_deleted(taken, is_here=True, may_put_back=_was_pulled(brain, git, taken)):
            is_confirmed, taken = True, {}
        count = opened.hand_edit_count
        if not dry_run:
            opened.put_back(taken)
            opened.commit("recover", "brain", counted(len(taken), "record"))
            if is_confirmed:
                opened.advance(self._confirmation(git, str(opened.head)))
            if taken:
                self._tell_of_return(taken)
        return count

    def checked_merge(self, git: Git, merged: str, ours: str, theirs: str) -> str:
        """The merge commit. If it is a mass deletion, a commit on top of it that confirms or reverses that."""
        tree = git.tree_of(merged)
        removed = removals.unconfirmed(git, ours, tree, theirs) | removals.unconfirmed(git, theirs, tree, ours)
        if not removed:
            return merged
        if self._brain.mark(HELD_REMOVAL) == KEEP:
            self._to_keep.update(removed)
        is_emptied = not any(layout.kind_at(path) for path, *_ in git.files(theirs))
        if self._is_deleted(removed, is_here=False, may_put_back=is_emptied):
            return self._confirmation(git, merged)
        self._tell_of_return(removed)
        subject = f"recover [brain] {counted(len(removed), 'record')}\n"
        return git.commit(merged, removed, subject, self._brain.home.author)

    def _is_deleted(self, removed: Removed, *, is_here: bool, may_put_back: bool) -> bool:
        if self._to_delete.issuperset(removed):
            return True
        if self._to_keep.issuperset(removed) or (may_put_back and self._confirm is None):
            return False
        raise Held(removed, is_here=is_here, may_put_back=may_put_back)

    def _confirmation(self, git: Git, tip: str) -> str:
        """A commit that spares the other machines the same question."""
        subject = f"{removals.CONFIRMED} [brain] {counted(len(self._to_delete), 'record')}, as confirmed\n"
        return git.commit_tree(git.tree_of(tip), [tip], subject, self._brain.home.author)

    def _tell_of_return(self, removed: Removed) -> None:
        self._brain.tell_once(f"The remote had lost {counted(len(removed), 'record')}. Sync puts them back.")


def _was_pulled(brain: Brain, git: Git, removed: Removed) -> bool:
    """True if a remote lacks these records too. It is then too late to hold the deletion back."""
    tips = (brain.ref(name.removeprefix("refs/")) for name in git.ref_names() if name.startswith("refs/remotes/"))
    remotes = [Snapshot.of(git, tip) for tip in tips if tip and not tip.startswith("ref:")]
    return any(not any(remote.blob_at(path) == blob for path, blob in removed.items()) for remote in remotes)
