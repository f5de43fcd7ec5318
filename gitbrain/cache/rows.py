"""An area's records in SQLite, for speed alone: delete the file and every answer is the same."""

import json
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import tzinfo
from typing import Any, NamedTuple, Self

from gitbrain.base.progress import untracked
from gitbrain.base.text import fold
from gitbrain.cache import scan, scanner, terms
from gitbrain.cache.scan import File
from gitbrain.cache.words import WORDS_TABLE, Words
from gitbrain.git.blobs import blob_on_disk
from gitbrain.home.brain import Area
from gitbrain.records import globs, layout, states
from gitbrain.records.catalog import BY_FOLDER
from gitbrain.records.fields import split_ref
from gitbrain.records.kind import Kind
from gitbrain.records.kinds.memory import DEFAULT_TYPE, HELPED, MEMORY, SAVED_RECAP, STATED, rung_of, voice_of, votes
from gitbrain.records.kinds.task import TASK, claims_on
from gitbrain.records.record import Record

# Raise this when the schema changes, or the way that files become rows or terms.
_VERSION = 12
_BUSY_SECONDS, _HASTY_SECONDS = 30, 0.05
_AFFIRMING = ("repeated", "confirmed", "helped", "done")
_NOT_SEARCHED = ("status", "cssclasses", "permalink", "user_id", "agent_id", "run_id")
"""Header fields that steer a tool, and say nothing of the subject."""
SECOND_VERSION = f"instr(path, CAST('{layout.CONFLICT_MARK}' AS BLOB))"
_SCHEMA = f"""
CREATE TABLE files(n INTEGER PRIMARY KEY, path BLOB UNIQUE, folder BLOB, stamp INT, modified INT, blob, problem);
CREATE INDEX files_by_folder ON files(folder, stamp);
CREATE INDEX files_with_problems ON files(path) WHERE problem != '';
CREATE TABLE noticed(path BLOB PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE records(
    n INTEGER PRIMARY KEY, id, kind, status, type, scope, tags, created, affirmed, modified INT,
    fingerprint, own_status, undone, due, origin, parent, position INT, imported, rung, branch);
CREATE INDEX records_by_branch ON records(branch) WHERE branch IS NOT NULL;
CREATE INDEX records_by_rung ON records(rung) WHERE rung IS NOT NULL;
CREATE TABLE votes(n INT, seat, voice, weight INT, at);
CREATE INDEX votes_by_record ON votes(n);
CREATE TABLE refs(n INT, path, PRIMARY KEY(n, path)) WITHOUT ROWID;
CREATE INDEX refs_by_path ON refs(path);
CREATE TABLE globs(n INT, pattern, PRIMARY KEY(n, pattern)) WITHOUT ROWID;
CREATE TABLE holds_with(n INT, other, PRIMARY KEY(n, other)) WITHOUT ROWID;
CREATE TABLE prerequisites(n INT, other, PRIMARY KEY(n, other)) WITHOUT ROWID;
CREATE TABLE claimed(n INTEGER PRIMARY KEY);
CREATE TABLE pins(n INTEGER PRIMARY KEY);
CREATE INDEX records_not_imported ON records(kind, status, created, modified, type, imported) WHERE imported IS NULL;
CREATE INDEX records_by_import ON records(imported) WHERE imported IS NOT NULL;
CREATE INDEX records_by_parent ON records(parent, position) WHERE parent IS NOT NULL;
CREATE INDEX records_by_due ON records(kind, status, due) WHERE due IS NOT NULL;
CREATE TABLE readings(n INT, id, name, date, turn INT, is_day INT, value REAL, PRIMARY KEY(n, id)) WITHOUT ROWID;
CREATE INDEX readings_in_order ON readings(name, is_day, date, turn, id);
CREATE INDEX records_by_id ON records(id);
CREATE INDEX records_by_origin ON records(origin) WHERE origin != '';
CREATE INDEX records_by_text ON records(fingerprint);
CREATE INDEX records_by_age ON records(kind, status, created, modified);
CREATE INDEX records_by_type ON records(kind, status, type, affirmed, modified);
CREATE TABLE contents(n INTEGER PRIMARY KEY, json BLOB, checksum INT);
CREATE TABLE supersessions(n INT, old, new, PRIMARY KEY(n, old)) WITHOUT ROWID;
CREATE INDEX supersessions_by_old ON supersessions(old);
CREATE TABLE ids_once_shared(id PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE conflicts(n INTEGER PRIMARY KEY);
CREATE INDEX second_versions ON files(path) WHERE {SECOND_VERSION};
{WORDS_TABLE}
"""
_TABLES_BY_FILE = "files records contents supersessions conflicts readings votes refs globs pins holds_with".split()
_TABLES_BY_FILE += ["prerequisites", "claimed"]
# Two machines can each have one of two records supersede the other. Those links cancel, or neither would be live.
_SUCCESSORS = """FROM supersessions AS link WHERE old = id AND new != id AND NOT instr(undone, ' ' || new || ' ')
    AND NOT EXISTS(SELECT 1 FROM supersessions AS back CROSS JOIN records AS other WHERE back.n = records.n
        AND back.old = link.new AND other.n = link.n AND NOT instr(other.undone, ' ' || records.id || ' '))"""
# A file-sync tool's "conflicted copy" has the same id, so when either file is retracted or closed, both are.
_GOING = "('live', 'open', 'waiting')"
_ENDED_COPY = f"""SELECT own_status FROM records AS twin
    WHERE twin.id = records.id AND +twin.kind = records.kind AND twin.own_status NOT IN {_GOING}"""
_STATUS = f"""iif(own_status NOT IN {_GOING}, own_status,
    coalesce(({_ENDED_COPY}), iif(own_status = 'live' AND EXISTS(SELECT 1 {_SUCCESSORS}), 'superseded', own_status)))"""
_ON_LOCAL_CLOCK = "local"
DUE = f"iif(due = '{_ON_LOCAL_CLOCK}', local_due(kind, (SELECT json FROM contents WHERE n = records.n)), due)"
"""When a record is due. A time with no offset depends on the reader's zone, so it is worked out at each read."""
SHARED_IDS = "SELECT id FROM records WHERE id IN (SELECT id FROM {}) GROUP BY id HAVING count(*) > 1"

Each = Callable[[Callable[[Any], Any], Sequence[Any]], Iterator[Any]]


class Stored(NamedTuple):
    """A record where it lies, with what follows from the records around it."""

    area: Area
    path: str
    record: Record
    status: str
    superseded_by: list[str]
    blob: str

    @property
    def kind(self) -> Kind:
        return self.area.kind_of(self.path) or MEMORY

    def is_current(self) -> bool:
        return blob_on_disk(self.area.file(self.path)) == self.blob


class Rows(Words):
    """The tables, and how files become their rows. `Cache` adds the questions."""

    def __init__(self, area: Area, in_memory: bool = False) -> None:
        self.area = area
        self.in_memory = in_memory
        self.fresh: set[Kind | None] = set()
        """The kinds whose files this command has looked at. None stands for all."""
        path = ":memory:" if in_memory else cache_path(area)
        if not in_memory:
            os.makedirs(os.path.dirname(path), exist_ok=True)
        timeout = _BUSY_SECONDS if area.brain.context.may_wait else _HASTY_SECONDS
        super().__init__(path, timeout)
        self._dues: dict[tuple[bytes, tzinfo | None], str | None] = {}
        self.db.create_function("local_due", 2, self._local_due)
        self.inode = 0 if in_memory else os.stat(path).st_ino

    def select(
        self, where: str, parameters: Sequence[Any], order: str = "path", limit: int = -1, skipped: int = 0
    ) -> Iterator[Stored]:
        if limit >= 0 and order != "path":
            # Chosen first, so that the contents of the rest are never read.
            where = f"n IN (SELECT n FROM records WHERE {where} ORDER BY {order} LIMIT {limit} OFFSET {skipped})"
        rows = self.db.execute(
            f"""SELECT path, json, checksum, status, (SELECT group_concat(new, ' ') {_SUCCESSORS}), blob
            FROM records CROSS JOIN files USING(n) CROSS JOIN contents USING(n)
            WHERE {where} ORDER BY {order} LIMIT {limit}""",
            parameters,
        )
        for path, content, checksum, status, successors, blob in rows:
            if not isinstance(content, bytes) or zlib.crc32(content) != checksum:
                raise sqlite3.DatabaseError("a cached record is damaged")
            record = Record(*json.loads(content))
            yield Stored(self.area, os.fsdecode(path), record, status, sorted((successors or "").split()), blob)

    def count(self, where: str, parameters: Sequence[Any]) -> int:
        return int(self.value(f"SELECT count(*) FROM records WHERE {where}", *parameters))

    def copy(self) -> Self:
        """A copy in memory, free to change."""
        copy = type(self)(self.area, in_memory=True)
        self.db.backup(copy.db)
        return copy

    def wind_back(self, moment: str, records: Iterable[tuple[str, Record]], absent: Iterable[str]) -> None:
        """Turn a copy of the cache back to `moment`: store the earlier `records`, and remove the `absent` paths.

        Supersessions by records created after that moment are cancelled.
        """
        files = (File(path, 0, 0, "", record) for path, record in records)
        later = "FROM supersessions WHERE n IN (SELECT n FROM records WHERE created > ?)"
        affected = {id for file in files for id in self._store(file)} | {id for p in absent for id in self._remove(p)}
        affected.update(old for (old,) in self.db.execute(f"SELECT old {later}", [moment]))
        self.db.execute(f"DELETE {later}", [moment])
        self._derive_status(affected)

    def noticed(self) -> dict[str, str | None]:
        """The paths that a read found changed since the last write, with their blob ids."""
        rows = self.db.execute("SELECT path, blob FROM noticed LEFT JOIN files USING(path)")
        return {os.fsdecode(path): blob for path, blob in rows}

    def refresh(self, stamps: dict[bytes, int], only: Kind | None = None) -> None:
        """Bring the cache level with the files, given each folder's stamp."""
        self.fresh.add(only)
        if self.is_built:
            # "0" is the character after "/".
            bounds = [only.folder.encode(), f"{only.folder}0".encode()] if only else []
            where = "WHERE folder >= ? AND folder < ?" if only else ""
            sql = f"SELECT folder, sum(stamp) % {scanner.STAMP_RANGE} FROM files {where} GROUP BY folder"
            if differing := stamps.items() ^ set(self.db.execute(sql, bounds)):
                with self._writing():
                    self._reread({folder for folder, _ in differing})
            return
        self.db.execute("PRAGMA journal_mode = WAL")
        with self._writing():
            if not self.is_built:
                for statement in _SCHEMA.split(";"):
                    self.db.execute(statement)
                # Fewer and larger segments while much is stored at once.
                self.db.execute("INSERT INTO words(words, rank) VALUES ('hashsize', 8000000)")
                self.db.execute(f"PRAGMA user_version = {_VERSION}")
            self._reread(set(stamps))

    def refresh_folders(self, folders: set[bytes]) -> None:
        """Look only at these, and take the rest to be level."""
        self.fresh.add(None)
        if folders:
            with self._writing():
                self._reread(folders)

    def record_write(self, new_files: Iterable[File], changed: Iterable[str], committed: Iterable[str]) -> None:
        """Update the cache after a write: store `new_files`, reread `changed`, and clear `committed` from `noticed`."""
        with self._writing():
            self._derive_status({id for file in new_files for id in self._store(file)})
            self._reread({os.fsencode(path.rpartition("/")[0]) for path in changed})
            self.db.executemany("DELETE FROM noticed WHERE path = ?", ((os.fsencode(path),) for path in committed))

    def _local_due(self, folder: str, content: bytes) -> str | None:
        """Kept, since one listing asks several times for each record."""
        if (key := (content, zone := self.area.brain.context.clock.zone)) not in self._dues:
            self._dues[key] = BY_FOLDER[folder].due(Record(*json.loads(content)), zone)
        return self._dues[key]

    @contextmanager
    def _writing(self) -> Iterator[None]:
        self.db.execute("PRAGMA synchronous = NORMAL")
        self.db.execute("BEGIN IMMEDIATE")
        with self.db:
            yield

    def _reread(self, folders: set[bytes]) -> None:
        """Update these folders' rows from disk. They are listed again here, under the cache's write lock."""
        affected: set[str] = set()
        track = self.area.brain.context.track if len(folders) > 4 else untracked
        for folder in track(sorted(folders), len(folders), "Indexing"):
            rows = self.db.execute("SELECT path, stamp, modified, blob FROM files WHERE folder = ?", (folder,))
            known = {os.fsdecode(path): rest for path, *rest in rows}
            on_disk = scanner.stamps_in(self.area, os.fsdecode(folder))
            for path in sorted(known.keys() | on_disk.keys()):
                stamp, modified, blob = known.get(path, (None, 0, ""))
                if stamp == on_disk.get(path):
                    continue
                file = scan.inspect(self.area, path, (modified, blob)) if path in on_disk else None
                if file and file.blob and (file.modified, file.blob) == (modified, blob):
                    self.db.execute("UPDATE files SET stamp = ? WHERE path = ?", (file.stamp, os.fsencode(path)))
                    continue
                affected.update(self._store(file) if file else self._remove(path))
                self.db.execute("INSERT OR IGNORE INTO noticed VALUES (?)", (os.fsencode(path),))
        self._derive_status(affected)

    def _remove(self, path: str) -> list[str]:
        """Drop a file's rows, and return the ids whose status may have changed."""
        row = self.db.execute("SELECT n FROM files WHERE path = ?", (os.fsencode(path),)).fetchone()
        if row is None:
            return []
        sql = "SELECT old FROM supersessions WHERE n = ?1 UNION ALL SELECT id FROM records WHERE n = ?1"
        affected = [id for (id,) in self.db.execute(sql, row)]
        for table in _TABLES_BY_FILE:
            self.db.execute(f"DELETE FROM {table} WHERE n = ?", row)
        self.db.execute("DELETE FROM words WHERE rowid = ?", row)
        return affected

    def _store(self, file: File) -> list[str]:
        affected = self._remove(file.path)
        path = os.fsencode(file.path)
        n = self.db.execute(
            "INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            (path, path.rpartition(b"/")[0], file.stamp, file.modified, file.blob, file.problem),
        ).lastrowid
        if file.record is None:
            return affected
        kind = self.area.kind_of(file.path) or MEMORY
        record, fields = file.record, kind.known_in(file.record)
        for old in fields.get("supersedes", ()):
            self.db.execute("INSERT INTO supersessions VALUES (?, ?, ?)", (n, old, record.id))
            affected.append(old)
        origin = "" if self.area.is_project else fields.get("origin", "")
        if self.area.hides(record.id, origin):
            return affected
        content = json.dumps(record, ensure_ascii=False).encode()
        self.db.execute("INSERT INTO contents VALUES (?, ?, ?)", (n, content, zlib.crc32(content)))
        self.db.execute(
            "INSERT INTO records VALUES (?, ?, ?, 'live', ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                n,
                record.id,
                kind.folder,
                fields.get("type", DEFAULT_TYPE),
                fields.get("scope", ""),
                "".join(map(tag_key, fields.get("tags", ()))),
                fields["created"],
                _last_affirmed(record),
                file.modified,
                record.fingerprint,
                kind.status(record),
                f" {' '.join(record.undone)} ",
                _ON_LOCAL_CLOCK if kind.is_on_local_clock(record) else kind.due(record, None),
                origin,
                fields.get(kind.parent),
                fields.get("step") if kind.parent else None,
                None if fields.get("imported") == SAVED_RECAP else fields.get("imported"),
                rung if kind.is_searched and (rung := rung_of(record)) != STATED else None,
                fields.get("branch") if "supersedes" in fields else None,
            ),
        )
        if kind.parent:
            name = fields.get(kind.parent, "")
            rows = (
                (n, id, name, date, states.turn_of(event), len(date) == 10, float(value))
                for id, date, value, event in kind.readings(record)
            )
            self.db.executemany("INSERT OR IGNORE INTO readings VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
        if record.events("conflict"):
            self.db.execute("INSERT INTO conflicts VALUES (?)", (n,))
        if kind is TASK:
            self.db.executemany("INSERT INTO prerequisites VALUES (?, ?)", ((n, id) for id in fields.get("after", ())))
            if claims_on(record):
                self.db.execute("INSERT INTO claimed VALUES (?)", (n,))
        if kind.is_searched:
            self._store_links(n, record)
            columns = file.columns or _columns(file.path, record, kind)
            self.db.execute("INSERT INTO words(rowid, title, body, labels) VALUES (?, ?, ?, ?)", (n, *columns))
        return [*affected, record.id]

    def _store_links(self, n: int | None, record: Record) -> None:
        for other in record.fields.get("holds_with", ()):
            self.db.execute("INSERT OR IGNORE INTO holds_with VALUES (?, ?)", (n, other))
        for ref in record.fields.get("refs", ()):
            if path := split_ref(ref)[0]:
                self.db.execute("INSERT OR IGNORE INTO refs VALUES (?, ?)", (n, path))
        for pattern in globs.of(record):
            self.db.execute("INSERT OR IGNORE INTO globs VALUES (?, ?)", (n, pattern))
        if record.fields.get("pinned") is True:
            self.db.execute("INSERT INTO pins VALUES (?)", (n,))
        for vote in votes(record) if "events" in record.fields else ():
            row = (
                n,
                vote.get("seat"),
                voice_of(vote),
                1 if vote["kind"] == HELPED else -1,
                vote.get("at", ""),
            )
            self.db.execute("INSERT INTO votes VALUES (?, ?, ?, ?, ?)", row)

    def _derive_status(self, ids: set[str]) -> None:
        """Work out what depends on other records, for the ids that a change may have affected."""
        listed, parameters = "(SELECT value AS id FROM json_each(?))", [json.dumps(list(ids))]
        where = f"id IN (SELECT id FROM {listed}) AND status != {_STATUS}"
        self.db.execute(f"UPDATE records SET status = {_STATUS} WHERE {where}", parameters)
        self.db.execute(f"INSERT OR IGNORE INTO ids_once_shared {SHARED_IDS.format(listed)}", parameters)


def _last_affirmed(record: Record) -> str:
    """When it was last said, borne out, or, for a task, done."""
    events = (event for event in record.fields.get("events", ()) if event.get("kind") in _AFFIRMING)
    return str(max([record.fields["created"], *(event.get("at", "") for event in events)]))


def tag_key(tag: str) -> str:
    return f"\n{fold(tag).casefold()}\n"


def cache_path(area: Area) -> str:
    return os.path.join(area.brain.home.state, "cache", f"{area.key}-{_VERSION}.sqlite")


def vectors_path(area: Area, model_key: str) -> str:
    return os.path.join(area.brain.home.state, "cache", f"{area.key}-vectors-{model_key}.sqlite")


def prepared(area: Area, read: Callable[[str], File | None], paths: Sequence[str], each: Each) -> Iterator[File]:
    """Read files, and do all that storing them takes short of SQL. `each` may have a fork do it."""

    def prepare(path: str) -> Any:
        if (file := read(path)) is None:
            return None
        kind, record = area.kind_of(path) or MEMORY, file.record
        columns = _columns(path, record, kind) if record and kind.is_searched else ()
        return tuple(file._replace(record=None, columns=columns)), record and tuple(record)

    for values, record in filter(None, each(prepare, paths)):
        yield File(*values)._replace(record=record and Record(*record))


def _columns(path: str, record: Record, kind: Kind) -> list[str]:
    return list(map(terms.index_text, _searchable_text(path, record, kind)))


def _searchable_text(path: str, record: Record, kind: Kind) -> tuple[str, str, str]:
    fields = record.fields
    title = fields.get("title", record.title if record.body.startswith("#") else "")
    labels = [*fields.get("tags", ()), fields.get("scope", ""), *fields.get("refs", ())]
    if layout.is_named_by_hand(path, record):
        labels.append(path.rpartition("/")[2][:-3].encode(errors="replace").decode())
    reasons = [fields.get("why", ""), *(event.get("why", "") for event in record.events("repeated"))]
    extras = {name.lower(): value for name, value in fields.items() if name not in kind.fields}
    aliases = _texts_in([extras.pop("aliases", None), extras.pop("alias", None)])
    details = _texts_in([value for name, value in extras.items() if name not in _NOT_SEARCHED])
    return "\n".join([title, *aliases]), "\n".join([record.body, *reasons, *details]), " ".join(labels)


def _texts_in(value: Any) -> list[str]:
    if isinstance(value, list | dict):
        items = value.values() if isinstance(value, dict) else value
        return [text for item in items for text in _texts_in(item)]
    return [] if value is None or isinstance(value, bool) else [str(value)]
