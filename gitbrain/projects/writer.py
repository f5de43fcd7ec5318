"""A transaction that is confined to one area, and that checks the claim under the lock."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from gitbrain import dates
from gitbrain.errors import GitbrainError
from gitbrain.projects import claims
from gitbrain.projects.entry import Entry
from gitbrain.store import cache
from gitbrain.store.brain import Area
from gitbrain.store.cache import Cache, Stored
from gitbrain.store.record import Event, Record, new_id, new_record
from gitbrain.store.transaction import Transaction, transaction

if TYPE_CHECKING:
    from gitbrain.projects.view import View

T = TypeVar("T")


class Writer:
    def __init__(self, view: View, area: Area, opened: Transaction) -> None:
        self.area = area
        self._view = view
        self._transaction = opened

    def ask(self, question: Callable[[Cache], T], *, refresh: bool = False) -> T:
        """Ask the area's cache. By default the files are not scanned, so that a write stays quick."""
        return cache.consult([self.area], lambda caches: question(caches[0]), refresh=refresh)

    def select(self, where: str, parameters: Sequence[Any], *, refresh: bool = False) -> list[Stored]:
        return self.ask(lambda opened: list(opened.select(where, parameters, "created, id")), refresh=refresh)

    def signed(self, record: Record) -> Record:
        """A new record, redacted, with an id, a date and an author where it has none."""
        home = self._view.home
        id = new_id()
        while "id" not in record.fields and self.select("id = ?", [id]):
            id = new_id()
        signature = {"id": id, "created": dates.now(), "author": home.author, **home.caller}
        return self.redact(new_record(signature | record.fields, record.body))

    def event(self, kind: str, **details: Any) -> Event:
        home = self._view.home
        event = {"id": new_id(), "kind": kind, "at": dates.now(), "by": home.author, **home.caller, **details}
        return {name: str(value) for name, value in event.items() if value}

    def redact(self, record: Record) -> Record:
        return self._transaction.redact(record)

    def add(self, kind: str, record: Record) -> str:
        return self._transaction.add(self.area, kind, record)

    def revise(self, stored: Stored, change: Callable[[Record], Record]) -> Record:
        def checked(record: Record) -> Record:
            if record.id != stored.record.id:
                raise changed_meanwhile(stored)
            return change(record)

        return self._transaction.revise(self.area, stored.path, checked)

    def replace(self, stored: Stored, original: bytes, content: bytes) -> None:
        """Put a whole new text in a record's file, if the file is still as it was."""
        path = f"{self.area.folder}/{stored.path}"
        if self._transaction.read(path) != original:
            raise changed_meanwhile(stored)
        self._transaction.write(path, content)

    def commit(self, verb: str, detail: str) -> bool:
        self._transaction.adopt_noticed(self.area)
        return self._transaction.commit(verb, self.area.label, detail)

    def finish(self, verb: str, record: Record) -> Entry:
        """Commit a change to one record, and return the record as a read would."""
        changed = self.commit(verb, f"{record.id} {record.title}")
        found = self.select("id = ?", [record.id]) or self.select("id = ?", [record.id], refresh=True)
        return self._view.entry(found[0]).having(action=verb if changed else "none", redacted=self.redacted)

    @property
    def redacted(self) -> list[str]:
        return sorted(self._transaction.redacted)


def changed_meanwhile(stored: Stored) -> GitbrainError:
    message = f"Record {stored.record.id} was changed by someone else meanwhile."
    return GitbrainError("changed-meanwhile", message, "Look at it again, then repeat your change.")


@contextmanager
def open_writer(view: View, to_global: bool) -> Iterator[Writer]:
    home = view.home
    if to_global:
        view.resolution  # noqa: B018 - a directory that is refused writes nothing
        claims.ensure_shared_brain(home)
        with transaction(home.shared) as opened:
            home.shared.read_index()
            yield Writer(view, home.shared.global_area(), opened)
        return
    while True:
        if not claims.is_settled(view.resolution):
            view.resolution = claims.ensure_project(home, view.directory)
        member = view.member
        assert member
        with transaction(member.brain) as opened:
            # The project may have been claimed away while this command waited for the lock.
            if member.brain.read_index().project(member.project.id) == member.project:
                yield Writer(view, member.area, opened)
                return
        del view.resolution
