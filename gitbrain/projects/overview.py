"""Views for a person who has asked, at a terminal, to see every project on this machine."""

from functools import cached_property

from gitbrain.base.errors import GitbrainError
from gitbrain.cache.rows import Stored
from gitbrain.home.brain import Area
from gitbrain.projects.places.site import ignored_keys
from gitbrain.projects.registry import Member
from gitbrain.projects.resolve import Resolution
from gitbrain.projects.view import View
from gitbrain.records.entry import Entry


class Visit(View):
    """A project seen from outside its directory, whose path the index does not hold."""

    has_files = False

    def __init__(self, start: View, project_id: str) -> None:
        super().__init__(start.context, start.home.path)
        self._project_id = project_id

    @cached_property
    def resolution(self) -> Resolution:
        found = super().resolution
        if member := next((m for m in found.registry.members if m.project.id == self._project_id), None):
            return found._replace(member=member, around=())
        raise GitbrainError("not-found", "That project is no longer here.", "Choose another.")


class Everything(View):
    """All projects as neighbours, each record marked as its own project would see it."""

    def __init__(self, start: View) -> None:
        super().__init__(start.context, start.directory)
        self._start = start
        self._views: dict[str, View] = {}

    @cached_property
    def members(self) -> list[Member]:
        ignored = ignored_keys(self.home)
        first = {member.project.id: member for member in reversed(self.resolution.registry.members)}
        return sorted((m for m in first.values() if ignored.isdisjoint(m.claims)), key=lambda m: m.project.name)

    @property
    def neighbours(self) -> list[Area]:
        return [m.area for m in self.members if m.project.id not in self.ids and m.area not in self.inherited]

    def of(self, project_id: str) -> View:
        if project_id not in self._views:
            visit = self._views[project_id] = self._start if project_id in self.ids[:1] else Visit(self, project_id)
            member = next(member for member in self.members if member.project.id == project_id)
            if visit is not self._start:
                visit.resolution = self.resolution._replace(member=member, around=())
        return self._views[project_id]

    def entry(self, stored: Stored) -> Entry:
        return self.of(stored.area.key).entry(stored) if stored.area.is_project else super().entry(stored)
