"""What must change in records for them to join another project's with their ids and links intact."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gitbrain.base.errors import Unreadable
from gitbrain.cache import scan
from gitbrain.git.objects import Git, GitDamaged
from gitbrain.home.brain import Area
from gitbrain.merge import records as merging
from gitbrain.records import layout, recordfile
from gitbrain.records.conflicts import with_conflicts
from gitbrain.records.fields import read_id
from gitbrain.records.kind import Kind
from gitbrain.records.kinds.memory import MEMORY
from gitbrain.records.record import Record, derived_id
from gitbrain.store import unwalled
from gitbrain.store.transaction import Transaction


class Plan(NamedTuple):
    source: Area
    target: Area
    records: dict[str, Record]
    """The source's records. This, `twins` and `ancestors` are keyed by the path in the source."""
    twins: dict[str, str]
    """The records that the target has already, with their paths there."""
    renamed: dict[str, str]
    """The ids that the target uses for something else, with the ids that replace them."""
    ancestors: dict[str, Record]
    """The last version that both sides had, where there was one."""
    removed: list[str]
    """The target's paths of records that the source has deleted, and that the target has not changed since."""

    def arriving_id(self, id: str) -> str:
        return self.renamed.get(id, id)

    def is_deleted_in_target(self, path: str) -> bool:
        return path not in self.twins and path in self.ancestors and _is_same(self.ancestors[path], self.records[path])

    def contents(self, opened: Transaction) -> dict[str, bytes]:
        """What each record's file should hold in the target. Empty for one that needs no file of its own there."""
        contents = dict.fromkeys(self.records, b"")
        for path, record in self.records.items():
            kind = self.source.kind_of(path) or MEMORY
            if path in self.twins:
                base = self._relinked(self.ancestors[path], kind) if path in self.ancestors else merging.NOTHING
                opened.revise(self.target, self.twins[path], partial(_joined, kind, base, self._relinked(record, kind)))
            elif not self.is_deleted_in_target(path):
                # This also writes down an id that came from the path, which would change on arrival.
                original = Path(self.source.file(path)).read_bytes()
                contents[path] = recordfile.revise(original, self._relinked(record, kind), kind)
        for path in self.removed:
            opened.remove(f"{self.target.folder}/{path}")
        return contents

    def stage(self, opened: Transaction) -> None:
        for path, content in self.contents(opened).items():
            if content:
                arrived = f"{self.target.folder}/{path_in_target(self.source, path)}"
                opened.carry(arrived, self.source.file(path), content)

    def _relinked(self, record: Record, kind: Kind) -> Record:
        if not self.renamed:
            return record
        events = [
            event | ({"undoes": self.arriving_id(event["undoes"])} if "undoes" in event else {})
            for event in record.fields.get("events", ())
        ]
        links = [self.arriving_id(id) for id in record.fields.get("supersedes", ())]
        parent = record.fields.get(kind.parent) if kind.fields.get(kind.parent) is read_id else None
        record = record._replace(fields=record.fields | {kind.parent: self.arriving_id(parent)}) if parent else record
        if "after" in kind.known_in(record):
            record = record.updated(after=[self.arriving_id(id) for id in record.fields["after"]])
        return record.updated(id=self.arriving_id(record.id), supersedes=links, events=events)


def plan(source: Area, target: Area, paths: list[str], in_common: Mapping[str, str] | None = None) -> Plan:
    """Work out how the source's records at `paths` join the target's.

    `in_common` gives, by path, the last blob in the source's history that the target had too.
    """
    files = (scan.inspect(source, path) for path in paths)
    records = {file.path: file.record for file in files if file and file.record}
    ancestors = _read_ancestors(source, in_common) if in_common else {}
    # A file that was renamed since is known by its id.
    by_id = {ancestor.id: ancestor for ancestor in ancestors.values()}
    outlines, files_by_id = unwalled.ask(target, lambda cache: (cache.outlines(), cache.paths_by_id()))
    present = {outline.id: (outline.fingerprint, files_by_id[outline.id]) for outline in outlines}
    renamed = {id: derived_id(source.key, id) for id in by_id if derived_id(source.key, id) in present}
    twins = {}
    for path, record in records.items():
        id, has_past = record.id, record.id in by_id
        # The same id with other text is a clash, unless the two share a project or a past: then it is an edit.
        if id in present and present[id][0] != record.fingerprint and source.key != target.key and not has_past:
            renamed[id] = derived_id(source.key, id)
        id = renamed.get(id, id)
        if id in present and (has_past or present[id][1] != path_in_target(source, path)):
            twins[path] = present[id][1]
    here = {record.id for record in records.values()}
    removed = []
    for path, ancestor in ancestors.items():
        found = present.get(renamed.get(ancestor.id, ancestor.id))
        if found and ancestor.id not in here and not Path(source.file(path)).exists():
            twin = scan.inspect(target, found[1])
            if twin and twin.record and _is_same(ancestor, twin.record):
                removed.append(found[1])
    ancestors = {path: by_id[record.id] for path, record in records.items() if record.id in by_id}
    return Plan(source, target, records, twins, renamed, ancestors, sorted(set(removed)))


def path_in_target(source: Area, path: str) -> str:
    return layout.absorbed_path(source.label, source.key, path)


def _read_ancestors(source: Area, blobs: Mapping[str, str]) -> dict[str, Record]:
    found = {}
    with Git(source.brain.git_dir) as git:
        for path, blob in blobs.items():
            # A purged version is no longer there to be read.
            with suppress(Unreadable, GitDamaged):
                record = recordfile.parse(git.read_blob(blob), source.kind_of(path) or MEMORY).record
                found[path] = record._replace(fields={"id": derived_id(source.key, path)} | record.fields)
    return found


def _is_same(ancestor: Record, record: Record) -> bool:
    """True if a record equals its ancestor, apart from the id and date, which a move may have written into it."""
    implied = {name: record.fields[name] for name in ("id", "created") if name in record.fields}
    return Record(ancestor.fields | implied, ancestor.body) == record


def _joined(kind: Kind, base: Record, theirs: Record, ours: Record) -> Record:
    """Merge two versions of a record. With no common version to compare with, each difference becomes a conflict."""
    return with_conflicts(*merging.merge(base, ours, theirs, kind))
