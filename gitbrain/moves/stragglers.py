"""Records that turn up in a folder which their project has left, as after a pull, follow it."""

from collections.abc import Iterator

from gitbrain.cache import scan
from gitbrain.home.brain import Area, Brain
from gitbrain.merge import ancestors
from gitbrain.moves import joins
from gitbrain.moves.move import files_in
from gitbrain.projects.registry import Registry
from gitbrain.store import unwalled
from gitbrain.store.transaction import transaction


def count(brain: Brain) -> int:
    return sum(len(paths) for _, _, paths in _find(brain))


def follow(brain: Brain, seen: str | None = None) -> int:
    """Move such records to their project, and return how many. Copying comes first, so a kill loses nothing.

    `seen` is the commit that this machine had before they came.
    """
    moved = 0
    if not count(brain):
        return 0
    with brain.home.names_lock(), brain.lock():
        for old, new, paths in _find(brain):
            with transaction(new.brain) as opened:
                joins.plan(old, new, paths, _in_common(old, paths, seen) if seen else None).stage(opened)
                opened.commit("follow", new.label, f"records from {old.label}")
            with transaction(brain) as opened:
                for path in paths:
                    opened.drop(f"{old.folder}/{path}")
                opened.commit("follow", old.label, "records leave for their project")
            unwalled.look_again(new)
            moved += len(paths)
    return moved


def _in_common(old: Area, paths: list[str], seen: str) -> dict[str, str]:
    """For each path that this machine already had, the blob that the other machine's edit started from."""
    git_dir = old.brain.git_dir
    mine = ancestors.past(git_dir, [seen], old.folder)
    known = {path for path, _ in mine}
    edited = [path for path in paths if f"{old.folder}/{path}" in known]
    theirs = [version for path in edited for version in ancestors.past(git_dir, ["HEAD"], f"{old.folder}/{path}")]
    common = ancestors.in_common(theirs, mine)
    return {path: common[ancestors.name_of(path)] for path in edited if ancestors.name_of(path) in common}


def _find(brain: Brain) -> Iterator[tuple[Area, Area, list[str]]]:
    projects = brain.read_index().projects
    in_use = {project.name for project in projects if not project.away}
    left = [(project, name) for project in projects for name in project.former if name not in in_use]
    left = [(project, name) for project, name in left if project.left_on in ("", *brain.home.machines)]
    for project, name in left:
        old = brain.project_area(project._replace(name=name))
        files = (scan.inspect(old, path) for path in files_in(old) if old.kind_of(path))
        if paths := [file.path for file in files if file and file.record and file.committable]:
            members = Registry(brain.context).members
            if owner := next((member for member in members if project.id in member.project.ids), None):
                yield old, owner.area, paths
