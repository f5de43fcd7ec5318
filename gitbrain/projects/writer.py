"""A transaction that is confined to one area, and that checks the claim under the lock."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from gitbrain.base import dates
from gitbrain.base.errors import GitbrainError, Refused, counted
from gitbrain.cache import pool
from gitbrain.cache.filters import Filter
from gitbrain.cache.questions import Cache
from gitbrain.cache.rows import Stored
from gitbrain.home.brain import Area, Brain
from gitbrain.home.index import Project
from gitbrain.projects import agents, claims
from gitbrain.projects.registry import Member
from gitbrain.projects.view import View
from gitbrain.records import layout
from gitbrain.records.fields import Event
from gitbrain.records.kind import Kind
from gitbrain.records.kinds.memory import MEMORY
from gitbrain.records.record import Record, new_id, new_record
from gitbrain.records.results import Written

if TYPE_CHECKING:
    from gitbrain.store.transaction import Transaction

T = TypeVar("T")


class Writer:
    def __init__(self, view: View, area: Area, opened: Transaction) -> None:
        self.area = area
        self.clock = view.clock
        self._view = view
        self._transaction = opened

    def ask(self, question: Callable[[Cache], T], *, refresh: bool = False) -> T:
        """Ask the area's cache. By default the files are not scanned, so that a write stays quick."""
        return pool.consult([self.area], lambda caches: question(caches[0]), refresh=refresh)

    def with_id(self, id: str) -> list[Stored]:
        return self.ask(lambda cache: cache.with_id(id))

    def find(self, wanted: Filter, *, refresh: bool = False) -> list[Stored]:
        return self.ask(lambda cache: list(cache.find(wanted)), refresh=refresh)

    def signed(self, record: Record) -> Record:
        """A new record, redacted, with an id, a date and an author where it has none."""
        home = self._view.home
        id = new_id()
        while "id" not in record.fields and self.with_id(id):
            id = new_id()
        signature = {"id": id, "created": dates.now(), "author": home.author, **self._view.context.caller.signature}
        return self.redact(new_record(signature | record.fields, record.body))

    def speak_as_project(self) -> dict[str, str]:
        """The fields that say which project wrote a record in the shared brain."""
        member = self._view.member
        if member is None:
            return {}
        self.introduce(member.project)
        return {"origin": member.project.id, "origin_name": member.project.name}

    def introduce(self, project: Project) -> None:
        """Give a project a card in the shared index, so that every machine can put a name to its id."""
        index = self._transaction.index()
        if index.project(project.id) is None:
            self._transaction.write_index(index.with_project(claims.card_for(project, None)))

    def event(self, kind: str, **details: Any) -> Event:
        home = self._view.home
        event = {
            "id": new_id(),
            "kind": kind,
            "at": dates.now(),
            "by": home.author,
            **self._view.context.caller.signature,
            **details,
        }
        return {name: str(value) for name, value in event.items() if value}

    def redact(self, record: Record) -> Record:
        return self._transaction.redact(record)

    def pin(self, ids: Iterable[str]) -> None:
        """Write these records' ids into any hand-written files that lack them, so that a link survives a rename."""
        for id in ids:
            for stored in self.with_id(id):
                if layout.is_named_by_hand(stored.path, stored.record):
                    self._transaction.pin(self.area, stored.path)

    def add(self, kind: Kind, record: Record) -> str:
        self.pin(record.fields.get("supersedes", ()))
        return self._transaction.add(self.area, kind, record)

    def store(self, kind: Kind, draft: Record) -> Written:
        """Sign, add and commit a new record."""
        record = self.signed(draft)
        self.add(kind, record)
        return self.finish("add", record)

    def revise(self, stored: Stored, change: Callable[[Record], Record]) -> Record:
        def checked(record: Record) -> Record:
            if record.id != stored.record.id:
                raise changed_meanwhile(stored)
            changed = change(record)
            self.pin(set(changed.fields.get("supersedes", ())) - set(record.fields.get("supersedes", ())))
            return changed

        return self._transaction.revise(self.area, stored.path, checked)

    def replace(self, stored: Stored, original: bytes, content: bytes) -> None:
        """Put a whole new text in a record's file, if the file is still as it was."""
        path = f"{self.area.folder}/{stored.path}"
        if self._transaction.read(path) != original:
            raise changed_meanwhile(stored)
        self._transaction.write(path, content)

    def remove(self, stored: Stored) -> None:
        self._transaction.remove(f"{self.area.folder}/{stored.path}")

    def put_back(self, path: str, content: bytes, record: Record, *, replacing: bool) -> None:
        """Bring a removed or broken file back, saying `record`."""
        if not replacing and os.path.lexists(self.area.file(path)):
            path = f"{path[:-3]}-{record.id}.md"
        self._transaction.rewrite(self.area, path, content, record)

    def is_purged(self, id: str) -> bool:
        return f"{self.area.key}/{id}" in self._tombstones

    @cached_property
    def _tombstones(self) -> set[str]:
        return self._transaction.index().purged

    def commit(self, verb: str, detail: str) -> bool:
        self._transaction.adopt_noticed(self.area)
        return self._transaction.commit(verb, self.area.label, detail)

    def retracted(self, record: Record, why: str) -> Record:
        return record if record.retracted else record.with_event(self.event("retracted", why=why))

    def restored(self, record: Record, successors: Iterable[str] = ()) -> Record:
        """The record with events that cancel its retractions, and its supersession by those records."""
        for cause in [*(event["id"] for event in record.events("retracted") if "id" in event), *sorted(successors)]:
            record = record.with_event(self.event("restored", undoes=cause))
        if not record.retracted:
            return record
        # Retracted by hand, with no id for an event to name.
        by_hand = record.events("retracted")
        return record.updated(status=None, events=[e for e in record.fields.get("events", ()) if e not in by_hand])

    def finish(self, verb: str, record: Record) -> Written:
        return self.finish_all(verb, [record])[0]

    def finish_all(self, verb: str, records: list[Record]) -> list[Written]:
        """Commit, and return the records as a read would."""
        detail = f"{records[0].id} {records[0].title}" if len(records) == 1 else counted(len(records), "record")
        action = verb if self.commit(verb, detail) else "none"
        return [Written(self._view.entry(self._just_written(record.id)), action, self.redacted) for record in records]

    def _just_written(self, id: str) -> Stored:
        return (self.with_id(id) or self.ask(lambda cache: cache.with_id(id), refresh=True))[0]

    @property
    def redacted(self) -> list[str]:
        return sorted(self._transaction.redactor.found)


def changed_meanwhile(stored: Stored) -> GitbrainError:
    message = f"Record {stored.record.id} was changed by someone else meanwhile."
    return GitbrainError("changed-meanwhile", message, "Look at it again, then repeat your change.")


def write(view: View, *, to_global: bool = False) -> AbstractContextManager[Writer]:
    return in_shared(view, view.shared.global_area()) if to_global else in_project(view)


def by_area(found: Iterable[Stored]) -> list[list[Stored]]:
    """For one commit in each area. The shared ones come first, since those are the ones that may refuse."""
    groups: dict[Area, dict[str, Stored]] = {}
    for stored in sorted(found, key=lambda stored: stored.area.is_project):
        groups.setdefault(stored.area, {})[stored.path] = stored
    return [list(group.values()) for group in groups.values()]


def write_beside(view: View, stored: Stored) -> AbstractContextManager[Writer]:
    """Write to the area that holds a record, if the record is this project's to change."""
    if stored.kind is MEMORY:
        view.require_owner(stored)
    return in_project(view) if stored.area.is_project else in_shared(view, stored.area)


@contextmanager
def in_project(view: View) -> Iterator[Writer]:
    home = view.home
    _require_no_stray(view)
    while True:
        member = settled_member(view)
        with member.brain.lock():
            # The project may have been moved or claimed away while this command waited for the lock.
            is_moving = os.path.exists(home.move_path)
            if not is_moving and member.brain.exists:
                with _transaction(member.brain) as opened:
                    if member.brain.read_index().project(member.project.id) == member.project:
                        yield Writer(view, member.area, opened)
                        return
        if is_moving:
            view.context.finish_move(view.context)
        view.look_again()


@contextmanager
def in_shared(view: View, area: Area, *, discloses: bool = True) -> Iterator[Writer]:
    """Write where other projects read. `discloses` is False for a change that carries no text."""
    if discloses and view.member and view.member.project.private and not view.confirmed:
        raise Refused(
            "private-project",
            "This project is private, and other projects would read this.",
            "Add --yes if you mean it. It cannot be called back.",
        )
    if discloses and not view.confirmed:
        _require_no_stray(view)
    claims.ensure_shared_brain(view.context)
    with _transaction(view.shared) as opened:
        view.shared.read_index()
        yield Writer(view, area, opened)


def _require_no_stray(view: View) -> None:
    """An agent's shell keeps its directory, so a command meant for its own project may run in another."""
    began = agents.whereabouts(view.home, view.context.caller.session)
    if began and began.private_project not in (None, *view.ids):
        raise Refused(
            "private-session",
            "This agent session began in a private project, and this directory is not that project.",
            f'Store it there, with `gitbrain -C "{began.start}" ...`, or use the gitbrain tools.',
        )


def settled_member(view: View) -> Member:
    """The directory's project, created or claimed if this is its first write."""
    if not view.confirmed:
        _require_no_stray(view)
    if view.has_files and not claims.is_settled(view.resolution):
        view.resolution = claims.ensure_project(view.context, view.directory)
    return view.require_member()


def _transaction(brain: Brain) -> AbstractContextManager[Transaction]:
    """Open a transaction. Imported only here, since dulwich and YAML take longer to load than a whole read takes."""
    from gitbrain.store.transaction import transaction

    return transaction(brain)
