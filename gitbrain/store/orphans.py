"""Projects whose folders are still in a brain, though index.yaml no longer names them."""

from contextlib import suppress

from gitbrain.base.errors import GitbrainError
from gitbrain.git.objects import Git, GitDamaged
from gitbrain.home.brain import Brain
from gitbrain.home.index import Index
from gitbrain.merge.snapshot import Snapshot


def has_lost_project(brain: Brain, index: Index) -> bool:
    with suppress(GitDamaged), Git(brain.git_dir) as git:
        return len(with_lost_projects(brain, git, index).projects) > len(index.projects)
    return False


def with_lost_projects(brain: Brain, git: Git, index: Index) -> Index:
    """The index, with each unlisted folder's project restored from the last commit whose index had it."""
    committed = git.tree_in(git.head and git.tree_of(git.head), "projects")
    folders = {*brain.unlisted_folders(index), *(git.listing(committed) if committed else ())} - index.folders
    seen = set()
    for sha in git.history() if folders else ():
        snapshot = Snapshot.of(git, sha)
        if (blob := snapshot.blob_at("index.yaml")) not in seen:
            seen.add(blob)
            with suppress(GitbrainError):
                index = _with_entries(index, snapshot.index, folders)
        if folders <= index.folders:
            break
    return index


def _with_entries(index: Index, earlier: Index, folders: set[str]) -> Index:
    wanted = [project for project in earlier.projects if project.name in folders - index.folders]
    if not wanted:
        return index
    if not index.projects and not index.purged:
        # The whole file was replaced, so its tombstones and its other entries went too.
        return Index(index.data | earlier.data)
    for project in wanted:
        if present := index.owner_of(project.id):
            # Its name was changed by hand, and its records follow it from the old folder.
            index = index.with_project(present._replace(former=[*present.former, project.name]))
        elif project.id not in index.purged:
            index = index.with_project(project)
    return index
