"""Merge for plain git, which makes the commit itself."""

import os

from gitbrain.errors import Refused
from gitbrain.store import gitprogram, journal
from gitbrain.store.brain import Brain
from gitbrain.store.git import Git
from gitbrain.store.home import Home
from gitbrain.store.merge import incoming, trees
from gitbrain.store.snapshot import Snapshot


def merge_into_work_tree(work_tree: str, bases: list[str], theirs: str) -> None:
    home = Home(lambda _: None)
    path = os.path.realpath(work_tree)
    brain = next((brain for brain in home.brains() if os.path.realpath(brain.path) == path), Brain(home, path))
    with brain.lock(), Git(brain.git_dir) as git:
        journal.replay(brain)
        journal.clear_scratch(git)
        ours = git.head
        assert ours
        mine, other = Snapshot.of(git, ours), Snapshot.of(git, theirs)
        incoming.check(mine, other, is_related=bool(bases))
        if mine.index.purged != other.index.purged or other.blob_at("index.yaml") is None:
            message = "One side was purged or emptied, and a plain merge would undo that or lose records."
            raise Refused("needs-sync", message, "Run `gitbrain sync`.")
        tree = trees.merge_commits(git, ours, theirs, bases)
        git.save()
        gitprogram.output(git.git_dir, "update-index", "-q", "--refresh", fine=(0, 1))
        gitprogram.output(git.git_dir, "read-tree", "-m", "-u", ours, tree)
