"""Bring many memories in with one commit, leaving out those that are already here."""

import json
import os
import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any, NamedTuple

from gitbrain.base import dates
from gitbrain.base.errors import Refused, Unreadable
from gitbrain.base.text import digest, shorten
from gitbrain.cache.questions import Cache, Imported
from gitbrain.home.brain import Area
from gitbrain.importers.jsonl import Incoming, nothing_imported
from gitbrain.memory import lessons
from gitbrain.memory.provenance import file_of
from gitbrain.projects.view import BUNDLE, View
from gitbrain.projects.writer import Writer, write
from gitbrain.records.fields import EMPTY, Fields
from gitbrain.records.kind import GLOBAL
from gitbrain.records.kinds.memory import DEFAULT_TYPE, FROM_LINES, MEMORY
from gitbrain.records.record import Record, derived_id, too_large
from gitbrain.records.redact.redactor import Redactor

GONE = "its source no longer says this"
_ENDED = "its decision record says: "
_PREVIEWED = 50
_UNHASHED = frozenset({"created", "source", "imported"})
_BOOKKEEPING = (
    r"(?i)original_(id|created)|hash|score|permalink|(date|last)?[ _-]?(created|updated|modified|mod)[ _-]?(at)?"
)
"""Details that tools rewrite by themselves. A change in one is taken without a new version."""


class Ending(NamedTuple):
    """What has become of a decision record."""

    successors: tuple[str, ...]
    """The parts that replace it."""
    reason: str
    """Why it no longer holds, whether or not those are here."""


class Batch(NamedTuple):
    incoming: list[Incoming]
    """Emptied as it is imported, so that a large import is not held twice."""
    files: set[str]
    """The `imported` prefixes of the files that were read whole."""
    folders: set[str]
    """The names of the folders that were read whole."""
    root: str
    """Where the names of files start from."""
    endings: dict[str, Ending]
    """By part, for the decision records that come in and for those beside them."""


_Change = Callable[[Writer, Record], Record]


class _Earlier(NamedTuple):
    """The memory that an earlier import made from one part of a source, such as a file or a section."""

    id: str
    hash: str
    """The hash of its gist (see `Incoming.gist`), then a dot and the hash of its details, if it had any."""
    status: str
    bookkeeping: str = ""
    ending: str = ""
    """`bookkeeping` is the hash of its _BOOKKEEPING fields, and `ending` that of its `Ending`."""

    def mark(self, part: str) -> str:
        """The `imported` field."""
        return f"{part}@{self.hash}~{self.bookkeeping}~{self.ending}".rstrip("~")


def import_memories(view: View, batch: Batch, *, to_global: bool = False, dry_run: bool = False) -> dict[str, Any]:
    areas = view.common if to_global else view.own
    if dry_run or not (batch.incoming or (areas and (batch.files or batch.folders))):
        admission = _Admission(view, next(iter(areas), None), batch)
        titles = [{"title": shorten(item.record.title, 120)} for item in admission.fresh[:_PREVIEWED]]
        return admission.report | {"project": GLOBAL if to_global else view.name, "preview": titles}
    with write(view, to_global=to_global) as writer:
        admission = _Admission(view, writer.area, batch)
        count, report = len(admission.fresh), admission.report | {"project": writer.area.label}
        _require_own_links(view, writer, admission.fresh)
        for item in view.context.track(_drain(admission.fresh), count, "Importing"):
            try:
                writer.add(MEMORY, admission.finished(writer, item.record))
            except Unreadable as error:
                raise nothing_imported([f"{item.where}: {error}"]) from None
            except Refused as error:
                raise too_large(item.where.capitalize()) if error.code == "too-large" else error from None
        for stored in (stored for id in admission.gone for stored in writer.with_id(id)):
            writer.revise(stored, partial(writer.retracted, why=GONE))
        for id, changes in admission.changes.items():
            for stored in writer.with_id(id):
                writer.revise(stored, partial(_changed, writer, changes))
        del admission
        writer.commit("import", f"{count} {'memory' if count == 1 else 'memories'}")
    lessons.withdraw_outdated(view)
    return report


class _Admission:
    """Decides which records are new, what ids they get, and what they replace."""

    def __init__(self, view: View, area: Area | None, batch: Batch) -> None:
        self._key = area.key if area else ""
        self._purged = area.brain.read_index().purged if area else set()
        self._defaults = {"type": DEFAULT_TYPE, "created": dates.now(), "author": view.home.author}
        self._renamed: dict[str, str] = {}
        self._differing: list[str] = []
        self._redactor = view.context.redactor()
        areas = [area] if area else []
        outlines = view.gather(Cache.outlines, areas)
        self._known = {outline.id: (outline.fingerprint, outline.created) for outline in outlines}
        self._texts = {outline.fingerprint for outline in outlines}
        self._listers: dict[str, list[tuple[str, str]]] = {}
        """For an id, the part and id of each imported memory that supersedes it."""
        self._earlier = self._last_of_each_part(view.gather(lambda cache: cache.imported(GONE), areas))
        self._unseen = set(self._earlier)
        self._replaced = 0
        total = len(batch.incoming)
        self._batch = batch
        self._by_hash: dict[str, str] | None = None
        self.changes: dict[str, list[_Change]] = {}
        """What to do to memories that stay, by id."""
        arriving = {item.record.fields.get("imported") for item in batch.incoming} if batch.endings else set()
        # Take known parts first. A new part can then be matched to a known one that did not turn up, as a move.
        batch.incoming.sort(key=lambda item: item.record.fields.get("imported") not in self._earlier)
        self.fresh = [item._replace(record=record) for item in _drain(batch.incoming) if (record := self._admit(item))]
        self.gone = [
            self._earlier[part].id
            for part in sorted(self._unseen)
            if self._earlier[part].status == "live" and _was_read(part, batch)
        ]
        self._ended: list[str] = []
        for part in batch.endings:
            self._follow_ending(part, arriving)
        self._changes_to_fresh = {
            id: self.changes.pop(id) for item in self.fresh if (id := item.record.id) in self.changes
        }
        retracted = self.gone + [id for id in self._ended if id in self.changes]
        self.report: dict[str, Any] = {"imported": len(self.fresh), "skipped": total - len(self.fresh)}
        self.report["superseded"] = self._replaced
        self.report["updated"] = len(self.changes)
        self.report |= {"retracted": len(retracted), "retracted_ids": retracted}
        self.report |= {"differing": self._differing, "redacted": sorted(self._redactor.found)}

    def finished(self, writer: Writer, record: Record) -> Record:
        """A fresh record, with its links and its ending."""
        if links := record.fields.get("supersedes"):
            record = record.updated(supersedes=[self._renamed.get(id, id) for id in links])
        return _changed(writer, self._changes_to_fresh.get(record.id, []), record)

    def _last_of_each_part(self, imported: list[Imported]) -> dict[str, _Earlier]:
        rows = [(*mark.rpartition("@")[::2], id, status, is_gone, olds) for mark, id, status, is_gone, olds in imported]
        replaced = {(part, old) for part, *_, olds in rows for old in olds}
        for part, _, id, *_, olds in rows:
            for old in olds:
                self._listers.setdefault(old, []).append((part, id))
        last = {}
        for part, hashes, id, status, is_gone, _ in rows:
            # One retracted because its source dropped it gets no hash, so it is imported anew if the text returns.
            hash, *others = ("" if is_gone else hashes).split("~")
            if (part, id) not in replaced:
                last[part] = _Earlier(id, hash, status, *others[:2])
        return last

    def _admit(self, item: Incoming) -> Record | None:
        record = self._redactor.record(item.record)
        if "imported" in record.fields and "id" not in record.fields:
            # A teammate who shares this brain has the bundle's entries already, under their own ids.
            tracked = (
                None
                if item.foreign_id in self._known
                else self._tracked(record, _clean_gist(item, record, self._redactor))
            )
            if tracked is None:
                return None
            record = tracked
        fields, fingerprint = record.fields, record.fingerprint
        id = fields.get("id")
        if id in self._known and self._known[id][0] != fingerprint and self._known[id][1] != fields.get("created"):
            id = None  # Another record has that id.
        defaults = {} if id and "created" in fields else self._defaults | {"imported": FROM_LINES}
        if id is None:
            # The same line gets the same id next time, even if the record has been edited or retracted since.
            details = {name: value for name, value in fields.items() if name not in ("title", "scope")}
            if details.get("type") == DEFAULT_TYPE:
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
        return record._replace(fields={name: merged[name] for name in MEMORY.fields if name in merged} | merged)

    def _tracked(self, record: Record, gist: Record | None) -> Record | None:
        """The new version to store, or None if there is none: the source is compared with its last import,
        not with the memory, which may have been edited since.
        """
        part = record.fields["imported"]
        hash = gist_hash = _hash((gist or record).fields, (gist or record).body)
        bookkeeping: Fields = {}
        if gist:
            bookkeeping = {name: value for name, value in record.fields.items() if _is_bookkeeping(name)}
            details = {name: value for name, value in record.fields.items() if name not in bookkeeping}
            hash += "." + _hash(details, "" if record.body == gist.body else record.body)
        bookkeeping_hash = _hash(bookkeeping, "")[:6] if bookkeeping else ""
        self._unseen.discard(part)
        if part not in self._earlier and self._is_elsewhere(record, hash, gist_hash):
            return None
        earlier = self._earlier.get(part)
        if earlier and earlier.hash == hash:
            if earlier.bookkeeping != bookkeeping_hash:
                self._change(earlier.id, partial(_with_fields, bookkeeping))
                self._mark(part, earlier._replace(bookkeeping=bookkeeping_hash))
            return None
        if earlier and gist and earlier.hash == gist_hash:
            # Only details are new. Add them to the existing memory, so that edits and retractions stand.
            self._change(earlier.id, partial(_completed, gist, record))
            self._mark(part, earlier._replace(hash=hash, bookkeeping=bookkeeping_hash))
            return None
        self._replaced += bool(earlier and earlier.status == "live")
        id = derived_id(self._key, part, gist_hash, earlier.id if earlier else "")
        self._earlier[part] = now = _Earlier(id, hash, "live", bookkeeping_hash)
        marks = {"id": id, "imported": now.mark(part)} | ({"supersedes": [earlier.id]} if earlier else {})
        return record._replace(fields=self._defaults | record.fields | marks)

    def _is_elsewhere(self, record: Record, hash: str, gist_hash: str) -> bool:
        """True if another part has this text. If that part is gone, move its memory to this one, and return False."""
        if self._by_hash is None:
            self._by_hash = {earlier.hash: part for part, earlier in self._earlier.items()}
        part = record.fields["imported"]
        for other in (self._by_hash.get(hash), self._by_hash.get(gist_hash)):
            if other and _is_same_voice(other, part) and self._has_left(other):
                self._unseen.remove(other)
                moved = self._earlier.pop(other)
                self._change(moved.id, partial(_with_fields, {"source": record.fields.get("source", "")}))
                self._mark(part, moved)
                self._by_hash[hash] = part
                return False
        other = self._by_hash.setdefault(hash, part)
        return other != part and _is_same_voice(other, part)

    def _follow_ending(self, part: str, arriving: set[Any]) -> None:
        """Apply a decision record's ending, but only if it has changed, so that what the user restored stays live."""
        if (memory := self._present(part)) is None:
            return
        ending = self._batch.endings[part]
        listers = [(other, id) for other, id in self._listers.get(memory.id, ()) if other != part and memory.ending]
        if arriving.isdisjoint([part, *ending.successors, *(other for other, _ in listers)]):
            return
        successors = {newer.id for other in ending.successors if (newer := self._present(other))}
        # Keep the links from successors whose files were not read this time.
        unread = {other for other, _ in listers if other not in self._batch.endings}
        successors |= {newer.id for other in unread if not self._has_left(other) and (newer := self._present(other))}
        reason = "" if successors else self._redactor.text(ending.reason)
        hash = digest(" ".join([*sorted(successors), reason]))[:6] if successors or reason else ""
        if hash == memory.ending:
            return
        for id in {id for _, id in listers} - successors:
            self._change(id, partial(_unlinked, memory.id))
        for id in sorted(successors):
            self._change(id, partial(_linked, memory.id))
        self._change(memory.id, partial(_with_ending, reason))
        self._mark(part, memory._replace(ending=hash))
        if reason and memory.status == "live":
            self._ended.append(memory.id)

    def _present(self, part: str) -> _Earlier | None:
        """The part's memory, unless that was purged, or retracted because its source dropped it."""
        memory = self._earlier.get(part)
        return memory if memory and memory.hash and memory.id in self._known else None

    def _has_left(self, part: str) -> bool:
        return part in self._unseen and (file_of(part) in self._batch.files or _is_missing(part, self._batch))

    def _change(self, id: str, change: _Change) -> None:
        self.changes.setdefault(id, []).append(change)

    def _mark(self, part: str, now: _Earlier) -> None:
        self._earlier[part] = now
        self._change(now.id, partial(_with_fields, {"imported": now.mark(part)}))


@lru_cache(maxsize=1000)
def _is_bookkeeping(name: str) -> bool:
    return name not in _UNHASHED and re.fullmatch(_BOOKKEEPING, name) is not None


def _hash(fields: Fields, body: str) -> str:
    said = {name: value for name, value in fields.items() if name not in _UNHASHED}
    return digest(json.dumps([said, body], sort_keys=True))[:10]


def _clean_gist(item: Incoming, clean: Record, redactor: Redactor) -> Record | None:
    """The gist, redacted. Values that it shares with the record are taken from `clean`, which is redacted already."""
    if item.gist is None:
        return None
    fields = {
        name: clean.fields[name] if item.record.fields.get(name) == value else redactor.value(value, name)
        for name, value in item.gist.fields.items()
    }
    return Record(fields, clean.body if item.gist.body == item.record.body else redactor.text(item.gist.body))


def _is_same_voice(part: str, other: str) -> bool:
    """True if both parts are from bundles, or neither is. A teammate's memory must not pass for the user's own."""
    return part.startswith(BUNDLE) == other.startswith(BUNDLE)


def _changed(writer: Writer, changes: list[_Change], record: Record) -> Record:
    for change in changes:
        record = change(writer, record)
    return record


def _with_fields(fields: Fields, writer: Writer, record: Record) -> Record:
    return record.updated(**fields)


def _linked(older: str, writer: Writer, record: Record) -> Record:
    return record.updated(supersedes=[*record.fields.get("supersedes", ()), older])


def _unlinked(older: str, writer: Writer, record: Record) -> Record:
    return record.updated(supersedes=[id for id in record.fields.get("supersedes", ()) if id != older])


def _with_ending(reason: str, writer: Writer, record: Record) -> Record:
    """Takes back an import's earlier retraction, but never the user's."""
    for event in record.events("retracted"):
        if event.get("why", "").startswith(_ENDED) and "id" in event:
            record = record.with_event(writer.event("restored", undoes=event["id"]))
    return writer.retracted(record, why=_ENDED + reason) if reason else record


def _completed(gist: Record, whole: Record, writer: Writer, stored: Record) -> Record:
    """The stored memory with what the whole adds to the gist, except where the user has changed it."""
    fields = dict(stored.fields)
    for name in gist.fields | whole.fields:
        before, after = gist.fields.get(name), whole.fields.get(name)
        if before == after:
            continue
        if name in ("tags", "refs"):
            added = [value for value in after or () if value not in (before or ())]
            fields[name] = list(dict.fromkeys([*fields.get(name, ()), *added]))
        elif name == "created" or fields.get(name) in (before, DEFAULT_TYPE if name == "type" else before):
            fields[name] = after
    body = whole.body if stored.body == gist.body else stored.body
    return Record({name: value for name, value in fields.items() if value not in EMPTY}, body)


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
            for stored in writer.with_id(id):
                view.require_owner(stored)


def _drain(items: list[Incoming]) -> Iterator[Incoming]:
    items.reverse()
    while items:
        yield items.pop()
