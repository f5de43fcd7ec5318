"""Work out the commit that joins a brain's history with its remote's. No ref moves, and no file changes."""

from typing import NamedTuple

from gitbrain.base.errors import counted
from gitbrain.git.objects import Git
from gitbrain.git.program import commits_between, merge_bases
from gitbrain.home.brain import MAIN, Brain
from gitbrain.merge import incoming, trees, twins
from gitbrain.merge.rewrite import Rewriter
from gitbrain.merge.snapshot import Snapshot
from gitbrain.records import layout
from gitbrain.sync import consent
from gitbrain.sync.deletions import Decisions


class Merge(NamedTuple):
    commit: str
    must_force: bool = False
    """The remote's history holds something that was purged, and is replaced."""
    purged: set[str] | None = None
    """Set only if this machine's history is rewritten: the tombstones that it did not have yet."""


def plan_merge(brain: Brain, git: Git, head: str, tips: dict[str, str], decisions: Decisions) -> Merge:
    """`tips` are the remote's branches. New objects are queued in `git`."""
    fetched = tips.get(MAIN)
    if fetched == head:
        return Merge(head)
    mine = Snapshot.of(git, head)
    if fetched is None:
        for tip in tips.values():
            incoming.check(mine, Snapshot.of(git, tip), is_related=False)
        return Merge(twins.parted(git, head, [None], brain.home.author))
    bases = merge_bases(git.git_dir, head, fetched)
    other = Snapshot.of(git, fetched)
    if bases != [fetched]:
        incoming.check(mine, other, is_related=bool(bases))

    ours, theirs = head, fetched
    # If the remote's commit is merged already, its tombstones are not new, even if a repaired index lacks them.
    news = set() if bases == [fetched] else other.index.purged - mine.index.purged
    if tombstones := mine.index.purged | news:
        rewriter = Rewriter(git, tombstones)
        ours = rewriter.newer_history(head, commits_between(git.git_dir, fetched, head))
        theirs = rewriter.newer_history(fetched, commits_between(git.git_dir, head, fetched))
        if ours != head and news:
            consent.require_consent(brain, news)
        if (ours, theirs) != (head, fetched):
            git.save()
            bases = merge_bases(git.git_dir, ours, theirs)
    merged = decisions.checked_merge(git, _joined(brain, git, ours, theirs, bases), ours, theirs)
    merged = twins.parted(git, merged, [ours, theirs], brain.home.author)
    return Merge(merged, theirs != fetched, news if ours != head else None)


def _joined(brain: Brain, git: Git, ours: str, theirs: str, bases: list[str]) -> str:
    if bases == [theirs]:
        return ours
    if bases and git.blob_at(theirs, layout.INDEX_FILE) is None:
        brain.tell_once("The remote was emptied. Nothing is deleted here, and its records are put back.")
        tree = trees.merge_trees(git, None, git.tree_of(ours), git.tree_of(theirs))
    elif bases == [ours]:
        return theirs
    else:
        tree = trees.merge_commits(git, ours, theirs, bases)
    count = counted(len(dict(git.differences(git.tree_of(ours), tree))), "file")
    return git.commit_tree(tree, [ours, theirs], f"merge [brain] {count} from the remote\n", brain.home.author)
