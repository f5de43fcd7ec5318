"""Every project that this home knows of."""

import json
import os
from typing import NamedTuple

from gitbrain.base import durable
from gitbrain.home.brain import SHARED_IN_PLACE, Area, Brain, IndexUnreadable, all_brains
from gitbrain.home.context import Context
from gitbrain.home.index import Index, Project


class Member(NamedTuple):
    """A project, and the brain that holds it."""

    brain: Brain
    project: Project

    @property
    def area(self) -> Area:
        return self.brain.project_area(self.project)

    @property
    def claims(self) -> list[str]:
        """The project's directories here. A copied home starts with those of its original."""
        home, project = self.brain.home, self.project
        machine, *originals = home.machines
        inherited = (project.claims[original] for original in originals if original in project.claims)
        own = project.claims.get(machine, home.claims.get(project.id, next(inherited, [])))
        return list(dict.fromkeys([*own, *(key for id in project.absorbed for key in home.claims.get(id, ()))]))


class Registry:
    def __init__(self, context: Context) -> None:
        self.members: list[Member] = []
        self.cards: list[Project] = []
        """The shared brain's entries for projects whose records are elsewhere."""
        self._unreadable: IndexUnreadable | None = None
        self._indexes: dict[Brain, Index] = {}
        intent = durable.read_bytes(context.home.move_path)
        arriving = json.loads(intent)[-1][0] if intent else None
        self.purged: set[str] = set()
        for brain in all_brains(context):
            try:
                index = brain.read_index()
            except IndexUnreadable as error:
                if brain.is_shared:
                    raise
                self._unreadable = error
                continue
            projects = index.projects
            self._indexes[brain] = index
            self.purged |= index.purged
            self.members += (Member(brain, project) for project in projects if not project.away)
            self.cards += (project for project in projects if project.away and brain.is_shared)
        # Of two members with one id, the first is used. So sort later the target of an unfinished move, the shared
        # brain (where another machine may have put the project), and a copy such as own/api-backup.
        self.members.sort(
            key=lambda m: (m.brain.location == arriving, m.brain.is_shared, m.brain.location != f"own/{m.project.name}")
        )

    def require_complete(self) -> None:
        """Raise if an index is unreadable or has lost a project, since what is missing could be a claim on any path."""
        if self._unreadable:
            raise self._unreadable
        for brain, index in self._indexes.items():
            is_blank = not (brain.is_shared or index.projects or index.purged)
            # A write that is under way may have put a folder in place before its entry.
            if (is_blank or brain.unlisted_folders(index)) and not os.path.exists(brain.journal_path):
                _require_no_lost_project(brain, index)

    def named(self, name: str) -> Member | None:
        """The project with this name, or else the one that had it."""
        current = [member for member in self.members if member.project.name == name]
        return next(iter(current or [member for member in self.members if name in member.project.former]), None)

    def is_taken(self, name: str, by_other_than: str = "") -> bool:
        return any(project.name == name and project.id != by_other_than for project in self.projects())

    def projects(self) -> list[Project]:
        """Each project once. It is private if any brain says so."""
        everywhere = [*(member.project for member in self.members), *self.cards]
        private = {project.id for project in everywhere if project.private}
        first = {project.id: project for project in reversed(everywhere)}
        return [project._replace(private=id in private) for id, project in reversed(first.items())]

    def is_private(self, member: Member) -> bool:
        return any(project.private and project.id == member.project.id for project in self.projects())

    def neighbours(self) -> list[Member]:
        """The projects whose memories another may ask for: shared, and not private."""
        private = {project.id for project in self.projects() if project.private}
        shared = (m for m in self.members if m.brain.is_shared or m.brain.mark(SHARED_IN_PLACE) is not None)
        first = {member.project.id: member for member in reversed(list(shared)) if member.project.id not in private}
        return list(reversed(first.values()))


def _require_no_lost_project(brain: Brain, index: Index) -> None:
    from gitbrain.store import orphans

    if orphans.has_lost_project(brain, index):
        message = "An index.yaml has lost a project whose records are still there, so claims cannot be checked."
        raise IndexUnreadable("index-incomplete", message, "Run `gitbrain doctor --fix` to restore it from history.")
