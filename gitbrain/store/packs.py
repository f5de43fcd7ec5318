"""Keep a brain's .git small, and rid it of what a purge has left unreachable."""

import os
from contextlib import AbstractContextManager

from gitbrain.base import durable, locks
from gitbrain.git.program import is_installed, output
from gitbrain.home.brain import PRUNE, Brain


def pack(brain: Brain) -> None:
    """Run git gc. Writers need not wait, since git keeps objects that nothing refers to yet for two weeks."""
    with _lock(brain):
        output(brain.git_dir, "-c", "gc.pruneExpire=2.weeks.ago", "gc", "--quiet")


def finish_pruning(brain: Brain) -> None:
    if brain.mark(PRUNE) is None:
        return
    with brain.sync_lock(), _lock(brain), brain.lock():
        # These remember the history as it was. The next fetch makes the remotes' refs again.
        for name in ("logs", "refs/remotes", "objects/info/commit-graphs"):
            durable.remove_tree(os.path.join(brain.git_dir, name))
        for name in ("ORIG_HEAD", "FETCH_HEAD", "AUTO_MERGE", "COMMIT_EDITMSG", "objects/info/commit-graph"):
            durable.remove(os.path.join(brain.git_dir, name))
        from dulwich.gc import garbage_collect
        from dulwich.repo import Repo

        with Repo(brain.path) as repository:
            for ref in [ref for ref in repository.refs.allkeys() if ref.startswith(b"refs/remotes/")]:
                del repository.refs[ref]
            if not is_installed():
                garbage_collect(repository, grace_period=None, progress=lambda _: None)
        if is_installed():
            output(brain.git_dir, "gc", "--quiet", "--force", "--prune=now")
        brain.clear_mark(PRUNE)


def _lock(brain: Brain) -> AbstractContextManager[None]:
    return locks.hold(brain.lock_path("pack"))
