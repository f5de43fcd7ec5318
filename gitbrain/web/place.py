"""Which project a request is about, and how much the dashboard may show."""

from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from gitbrain.base.errors import GitbrainError
from gitbrain.home.brain import Area
from gitbrain.home.index import Project
from gitbrain.moves import recovery
from gitbrain.projects.overview import Everything
from gitbrain.projects.view import View

ALL = "_all"
"""Stands for a project's name in a path. No project can have it."""
PAGE_SIZE = 30
_MOST_PAGES = 100_000


class InSidebar(NamedTuple):
    """A project in the sidebar."""

    name: str
    note: str
    is_open: bool
    """False for a neighbour, of which only the memories may be read."""


class Place:
    def __init__(self, start: View, name: str, *, sees_all: bool, prefix: str, query: dict[str, str]) -> None:
        self.name, self.prefix, self.query, self.sees_all = name, prefix, query, sees_all
        self.view = start
        self.projects = [InSidebar(area.label, "memories only", False) for area in start.neighbours]
        self.projects[:0] = [InSidebar(start.name, "", True)] if start.name else []
        if sees_all:
            self.view = everything = Everything(start)
            self.projects = [InSidebar(m.project.name, _note(m.project), True) for m in everything.members]
            if member := next((member for member in everything.members if member.project.name == name), None):
                self.view = everything.of(member.project.id)
                recovery.catch_up(self.view)
        if name != ALL and not self.opens(name):
            raise GitbrainError("not-found", "There is no such project here.", "Choose one from the list.")

    @property
    def is_all(self) -> bool:
        return self.name == ALL

    @property
    def areas(self) -> list[Area]:
        return self.view.areas + self.view.neighbours if self.is_all else self.view.areas

    @property
    def page(self) -> int:
        asked = self.query.get("page", "")
        return min(max(int(asked[:9]), 1), _MOST_PAGES) if asked.isdecimal() else 1

    @property
    def skipped(self) -> int:
        return (self.page - 1) * PAGE_SIZE

    def opens(self, name: str) -> bool:
        return any(project.name == name and project.is_open for project in self.projects)

    def url(self, page: str = "", project: str | None = None, /, **query: Any) -> str:
        given = urlencode({name: value for name, value in query.items() if value})
        return f"{self.prefix}/{quote(project or self.name)}/{quote(page)}{'?' if given else ''}{given}"

    def record_url(self, id: str, project: str = "") -> str:
        return self.url(f"record/{id}", project if self.is_all and self.opens(project) else None)


def _note(project: Project) -> str:
    return "private" if project.private else "archived" if project.archived else ""
