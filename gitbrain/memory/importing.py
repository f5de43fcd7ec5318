"""Bring many memories in with one commit, leaving out those that are already here."""

import json
from collections.abc import Iterator
from typing import Any

from gitbrain import dates
from gitbrain.errors import Refused, Unreadable
from gitbrain.memory import lessons
from gitbrain.memory.jsonl import Incoming, nothing_imported
from gitbrain.projects.view import View
from gitbrain.projects.writer import Writer
from gitbrain.store import kinds
from gitbrain.store.brain import GLOBAL
from gitbrain.store.fields import FIELD_TYPES
from gitbrain.store.record import Record, derived_id, too_large


def import_memories(view: View, incoming: list[Incoming], *, to_global: bool = False) -> dict[str, Any]:
    """Empties `incoming` as it goes, so that a large import is not held twice."""
    total = len(incoming)
    report: dict[str, Any] = {
        "project": GLOBAL if to_global else view.name,
        "imported": 0,
        "skipped": 0,
        "differing": [],
        "redacted": [],
    }
    if not incoming:
        return report
    with view.write(to_global=to_global) as writer:
        admission = _Admission(writer, view.home.author)
        fresh = [item._replace(record=record) for item in _drain(incoming) if (record := admission.admit(item))]
        count = len(fresh)
        _require_own_links(view, writer, fresh)
        for item in view.home.track(_drain(fresh), count, "Importing"):
            try:
                writer.add(kinds.MEMORY, admission.relink(item.record))
            except Unreadable as error:
                raise nothing_imported([f"{item.where}: {error}"]) from None
            except Refused as error:
                raise too_large(item.where.capitalize()) if error.code == "too-large" else error from None
        report |= {"project": writer.area.label, "imported": count, "skipped": total - count}
        report |= {"differing": admission.differing, "redacted": writer.redacted}
        del admission
        writer.commit("import", f"{count} {'memory' if count == 1 else 'memories'}")
    lessons.withdraw_outdated(view)
    return report


class _Admission:
    """Decides which records are new, and what ids they get."""

    def __init__(self, writer: Writer, author: str) -> None:
        self.differing: list[str] = []
        """Ids that are here already with other text, and stay as they are here."""
        self._writer = writer
        self._defaults = {"type": kinds.DEFAULT_TYPE, "created": dates.now(), "author": author}
        self._renamed: dict[str, str] = {}
        rows = writer.ask(
            lambda c: c.db.execute("SELECT id, fingerprint, created FROM records").fetchall(), refresh=True
        )
        self._known = {id: (fingerprint, created) for id, fingerprint, created in rows}
        self._texts = {fingerprint for _, fingerprint, _ in rows}

    def admit(self, item: Incoming) -> Record | None:
        record = self._writer.redact(item.record)
        fields, fingerprint = record.fields, record.fingerprint
        id = fields.get("id")
        if id in self._known and self._known[id][0] != fingerprint and self._known[id][1] != fields.get("created"):
            id = None  # Another record has that id.
        defaults = {} if id and "created" in fields else self._defaults
        if id is None:
            # The same line gets the same id next time, even if the record has been edited or retracted since.
            details = {name: value for name, value in fields.items() if name not in ("title", "scope")}
            if details.get("type") == kinds.DEFAULT_TYPE:
                del details["type"]
            id = derived_id(self._writer.area.key, fingerprint, json.dumps(details, sort_keys=True))
            if old_id := item.foreign_id or fields.get("id"):
                self._renamed.setdefault(old_id.lower(), id)
            if not details and id not in self._known and fingerprint in self._texts:
                return None
        if self._writer.is_purged(id):
            return None
        if id in self._known:
            if self._known[id][0] != fingerprint:
                self.differing.append(id)
            return None
        merged = defaults | fields | {"id": id}
        self._known[id] = fingerprint, merged["created"]
        self._texts.add(fingerprint)
        return record._replace(fields={name: merged[name] for name in FIELD_TYPES if name in merged} | merged)

    def relink(self, record: Record) -> Record:
        if links := record.fields.get("supersedes"):
            return record.updated(supersedes=[self._renamed.get(id, id) for id in links])
        return record


def _require_own_links(view: View, writer: Writer, fresh: list[Incoming]) -> None:
    """An import is no way to supersede a lesson that another project published."""
    for item in () if writer.area.is_project else fresh:
        for id in item.record.fields.get("supersedes", ()):
            for stored in writer.select("id = ?", [id]):
                view.require_owner(stored)


def _drain(items: list[Incoming]) -> Iterator[Incoming]:
    items.reverse()
    while items:
        yield items.pop()
