"""Every read goes through a view, which knows the current project and limits what it may see of others."""

import os
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, NoReturn, TypeVar

from gitbrain.base.dates import Clock
from gitbrain.base.errors import BadInput, GitbrainError, Refused
from gitbrain.cache import pool
from gitbrain.cache.filters import Filter, Order
from gitbrain.cache.questions import Cache
from gitbrain.cache.rows import Stored
from gitbrain.home import wishes
from gitbrain.home.brain import OTHER_AUTHORS, Area, shared_brain
from gitbrain.home.context import Context
from gitbrain.home.index import is_valid_name
from gitbrain.projects import agents
from gitbrain.projects.branches import Branch, Merges, branch_of
from gitbrain.projects.drift import renames
from gitbrain.projects.drift.files import Files
from gitbrain.projects.registry import Member
from gitbrain.projects.resolve import Resolution, resolve
from gitbrain.records import layout
from gitbrain.records.entry import Entry, Standing
from gitbrain.records.fields import Event
from gitbrain.records.kind import GLOBAL, Kind
from gitbrain.records.kinds.memory import HELPED, MEMORY, WRONG, Memory, seat_of
from gitbrain.records.kinds.note import NOTE
from gitbrain.records.kinds.task import TASK, Task, claims_on, is_resting
from gitbrain.records.results import Page
from gitbrain.records.states import OWED

T = TypeVar("T")

BUNDLE = "bundle"
_MAX_WARNINGS = 5


class View:
    has_files = True
    """False if the project is seen from outside its directory, so that its files and branch cannot be read."""

    def __init__(self, context: Context, directory: str, *, confirmed: bool = False) -> None:
        self.context = context
        self.home = context.home
        self.shared = shared_brain(context)
        self.directory = directory
        self.confirmed = confirmed
        """The user said --yes: a private project may write where others read."""
        self._checked: set[tuple[str, Kind | None]] = set()
        self._warned: set[tuple[Area, str, str]] = set()

    @property
    def clock(self) -> Clock:
        return self.context.clock

    @cached_property
    def resolution(self) -> Resolution:
        return resolve(self.context, self.directory)

    def or_nowhere(self) -> "View":
        """This view, or one with no project if the directory is refused: syncing must work from anywhere."""
        try:
            self.resolution  # noqa: B018
        except Refused as refusal:
            if refusal.code == "newer-format":
                raise
            return self.nowhere()
        return self

    def nowhere(self) -> "View":
        return self.at(self.home.path)

    def at(self, directory: str) -> "View":
        """The same session's view from another directory."""
        return View(self.context, directory)

    def look_again(self) -> "View":
        """Forget which project this is, after something has changed the index."""
        vars(self).pop("resolution", None)
        return self

    @property
    def member(self) -> Member | None:
        return self.resolution.member

    def require_member(self) -> Member:
        if self.member is None:
            raise Refused("no-project", "There is no project here yet.", "Run `gitbrain init` to start one.")
        return self.member

    @property
    def name(self) -> str | None:
        return self.member.project.name if self.member else None

    @property
    def ids(self) -> tuple[str, ...]:
        return self.member.project.ids if self.member else ()

    @property
    def own(self) -> list[Area]:
        return [self.member.area] if self.member else []

    @property
    def common(self) -> list[Area]:
        """What every project reads."""
        self.resolution  # noqa: B018 - the indexes are checked before anything is served
        return [self.shared.global_area()] if self.shared.exists else []

    @property
    def areas(self) -> list[Area]:
        """Where its memories come from."""
        return self.own + self.inherited + self.common

    @property
    def inherited(self) -> list[Area]:
        """The projects around this one whose memories, and nothing else, it reads as well."""
        areas, heir = [], self.member
        for outer, _ in self.resolution.around:
            if not heir or heir.project.inherits not in outer.project.ids or self.resolution.registry.is_private(outer):
                break
            areas.append(outer.area)
            heir = outer
        return areas

    @property
    def inbox(self) -> list[Area]:
        return [area for area in map(self.shared.notes_area, self.ids) if os.path.isdir(area.file(""))]

    @property
    def in_sight(self) -> list[Area]:
        """The areas whose records of every kind it may read."""
        return self.own + self.common + self.inbox

    @property
    def neighbours(self) -> list[Area]:
        """The other projects whose memories, and nothing else, may be read on request."""
        members = self.resolution.registry.neighbours()
        read = {*self.ids, *(area.key for area in self.inherited)}
        return sorted((m.area for m in members if m.project.id not in read), key=lambda area: area.label)

    def once_each(self, wanted: Filter, areas: list[Area]) -> Filter:
        """The filter, less the published copies of memories that these areas hold themselves."""
        keys = {area.key for area in areas}
        members = self.resolution.registry.members
        ids = tuple(id for member in members if member.project.id in keys for id in member.project.ids)
        return wanted._replace(except_origins=ids) if ids and GLOBAL in keys and wanted.kind is MEMORY else wanted

    def entry(self, stored: Stored) -> Entry:
        fields = stored.kind.known_in(stored.record)
        if "author" in fields:
            by_me = stored.area.brain.counts_as_own(fields["author"])
        else:
            by_me = stored.area.brain.is_trusted or stored.area.brain.mark(OTHER_AUTHORS) is None
        # A bundle names its authors itself, so anyone can be named there.
        by_me = by_me and not fields.get("imported", "").startswith(f"{BUNDLE}:")
        is_own = stored.area.key in self.ids
        origin = None if stored.area.is_project else self._origin_name(stored)
        with_path = is_own or (stored.area.key == GLOBAL and fields.get("origin") in (None, *self.ids))
        path = stored.area.file(stored.path) if with_path else None
        successors = tuple(stored.superseded_by)
        standing = Standing(
            stored.area.label, stored.status, self.clock, not (is_own and by_me), successors, path, origin
        )
        entry = stored.kind.entry_for(stored.record, standing)
        entry.events = [shown for event in entry.events if (shown := self._event(event, stored))]
        if is_own and isinstance(entry, Memory):
            if entry.anchors and self.has_files:
                entry.drift = self.files.drift(entry.refs, entry.anchors)
            if entry.branch:
                entry.other_branch = self._other_branch(stored)
        elif isinstance(entry, Task) and entry.status in OWED:
            self._place_in_queue(entry, stored)
        return entry

    @property
    def is_nowhere(self) -> bool:
        """In no project, and in no checkout that a first write would make one."""
        return self.member is None and not self.resolution.site.in_checkout

    @cached_property
    def files(self) -> Files:
        return Files(self.home, self.resolution.place.directory, lambda: self.renamed)

    @cached_property
    def renamed(self) -> dict[str, str]:
        """The present path for each that this project's memories name, and that git shows as renamed."""
        place = self.resolution.place

        def of_the_refs(question: Callable[[Cache], T]) -> list[T]:
            return pool.consult(self.own, lambda caches: list(map(question, caches)), refresh=False)

        if not (place.checkout and self.has_files and any(stamps := of_the_refs(Cache.stamp_of_refs))):
            return {}
        return renames.renamed(
            self.home, place.checkout, place.directory, lambda: of_the_refs(Cache.ref_paths)[0], stamps[0]
        )

    def formerly(self, path: str) -> list[str]:
        """The paths that memories still have for a file or folder that has been renamed."""
        moved = ((old, new) for old, new in self.renamed.items() if f"{path}/".startswith(f"{new}/"))
        return [old + path.removeprefix(new) for old, new in moved]

    @cached_property
    def branch(self) -> Branch:
        checkout = self.resolution.place.checkout
        return branch_of(self.home, checkout) if checkout and self.has_files else Branch(None, False)

    def is_on_other_branch(self, name: str, created: str, tip: str | None = None) -> bool:
        """True if a memory written on branch `name` at `created` is neither on this branch nor merged into it."""
        if name == self.branch.name:
            return False
        return self._merges is None or not self._merges.has(name, created, tip)

    @cached_property
    def _merges(self) -> Merges | None:
        checkout = self.resolution.place.checkout
        return Merges(self.home, checkout, self.branch) if checkout and self.has_files else None

    def holds_seat(self, seat: str, record_id: str) -> bool:
        return any(seat == seat_of(id, record_id) for id in self.ids)

    def ask(self, question: Callable[[list[Cache]], T], areas: list[Area] | None = None, only: Kind | None = None) -> T:
        """Put a question to the areas in sight, as their files now are. It may be `only` about one kind."""
        areas = self._areas_for(only) if areas is None else areas
        self._warn_of_problems(areas, only)
        return pool.consult(areas, question, only=only)

    def glance(self, question: Callable[[list[Cache]], T], areas: list[Area]) -> T:
        """Put a question to caches as they were last left. An area that has none is left to the worker to index."""
        for brain in {area.brain for area in areas if not pool.is_indexed(area)}:
            wishes.wish(brain, wishes.INDEX)
        return pool.consult(self.indexed(areas), question, refresh=False)

    def indexed(self, areas: list[Area]) -> list[Area]:
        return list(filter(pool.is_indexed, areas))

    def gather(
        self, question: Callable[[Cache], Iterable[T]], areas: list[Area] | None = None, only: Kind | None = None
    ) -> list[T]:
        """Put a question to each area in turn, and join the answers."""
        return self.ask(lambda caches: [found for cache in caches for found in question(cache)], areas, only)

    def stored(self, wanted: Filter, areas: list[Area] | None = None, order: Order = Order.OLDEST) -> list[Stored]:
        """All that match, as they lie in their files."""
        return self.gather(lambda cache: cache.find(wanted, order), areas, _only(wanted))

    def count(self, wanted: Filter, areas: list[Area] | None = None) -> int:
        return sum(self.gather(lambda cache: [cache.how_many(wanted)], areas, _only(wanted)))

    def with_id(self, id: str, areas: list[Area]) -> list[Stored]:
        """Find records by a whole id in the caches. The files are not scanned, so that a write stays quick."""
        return pool.consult(areas, lambda caches: [s for cache in caches for s in cache.with_id(id)], refresh=False)

    def select(
        self, wanted: Filter, limit: int, areas: list[Area] | None = None, order: Order = Order.NEWEST, skipped: int = 0
    ) -> Page[Entry]:
        """The first records in that order, area by area."""
        areas = self._areas_for(wanted.kind) if areas is None else areas
        wanted = self.once_each(wanted, areas)

        def question(caches: list[Cache]) -> Page[Entry]:
            entries: list[Entry] = []
            total = 0
            for cache in caches:
                count, passed = cache.how_many(wanted), max(0, skipped - total)
                # Asked for more than there are, SQLite would look through all the other records for them.
                most = max(0, min(limit - len(entries), count - passed))
                entries += map(self.entry, cache.find(wanted, order, most, passed))
                total += count
            return Page(entries, total)

        return self.ask(question, areas, _only(wanted))

    def newest(self, wanted: Filter, skipped: int, limit: int, areas: list[Area]) -> Page[Entry]:
        """A page of the areas' records, mixed by their dates."""
        wanted = self.once_each(wanted, areas)

        def question(caches: list[Cache]) -> Page[Entry]:
            rows = [(*row, n) for n, cache in enumerate(caches) for row in cache.newest_rows(wanted, skipped + limit)]
            chosen = sorted(rows, reverse=True)[skipped : skipped + limit]
            entries = [self.entry(caches[n].at(row)) for _, _, row, n in chosen]
            return Page(entries, sum(cache.how_many(wanted) for cache in caches))

        return self.ask(question, areas)

    def sent_notes(self) -> list[Stored]:
        """The notes that this project sent, which are stored in other projects' inboxes."""
        wanted = Filter(NOTE, live_only=False, origins=self.ids)
        return self.stored(wanted, self.shared.notes_areas()) if self.ids else []

    def look_ahead(self, areas: list[Area]) -> None:
        """Start to scan their files, where the session may do so in another process."""
        if areas:
            pool.look_ahead(areas)

    def scan_again(self, area: Area, *, from_scratch: bool = False) -> None:
        """Have the next question look at the area's files, or `from_scratch`, read them all."""
        if from_scratch:
            pool.erase(area)
        else:
            pool.close(area)

    def get(self, id_or_prefix: str, kind: Kind | None = None, *, all_projects: bool = False) -> Entry:
        self._warn_of_problems(self.in_sight)
        found = self._find(id_or_prefix, self.in_sight + self.inherited, refresh=True)
        if all_projects and not found:
            found = self._find(id_or_prefix, self.neighbours, refresh=True)
        found = found or self._explain_absence(id_or_prefix, kind)
        if len(found) > 1:
            self.context.warn(f"{len(found)} files have the id {found[0].record.id}. Run `gitbrain doctor --fix`.")
        first = min(found, key=lambda s: (layout.is_named_by_hand(s.path, s.record), len(s.path)))
        return self.entry(_of_kind(first, kind))

    def locate(self, id_or_prefix: str, kind: Kind | None = MEMORY) -> Stored:
        """Find a record to change. The project is scanned only if the cache proves wrong about it."""
        found = self._find(id_or_prefix, self.in_sight, refresh=False)
        if len(found) != 1 or not found[0].is_current():
            found = self._find(id_or_prefix, self.in_sight, refresh=True) or self._explain_absence(id_or_prefix, kind)
        if len(found) > 1:
            message = f"{len(found)} files have the id {found[0].record.id}."
            raise GitbrainError("duplicate-id", message, "Run `gitbrain doctor --fix` to give each its own.")
        return _of_kind(found[0], kind)

    def is_current(self, entry: Entry) -> bool:
        """False if its file has been edited since a server's last scan."""
        return all(stored.is_current() for stored in self.with_id(entry.id, self.areas))

    def require_owner(self, stored: Stored) -> None:
        if not stored.area.is_project and stored.record.fields.get("origin") not in (None, *self.ids):
            more = " If it cannot be reached, store what is right with `remember --global`."
            raise _not_yours(stored.record.id, self._origin_name(stored) or "PROJECT", more)

    def problems(self, areas: list[Area], only: Kind | None = None) -> list[tuple[Area, str, str]]:
        """The files that cannot be served as they are, and why. Other projects' files are left out."""
        in_sight = self.in_sight

        def question(caches: list[Cache]) -> list[tuple[Area, str, str]]:
            found = ((c.area, *problem) for c in caches if c.area in in_sight for problem in c.problems())
            return [(area, path, why) for area, path, why in found if only in (None, area.kind_of(path))]

        return pool.consult(areas, question, only=only)

    def _areas_for(self, kind: Kind | None) -> list[Area]:
        return self.areas if kind in (None, MEMORY) else self.own + self.common

    def _event(self, event: Event, stored: Stored) -> Any:
        """An event as this reader sees it: None for another project's vote, and untrusted if someone else wrote it."""
        is_vote = event.get("kind") in (HELPED, WRONG)
        if is_vote and stored.area.key not in self.ids and not self.holds_seat(event.get("seat", ""), stored.record.id):
            return None
        is_foreign = "by" in event and not stored.area.brain.counts_as_own(event["by"])
        is_foreign |= "seat" in event and not self.holds_seat(event["seat"], stored.record.id)
        return event | {"untrusted": True} if is_foreign else event

    def _place_in_queue(self, task: Task, stored: Stored) -> None:
        earlier = (one for id in task.after for one in self.with_id(id, [stored.area]) if one.kind is TASK)
        owed = (one for one in earlier if one.status in OWED and not is_resting(one.record, self.clock.zone))
        task.blocked_by = list(dict.fromkeys(one.record.id for one in owed))
        claims = [claim for claim in claims_on(stored.record) if not agents.has_lapsed(self.home, claim)]
        if claims:
            task.holder, *task.rival_claims = (self._event(claim, stored) for claim in claims)

    def _other_branch(self, stored: Stored) -> dict[str, Any] | None:
        name, links = stored.record.fields["branch"], stored.record.fields.get("supersedes", [])[:3]
        if not self.is_on_other_branch(name, stored.record.fields["created"], stored.record.fields.get("branch_tip")):
            return None
        older = [found for id in links for found in self.with_id(id, [stored.area])]
        # Drop their `branch` fields, or `entry` could recurse for ever on records that supersede each other.
        bare = (s._replace(record=s.record.updated(branch=None)) for s in older)
        return {"name": name, "superseded": [self.entry(s).in_short() for s in bare]}

    def _origin_name(self, stored: Stored) -> str | None:
        """The present name of the project that wrote a record, or if that is private, the name in the record."""
        fields = stored.kind.known_in(stored.record)
        if "origin" not in fields:
            return None
        registry = self.resolution.registry
        known = [*(member.project for member in registry.neighbours()), *registry.cards]
        private = {project.id for project in registry.projects() if project.private}
        name = next((p.name for p in known if fields["origin"] in p.ids and p.id not in private), None)
        written = fields.get("origin_name", "")
        return name or (written if is_valid_name(written) else "unknown")

    def _warn_of_problems(self, areas: list[Area], only: Kind | None = None) -> None:
        unchecked = [area for area in areas if self._checked.isdisjoint([(area.key, None), (area.key, only)])]
        self._checked.update((area.key, only) for area in unchecked)
        problems = [found for found in self.problems(unchecked, only) if found not in self._warned] if unchecked else []
        self._warned.update(problems)
        for area, path, problem in problems[:_MAX_WARNINGS]:
            self.context.warn(f"{printable_path(area, path)} {problem}.")
        if len(problems) > _MAX_WARNINGS:
            self.context.warn(f"{len(problems) - _MAX_WARNINGS} more files need attention. Run `gitbrain doctor`.")

    def _find(self, id_or_prefix: str, areas: list[Area], refresh: bool) -> list[Stored]:
        """The files of the one record meant. The project's own copy comes before a global one."""
        prefix = _clean_id(id_or_prefix)
        in_sight = self.in_sight

        def question(caches: list[Cache]) -> list[Stored]:
            # Of another project, only the memories can be read.
            return [s for c in caches for s in c.with_id_prefix(prefix, None if c.area in in_sight else MEMORY)]

        found = pool.consult(areas, question, refresh=refresh)
        found = [stored for stored in found if stored.record.id == prefix] or found
        ids = sorted({stored.record.id for stored in found})
        if len(ids) > 1 and refresh:
            message = f"Several ids start with {prefix}, such as {', '.join(ids[:4])}."
            raise BadInput("ambiguous-id", message, "Give more of the id.")
        return [stored for stored in found if len(ids) == 1 and stored.area == found[0].area]

    def _explain_absence(self, id_or_prefix: str, kind: Kind | None) -> NoReturn:
        self._warn_of_problems(self.in_sight)  # It may be in a file that cannot be read.
        wanted = _clean_id(id_or_prefix)
        others = self.inherited + self.neighbours
        for area in pool.consult(others, lambda caches: [c.area for c in caches if c.with_id(wanted)]):
            raise _not_yours(wanted, area.label, " To read a memory, add --all-projects to show.")
        hint = f"Find its id with `gitbrain {(kind or MEMORY).listed_by}`."
        raise GitbrainError("not-found", f"Record {wanted} was not found.", hint)


def _only(wanted: Filter) -> Kind | None:
    """The kind to limit a scan to. None for memories: they are most of the files, so it would save nothing."""
    return None if wanted.kind is MEMORY else wanted.kind


def printable_path(area: Area, path: str) -> str:
    return area.file(area.brain.context.redactor().text(path))


def _not_yours(id: str, owner: str, more: str = "") -> Refused:
    hint = f'Leave that project a note: `gitbrain note {owner} "..."`.{more}'
    return Refused("other-project", f"{id} belongs to project {owner}.", hint)


def _of_kind(stored: Stored, kind: Kind | None) -> Stored:
    if kind and stored.kind is not kind:
        message = f"{stored.record.id} is of kind {stored.kind.noun}, and this command takes kind {kind.noun}."
        raise BadInput("wrong-kind", message, f"See `gitbrain {stored.kind.command} --help`.")
    return stored


def _clean_id(text: str) -> str:
    cleaned = text.strip().lower()
    if not cleaned or len(cleaned) > 64 or not (cleaned.isascii() and cleaned.isprintable()):
        hint = "An id looks like k3f9a2qd; its first letters will do."
        raise BadInput("bad-id", f"{text[:70]!r} is not an id.", hint)
    return cleaned
