"""What follows when a brain's HEAD has moved by a merge, whether sync made it or plain git did."""

import re
from contextlib import suppress

from gitbrain.base.errors import GitbrainError, Refused, counted
from gitbrain.git.objects import Git, GitDamaged, configure
from gitbrain.git.program import commits_between, is_installed, merge_bases, output
from gitbrain.home.brain import BEFORE_REMOVAL, OTHER_AUTHORS, PRUNE, SEEN, Brain, all_brains, new_own_brain
from gitbrain.home.index import EMPTY_INDEX, Project
from gitbrain.merge import incoming, trees
from gitbrain.merge.rewrite import Rewriter
from gitbrain.merge.snapshot import Snapshot
from gitbrain.moves import stragglers
from gitbrain.store import journal, packs, removals, unwalled
from gitbrain.store.transaction import create_brain, transaction


def check_quietly(brain: Brain) -> None:
    """Run `check` for a command that merely noticed new commits. It gives up silently on a busy lock or an error."""
    with suppress(GitbrainError, OSError), brain.home.names_lock(wait=0), brain.lock(wait=0):
        brain.require_idle()
        check(brain)
    if brain.context.may_wait:
        with suppress(GitbrainError, OSError), brain.sync_lock(wait=0):
            packs.finish_pruning(brain)


def check(brain: Brain) -> None:
    with brain.home.names_lock(), brain.lock():
        journal.replay(brain)
        brain.read_index()
        with Git(brain.git_dir) as repository:
            seen, head = brain.mark(SEEN), repository.head
            if head is None:
                return
            before = Snapshot(repository, None)
            with suppress(GitDamaged):
                before = Snapshot.of(repository, seen or None)
            try:
                incoming.check_paths(repository, before.tree, repository.tree_of(head))
            except Refused:
                brain.tell_once("A commit in a brain holds a link, a submodule or an unsafe path. It is not followed.")
            configure(brain.git_dir)
            if brain.is_teams:
                brain.note_team()
            _note_other_authors(brain, before.tree and seen)
            for project in _moved_out(brain, before):
                _keep(brain, repository, str(seen), project)
            is_purged = bool(before.tree and brain.read_index().purged - before.index.purged)
            if seen and before.tree:
                _note_removals(brain, repository, seen, is_purged)
            if is_purged:
                # However a purge arrived, its objects and cached rows must go.
                brain.set_mark(PRUNE)
                for area in brain.areas():
                    unwalled.erase(area)
        brain.set_mark(SEEN, brain.head or head)
        with suppress(GitbrainError):
            stragglers.follow(brain, seen)


def _note_removals(brain: Brain, repository: Git, seen: str, is_purged: bool) -> None:
    """Look for a mass deletion made with plain git. Mark it for doctor, or after a purge, restore the records now."""
    head = str(repository.head)
    removed = removals.unconfirmed(repository, seen, repository.tree_of(head), head, however_few=is_purged)
    if not is_purged:
        if removed and not removals.removed_by_plain_git(brain, repository):
            brain.set_mark(BEFORE_REMOVAL, seen)
        return
    # The old commits are about to be pruned, so records that only they hold must be restored now.
    spared = Snapshot(
        repository, Rewriter(repository, brain.read_index().purged).tree(Snapshot.of(repository, seen))[0]
    )
    if removed := {path: blob for path, blob in removed.items() if spared.blob_at(path) == blob}:
        with transaction(brain) as opened:
            opened.put_back(removed)
            opened.commit("recover", "brain", counted(len(removed), "record"))
        brain.tell_once(f"Git had dropped {counted(len(removed), 'record')} that no purge names. They are back.")


def _note_other_authors(brain: Brain, seen: str | None) -> None:
    """Set a mark once someone else has committed here: a file that names no author may then be theirs."""
    if brain.mark(OTHER_AUTHORS) is None and is_installed():
        known = [f"^{seen}"] if seen else []
        authors = output(brain.git_dir, "rev-list", "--format=author %an", "HEAD", *known, "--")
        if not brain.home.own_names.issuperset(re.findall(r"(?m)^author (.*)$", authors.casefold())):
            brain.set_mark(OTHER_AUTHORS)


def _moved_out(brain: Brain, before: Snapshot) -> list[Project]:
    """The projects that another machine took out of the shared brain, and that have no other brain here."""
    if not brain.is_shared:
        return []
    elsewhere: set[str] = set()
    for other in all_brains(brain.context):
        elsewhere.update(id for project in other.read_index().projects if not project.away for id in project.ids)
    now = brain.read_index()
    with suppress(GitbrainError):
        was_here = (project for project in before.index.projects if not project.away and project.id not in elsewhere)
        return [project for project in was_here if now.project(project.id)]
    return []


def _keep(brain: Brain, repository: Git, seen: str, project: Project) -> None:
    """Give the project a brain of its own here too, with all that this machine had of it.

    Its history opens with the files as the mover had them, so that the two brains have those in common.
    """
    states = [repository.tree_of(seen)]
    with suppress(GitbrainError):
        if moved := _last_before_move(repository, seen, project):
            bases = merge_bases(repository.git_dir, seen, moved)
            states = [repository.tree_of(moved), trees.merge_commits(repository, seen, moved, bases)]
    name = str(Snapshot(repository, states[-1]).folder_of(project.id))
    index = EMPTY_INDEX.with_project(project._replace(name=name, former=[]))
    versions = (_files(Snapshot(repository, tree), project.id, name) for tree in states)
    create_brain(new_own_brain(brain.context, name), index, name, versions)
    if not project.private:
        advice = "It has a brain of its own here too, which needs a remote: `gitbrain remote add URL`."
        brain.tell_once(f"Another machine moved {project.name} out of the shared brain. {advice}")


def _last_before_move(repository: Git, seen: str, project: Project) -> str | None:
    for sha in reversed(commits_between(repository.git_dir, seen, str(repository.head))):
        parents = repository.parents(sha)
        if len(parents) == 1:
            was, now = (Snapshot.of(repository, commit).index.project(project.id) for commit in (parents[0], sha))
            if was and now and now.away and not was.away:
                return parents[0]
    return None


def _files(snapshot: Snapshot, project_id: str, name: str) -> dict[str, bytes]:
    git = snapshot.git
    files = git.differences(None, git.tree_in(snapshot.tree, f"projects/{snapshot.folder_of(project_id)}"))
    return {f"projects/{name}/{path}": git.read_blob(blob) for path, (_, blob) in files if blob}
