"""The one door out. A view knows the current project, and holds the wall around it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from gitbrain.errors import BadInput, GitbrainError, Refused
from gitbrain.projects.entry import Entry, make_entry
from gitbrain.projects.resolve import Member, Resolution, resolve
from gitbrain.store import cache, layout
from gitbrain.store.brain import GLOBAL, Area
from gitbrain.store.cache import Cache, Stored
from gitbrain.store.filters import Filter
from gitbrain.store.home import Home

if TYPE_CHECKING:
    from gitbrain.projects.writer import Writer

T = TypeVar("T")
_MAX_WARNINGS = 5


class Page(NamedTuple):
    entries: list[Entry]
    total: int
    """How many there are, shown or not."""


class View:
    def __init__(self, home: Home, directory: str) -> None:
        self.home = home
        self.directory = directory
        self._warned: set[str] = set()

    @cached_property
    def resolution(self) -> Resolution:
        return resolve(self.home, self.directory)

    @property
    def member(self) -> Member | None:
        return self.resolution.member

    @property
    def name(self) -> str | None:
        return self.member.project.name if self.member else None

    @property
    def own(self) -> list[Area]:
        return [self.member.area] if self.member else []

    @property
    def common(self) -> list[Area]:
        """What every project reads."""
        self.resolution  # noqa: B018 - the indexes are checked before anything is served
        return [self.home.shared.global_area()] if self.home.shared.exists else []

    @property
    def areas(self) -> list[Area]:
        return self.own + self.common

    def entry(self, stored: Stored) -> Entry:
        author = stored.record.fields.get("author")
        by_me = author is None or author.casefold() in self.home.own_names
        is_own = self.member is not None and stored.area.key == self.member.project.id
        return make_entry(stored, untrusted=not (is_own and by_me), with_path=is_own or stored.area.key == GLOBAL)

    def ask(self, question: Callable[[list[Cache]], T], areas: list[Area] | None = None) -> T:
        """Put a question to the areas in sight, as their files now are."""
        areas = self.areas if areas is None else areas
        self._warn_of_problems(areas)
        return cache.consult(areas, question)

    def select(
        self, wanted: Filter, limit: int, areas: list[Area] | None = None, order: str = cache.NEWEST_FIRST
    ) -> Page:
        """The first records in that order: the project's own, then the global ones."""
        where, parameters = wanted.sql()

        def question(caches: list[Cache]) -> Page:
            entries: list[Entry] = []
            for opened in caches:
                entries += map(self.entry, opened.select(where, parameters, order, limit - len(entries)))
            return Page(entries, sum(opened.count(where, parameters) for opened in caches))

        return self.ask(question, areas)

    def get(self, id_or_prefix: str) -> Entry:
        self._warn_of_problems(self.areas)
        found = self._find(id_or_prefix, refresh=True) or self._explain_absence(id_or_prefix)
        if len(found) > 1:
            self.home.warn(f"{len(found)} files have the id {found[0].record.id}. Run `gitbrain doctor --fix`.")
        return self.entry(min(found, key=lambda s: (layout.is_named_by_hand(s.path, s.record), len(s.path))))

    def locate(self, id_or_prefix: str) -> Stored:
        """Find a record to change. The project is scanned only if the cache proves wrong about it."""
        found = self._find(id_or_prefix, refresh=False)
        if len(found) != 1 or not found[0].is_current():
            found = self._find(id_or_prefix, refresh=True) or self._explain_absence(id_or_prefix)
        if len(found) > 1:
            message = f"{len(found)} files have the id {found[0].record.id}."
            raise GitbrainError("duplicate-id", message, "Run `gitbrain doctor --fix` to give each its own.")
        return found[0]

    @contextmanager
    def write(self, *, to_global: bool = False) -> Iterator[Writer]:
        from gitbrain.projects.writer import open_writer

        with open_writer(self, to_global) as writer:
            yield writer

    def problems(self, areas: list[Area]) -> list[tuple[Area, str, str]]:
        """The files that cannot be served as they are, and why."""
        mine = [area for area in areas if area in self.areas]
        return cache.consult(mine, lambda caches: [(c.area, *problem) for c in caches for problem in c.problems()])

    def _warn_of_problems(self, areas: list[Area]) -> None:
        unchecked = [area for area in areas if area.key not in self._warned]
        self._warned.update(area.key for area in unchecked)
        problems = self.problems(unchecked)
        for area, path, problem in problems[:_MAX_WARNINGS]:
            self.home.warn(f"{printable_path(area, path)} {problem}.")
        if len(problems) > _MAX_WARNINGS:
            self.home.warn(f"{len(problems) - _MAX_WARNINGS} more files need attention. Run `gitbrain doctor`.")

    def _find(self, id_or_prefix: str, refresh: bool) -> list[Stored]:
        """The files of the one record meant. The project's own copy comes before a global one."""
        prefix = _clean_id(id_or_prefix)

        def question(caches: list[Cache]) -> list[Stored]:
            span = [prefix, prefix + "\x7f"]
            return [stored for c in caches for stored in c.select("id >= ? AND id < ?", span, "id", 10)]

        found = cache.consult(self.areas, question, refresh=refresh)
        found = [stored for stored in found if stored.record.id == prefix] or found
        ids = sorted({stored.record.id for stored in found})
        if len(ids) > 1 and refresh:
            message = f"Several ids start with {prefix}, such as {', '.join(ids[:4])}."
            raise BadInput("ambiguous-id", message, "Give more of the id.")
        return [stored for stored in found if len(ids) == 1 and stored.area == found[0].area]

    def _explain_absence(self, id_or_prefix: str) -> list[Stored]:
        wanted = _clean_id(id_or_prefix)
        shared = self.home.shared
        for project in shared.read_index().projects if shared.exists and self.member else ():
            area = shared.project_area(project)
            if project.private or area in self.own:
                continue
            if cache.consult([area], lambda caches: caches[0].count("id = ?", [wanted])):
                raise Refused(
                    "other-project",
                    f"{wanted} belongs to project {project.name}.",
                    f'Leave that project a note: `gitbrain note {project.name} "..."`.',
                )
        raise GitbrainError(
            "not-found", f"Record {wanted} was not found.", "Find its id with `gitbrain recall` or `list`."
        )


def printable_path(area: Area, path: str) -> str:
    from gitbrain.store import secrets

    return area.file(secrets.redact(path, set()))


def _clean_id(text: str) -> str:
    cleaned = text.strip().lower()
    if not cleaned or len(cleaned) > 64 or not (cleaned.isascii() and cleaned.isprintable()):
        raise BadInput(
            "bad-id", f"{text[:70]!r} is not an id.", "An id looks like k3f9a2qd; its first letters will do."
        )
    return cleaned
