"""Bring many memories in with one commit, leaving out those that are already here."""

import json
import os
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from gitbrain import dates
from gitbrain.errors import Refused, Unreadable
from gitbrain.memory import lessons
from gitbrain.memory.jsonl import Incoming, nothing_imported
from gitbrain.memory.provenance import file_of
from gitbrain.projects.view import BUNDLE, View
from gitbrain.projects.writer import Writer
from gitbrain.store import consulting, kinds, secrets
from gitbrain.store.brain import GLOBAL, Area
from gitbrain.store.fields import FIELD_TYPES
from gitbrain.store.record import Record, derived_id, digest, shorten, too_large

GONE = "its source no longer says this"
_PREVIEWED = 50


class Batch(NamedTuple):
    incoming: list[Incoming]
    """Emptied as it is imported, so that a large import is not held twice."""
    files: set[str]
    """The `imported` prefixes of the files that were read whole."""
    folders: set[str]
    """The names of the folders that were read whole."""
    root: str
    """Where the names of files start from."""


class _Earlier(NamedTuple):
    """What one part of a source gave last time."""

    id: str
    hash: str
    status: str


def import_memories(view: View, batch: Batch, *, to_global: bool = False, dry_run: bool = False) -> dict[str, Any]:
    areas = view.common if to_global else view.own
    if dry_run or not (batch.incoming or (areas and (batch.files or batch.folders))):
        admission = _Admission(view, next(iter(areas), None), batch)
        titles = [{"title": shorten(item.record.title, 120)} for item in admission.fresh[:_PREVIEWED]]
        return admission.report | {"project": GLOBAL if to_global else view.name, "preview": titles}
    with view.write(to_global=to_global) as writer:
        admission = _Admission(view, writer.area, batch)
        count, report = len(admission.fresh), admission.report | {"project": writer.area.label}
        _require_own_links(view, writer, admission.fresh)
        for item in view.home.track(_drain(admission.fresh), count, "Importing"):
            try:
                writer.add(kinds.MEMORY, admission.relink(item.record))
            except Unreadable as error:
                raise nothing_imported([f"{item.where}: {error}"]) from None
            except Refused as error:
                raise too_large(item.where.capitalize()) if error.code == "too-large" else error from None
        for stored in (stored for id in admission.gone for stored in writer.select("id = ?", [id])):
            writer.revise(stored, partial(writer.retracted, why=GONE))
        for stored in (stored for id in admission.moved for stored in writer.select("id = ?", [id])):
            writer.revise(stored, partial(Record.updated, **admission.moved[stored.record.id]))
        del admission
        writer.commit("import", f"{count} {'memory' if count == 1 else 'memories'}")
    lessons.withdraw_outdated(view)
    return report


class _Admission:
    """Decides which records are new, what ids they get, and what they replace."""

    def __init__(self, view: View, area: Area | None, batch: Batch) -> None:
        self._area = area
        self._key = area.key if area else ""
        self._purged = area.brain.read_index().purged if area else set()
        self._defaults = {"type": kinds.DEFAULT_TYPE, "created": dates.now(), "author": view.home.author}
        self._renamed: dict[str, str] = {}
        self._differing: list[str] = []
        self._redacted: set[str] = set()
        rows = self._ask("SELECT id, fingerprint, created FROM records")
        self._known = {id: (fingerprint, created) for id, fingerprint, created in rows}
        self._texts = {fingerprint for _, fingerprint, _ in rows}
        self._earlier = self._last_of_each_part()
        self._unseen = set(self._earlier)
        self._replaced = 0
        total = len(batch.incoming)
        self._batch = batch
        self._by_hash: dict[str, str] | None = None
        self.moved: dict[str, dict[str, Any]] = {}
        """For a memory whose text has turned up in another place, the fields that say where."""
        # Known parts first: what is left unseen after those may have moved.
        batch.incoming.sort(key=lambda item: item.record.fields.get("imported") not in self._earlier)
        self.fresh = [item._replace(record=record) for item in _drain(batch.incoming) if (record := self._admit(item))]
        self.gone = [
            self._earlier[part].id
            for part in sorted(self._unseen)
            if self._earlier[part].status == "live" and _was_read(part, batch)
        ]
        self.report: dict[str, Any] = {"imported": len(self.fresh), "skipped": total - len(self.fresh)}
        self.report["superseded"] = self._replaced
        self.report |= {"retracted": len(self.gone), "retracted_ids": self.gone}
        self.report |= {"differing": self._differing, "redacted": sorted(self._redacted)}

    def relink(self, record: Record) -> Record:
        if links := record.fields.get("supersedes"):
            return record.updated(supersedes=[self._renamed.get(id, id) for id in links])
        return record

    def _ask(self, sql: str, *parameters: str) -> list[Any]:
        areas = [self._area] if self._area else []
        return consulting.consult(areas, lambda caches: [row for c in caches for row in c.db.execute(sql, parameters)])

    def _last_of_each_part(self) -> dict[str, _Earlier]:
        sql = """SELECT imported, id, status, own_status != 'live' AND instr(CAST(json AS TEXT), ?),
            (SELECT group_concat(old, ' ') FROM supersessions WHERE supersessions.n = records.n)
            FROM records JOIN contents USING(n) WHERE imported IS NOT NULL ORDER BY status = 'live', id"""
        rows = [(*imported.rpartition("@")[::2], *rest) for imported, *rest in self._ask(sql, GONE)]
        replaced = {(part, old) for part, *_, olds in rows for old in (olds or "").split()}
        # One that left with its source has no hash, so that it comes back with it.
        return {
            part: _Earlier(id, "" if is_gone else hash, status)
            for part, hash, id, status, is_gone, _ in rows
            if (part, id) not in replaced
        }

    def _admit(self, item: Incoming) -> Record | None:
        record = secrets.redact_record(item.record, self._redacted)
        if "imported" in record.fields and "id" not in record.fields:
            # A teammate who shares this brain has the bundle's entries already, under their own ids.
            tracked = None if item.foreign_id in self._known else self._tracked(record)
            if tracked is None:
                return None
            record = tracked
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
            id = derived_id(self._key, fingerprint, json.dumps(details, sort_keys=True))
            if old_id := item.foreign_id or fields.get("id"):
                self._renamed.setdefault(old_id.lower(), id)
            if not details and id not in self._known and fingerprint in self._texts:
                return None
        if f"{self._key}/{id}" in self._purged:
            return None
        if id in self._known:
            if self._known[id][0] != fingerprint:
                self._differing.append(id)
            return None
        merged = defaults | fields | {"id": id}
        self._known[id] = fingerprint, merged["created"]
        self._texts.add(fingerprint)
        return record._replace(fields={name: merged[name] for name in FIELD_TYPES if name in merged} | merged)

    def _tracked(self, record: Record) -> Record | None:
        """None if its source says what it said last time, whatever has been done to that memory since."""
        part = record.fields["imported"]
        said = {name: value for name, value in record.fields.items() if name not in ("created", "source", "imported")}
        hash = digest(json.dumps([said, record.body], sort_keys=True))[:10]
        self._unseen.discard(part)
        earlier = self._earlier.get(part)
        if earlier and earlier.hash == hash:
            return None
        if earlier is None and self._is_elsewhere(record, hash):
            return None
        self._replaced += bool(earlier and earlier.status == "live")
        id = derived_id(self._key, part, hash, earlier.id if earlier else "")
        self._earlier[part] = _Earlier(id, hash, "live")
        marks = {"id": id, "imported": f"{part}@{hash}"} | ({"supersedes": [earlier.id]} if earlier else {})
        return record._replace(fields=self._defaults | record.fields | marks)

    def _is_elsewhere(self, record: Record, hash: str) -> bool:
        """True if another place gave this text. If that place is gone, its memory now belongs to this one."""
        if self._by_hash is None:
            self._by_hash = {earlier.hash: part for part, earlier in self._earlier.items()}
        part = record.fields["imported"]
        other = self._by_hash.setdefault(hash, part)
        # A teammate's word must not be taken for the user's own, nor the other way round.
        if other == part or other.startswith(BUNDLE) != part.startswith(BUNDLE):
            return False
        if other in self._unseen and (file_of(other) in self._batch.files or _is_missing(other, self._batch)):
            self._unseen.remove(other)
            self.moved[self._earlier[other].id] = {
                "imported": f"{part}@{hash}",
                "source": record.fields.get("source", ""),
            }
        return True


def _name_of(part: str) -> str:
    return file_of(part)[:-1].partition(":")[2].replace("%23", "#")


def _is_missing(part: str, batch: Batch) -> bool:
    name = _name_of(part)
    return name not in ("", "stdin") and not os.path.lexists(os.path.join(batch.root, os.path.expanduser(name)))


def _was_read(part: str, batch: Batch) -> bool:
    """True if its file was read, or is missing from a folder that was."""
    name = _name_of(part)
    in_folder = any(name.startswith(folder) if folder else name[:1] not in "~/" for folder in batch.folders)
    return file_of(part) in batch.files or (in_folder and _is_missing(part, batch))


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
