"""Records that turn up in a folder which their project has left, as after a pull, follow it."""

from collections.abc import Iterator

from gitbrain.projects import absorbing
from gitbrain.projects.moving import files_in
from gitbrain.projects.registry import Registry
from gitbrain.store import cache, scan
from gitbrain.store.brain import Area, Brain
from gitbrain.store.transaction import transaction


def count(brain: Brain) -> int:
    return sum(len(paths) for _, _, paths in _find(brain))


def follow(brain: Brain) -> int:
    """Copied first and removed after, so that a kill in between only repeats the work."""
    moved = 0
    if not count(brain):
        return 0
    with brain.home.names_lock(), brain.lock():
        for old, new, paths in _find(brain):
            with transaction(new.brain) as opened:
                for path, content in absorbing.plan(old, new, paths).contents(opened).items():
                    if content:
                        opened.carry(f"{new.folder}/{absorbing.path_in_target(old, path)}", old.file(path), content)
                opened.commit("follow", new.label, f"records from {old.label}")
            with transaction(brain) as opened:
                for path in paths:
                    opened.drop(f"{old.folder}/{path}")
                opened.commit("follow", old.label, "records leave for their project")
            cache.close(new)
            moved += len(paths)
    return moved


def _find(brain: Brain) -> Iterator[tuple[Area, Area, list[str]]]:
    projects = brain.read_index().projects
    in_use = {project.name for project in projects if not project.away}
    left = [(project, name) for project in projects for name in project.former if name not in in_use]
    left = [(project, name) for project, name in left if project.left_on in ("", brain.home.machine)]
    for project, name in left:
        old = brain.project_area(project._replace(name=name))
        files = (scan.inspect(old, path) for path in files_in(old) if old.kind_of(path))
        if paths := [file.path for file in files if file and file.record and file.committable]:
            members = Registry(brain.home).members
            if owner := next((member for member in members if project.id in member.project.ids), None):
                yield old, owner.area, paths
