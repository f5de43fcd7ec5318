"""What must change in records for them to join another project's with their ids and links intact."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from gitbrain.store import cache, kinds, layout, recordfile, scan
from gitbrain.store.brain import Area
from gitbrain.store.merge import records as merging
from gitbrain.store.record import Record, derived_id
from gitbrain.store.transaction import Transaction


class Plan(NamedTuple):
    source: Area
    target: Area
    records: dict[str, Record]
    """By their paths in the source."""
    twins: dict[str, str]
    """The source paths of records that the target has already, with their paths there."""
    renamed: dict[str, str]
    """The ids that the target uses for something else, with the ids that replace them."""

    def arriving_id(self, id: str) -> str:
        return self.renamed.get(id, id)

    def contents(self, opened: Transaction) -> dict[str, bytes]:
        """What each record's file should hold in the target. Empty for a twin, whose events join the target's copy."""
        contents = {}
        for path, record in self.records.items():
            if path in self.twins:
                opened.revise(self.target, self.twins[path], partial(_joined, self._relinked(record)))
                contents[path] = b""
            else:
                # This also writes down an id that came from the path, which would change on arrival.
                original = Path(self.source.file(path)).read_bytes()
                kind = self.source.kind_of(path) or kinds.MEMORY
                contents[path] = recordfile.revise(original, self._relinked(record), kind)
        return contents

    def _relinked(self, record: Record) -> Record:
        if not self.renamed:
            return record
        events = [
            event | ({"undoes": self.arriving_id(event["undoes"])} if "undoes" in event else {})
            for event in record.fields.get("events", ())
        ]
        links = [self.arriving_id(id) for id in record.fields.get("supersedes", ())]
        return record.updated(id=self.arriving_id(record.id), supersedes=links, events=events)


def plan(source: Area, target: Area, paths: list[str]) -> Plan:
    files = (scan.inspect(source, path) for path in paths)
    records = {file.path: file.record for file in files if file and file.record}
    sql = "SELECT id, fingerprint, CAST(path AS TEXT) FROM records JOIN files USING(n)"
    rows = cache.consult([target], lambda caches: caches[0].db.execute(sql).fetchall())
    present = {id: (fingerprint, path) for id, fingerprint, path in rows}
    twins, renamed = {}, {}
    for path, record in records.items():
        id = record.id
        # In an old copy of this same project, other text under an id is another wording.
        if id in present and present[id][0] != record.fingerprint and source.key != target.key:
            renamed[id] = derived_id(source.key, id)
            id = renamed[id]
        if id in present and present[id][1] != path_in_target(source, path):
            twins[path] = present[id][1]
    return Plan(source, target, records, twins, renamed)


def path_in_target(source: Area, path: str) -> str:
    return layout.absorbed_path(source.label, source.key, path)


def _joined(theirs: Record, ours: Record) -> Record:
    """With no common version to compare with, a value that differs is kept as a conflict."""
    return merging.with_conflicts(*merging.merge(merging.NOTHING, ours, theirs))
