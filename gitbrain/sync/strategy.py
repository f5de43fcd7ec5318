"""Merge for plain git, which makes the commit itself."""

import os

from gitbrain.base.errors import Refused
from gitbrain.git.objects import Git
from gitbrain.git.program import output
from gitbrain.home.brain import Brain, all_brains
from gitbrain.home.context import Context
from gitbrain.merge import incoming, trees
from gitbrain.merge.rewrite import Rewriter
from gitbrain.merge.snapshot import Snapshot
from gitbrain.records import layout
from gitbrain.store import journal, removals


def merge_into_work_tree(context: Context, work_tree: str, bases: list[str], theirs: str) -> None:
    path = os.path.realpath(work_tree)
    brain = next((brain for brain in all_brains(context) if os.path.realpath(brain.path) == path), Brain(context, path))
    with brain.lock(), Git(brain.git_dir) as git:
        journal.replay(brain)
        journal.clear_scratch(git)
        ours = git.head
        assert ours
        mine, other = Snapshot.of(git, ours), Snapshot.of(git, theirs)
        incoming.check(mine, other, is_related=bool(bases))
        # A rebase replays this machine's commits one by one, and those from before a purge lack its tombstones.
        is_replay = os.path.isdir(os.path.join(brain.git_dir, "rebase-merge"))
        is_purge_kept = (
            mine.index.purged >= other.index.purged if is_replay else mine.index.purged == other.index.purged
        )
        is_emptied = other.blob_at(layout.INDEX_FILE) is None
        tree = trees.merge_commits(git, ours, theirs, bases) if is_purge_kept and not is_emptied else None
        if tree is None or (not is_replay and removals.unconfirmed(git, ours, tree, theirs)):
            message = "One side was purged or lost many records, and a plain merge would undo that or lose them too."
            first = "Run `git rebase --abort`, then" if is_replay else "Run"
            raise Refused("needs-sync", message, f"{first} `gitbrain sync`.")
        if mine.index.purged != other.index.purged:
            tree = Rewriter(git, mine.index.purged).tree(Snapshot(git, tree))[0]
        git.save()
        output(git.git_dir, "update-index", "-q", "--refresh", fine=(0, 1))
        output(git.git_dir, "read-tree", "-m", "-u", ours, tree)
