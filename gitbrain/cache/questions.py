"""The questions that an area's cache answers. Features put them through a view or a writer."""

import json
import os
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from gitbrain.base.dates import Bound, Clock
from gitbrain.cache.filters import Filter, Order
from gitbrain.cache.rows import SECOND_VERSION, SHARED_IDS, Rows, Stored
from gitbrain.cache.scanner import Scanner
from gitbrain.git.blobs import blob_on_disk
from gitbrain.records.kind import Kind
from gitbrain.records.kinds.memory import MEMORY

_FEW = 5000


class Outline(NamedTuple):
    """A little of a record, for questions about all of them."""

    id: str
    fingerprint: str
    created: str
    affirmed: str
    """When it was last said or borne out."""
    status: str


class Imported(NamedTuple):
    mark: str
    """Its `imported` field."""
    id: str
    status: str
    has_reason: bool
    """It is not live, and its record contains the reason that was passed to `Cache.imported`."""
    supersedes: list[str]


class Prerequisite(NamedTuple):
    """A task, and one that it comes after."""

    id: str
    status: str
    first: str
    first_status: str
    is_first_dated: bool


class Cache(Rows):
    # Records

    def find(self, wanted: Filter, order: Order = Order.OLDEST, limit: int = -1, skipped: int = 0) -> Iterator[Stored]:
        return self.select(*wanted.within(self.area).sql(), order.value, limit, skipped)

    def how_many(self, wanted: Filter) -> int:
        return self.count(*wanted.within(self.area).sql())

    def everything(self, order: Order = Order.OLDEST) -> Iterator[Stored]:
        """Of every kind and status."""
        return self.select("1", [], order.value)

    def size(self) -> int:
        return self.count("1", [])

    def at(self, row: int) -> Stored:
        return next(self.select("n = ?", [row]))

    def with_id(self, id: str) -> list[Stored]:
        """The records with this id. There are several if a file was copied."""
        return list(self.select("id = ?", [id], "created, id"))

    def with_id_prefix(self, prefix: str, kind: Kind | None = None) -> list[Stored]:
        where = "id >= ?1 AND id < ?1 || char(127) AND (?2 IS NULL OR +kind = ?2)"
        return list(self.select(where, [prefix, kind.folder if kind else None], "id", 10))

    def is_later(self, one: Stored, other: Stored) -> bool:
        """By their dates, or within one second by their files' times."""
        sql = "SELECT id FROM records WHERE id IN (?, ?) ORDER BY created DESC, modified DESC, id LIMIT 1"
        return bool(self.value(sql, one.record.id, other.record.id) == one.record.id)

    def live_with_text(self, kind: Kind, fingerprint: str) -> list[Stored]:
        where = "fingerprint = ? AND +kind = ? AND +status = 'live'"
        return list(self.select(where, [fingerprint, kind.folder], "created, id"))

    def newest_rows(self, wanted: Filter, limit: int) -> list[tuple[str, int, int]]:
        """The creation date, file time and row of the newest matches, as tuples that can be sorted across areas."""
        where, parameters = wanted.within(self.area).sql()
        sql = f"SELECT created, modified, n FROM records WHERE {where} ORDER BY 1 DESC, 2 DESC, 3 DESC LIMIT {limit}"
        return self.db.execute(sql, parameters).fetchall()

    def outlines(self, wanted: Filter | None = None) -> list[Outline]:
        """Oldest first. With no filter, of every kind and status."""
        where, parameters = wanted.sql() if wanted else ("1", [])
        sql = f"SELECT id, fingerprint, created, affirmed, status FROM records WHERE {where}"
        return list(map(Outline._make, self.db.execute(f"{sql} ORDER BY {Order.OLDEST.value}", parameters)))

    def paths_by_id(self) -> dict[str, str]:
        return {
            id: os.fsdecode(path) for id, path in self.db.execute("SELECT id, path FROM records JOIN files USING(n)")
        }

    def holds_text(self, text: bytes) -> bool:
        return bool(self.value("SELECT EXISTS(SELECT 1 FROM contents WHERE instr(json, ?))", text))

    def ever_ended(self) -> Iterator[Stored]:
        """Those that are retracted, or once were, or were once superseded."""
        return self.select("own_status != 'live' OR trim(undone) != ''", [])

    def latest_of_each_origin(self) -> Iterator[Stored]:
        return self.select("n IN (SELECT max(n) FROM records GROUP BY origin)", [])

    def parents(self, kind: Kind) -> list[str]:
        sql = "SELECT DISTINCT parent FROM records WHERE +kind = ? AND parent > '' ORDER BY parent"
        return [parent for (parent,) in self.db.execute(sql, [kind.folder])]

    def last_step(self, parent: str) -> int:
        return int(self.value("SELECT max(position) FROM records WHERE parent = ?", parent) or 0)

    # Memories

    def tally(self, by: Literal["type", "scope", "time"]) -> Counter[str]:
        """A "time" is rounded to the quarter hour, which is fine enough for any zone's days. Midnight stays apart."""
        quarter = "substr(created, 1, 14) || printf('%02d', substr(created, 15, 2) / 15 * 15) || ':01Z'"
        column = f"iif(created LIKE '%T00:00:00Z', created, {quarter})" if by == "time" else by
        sql = f"SELECT {column}, count(*) FROM records WHERE kind = ? GROUP BY 1"
        return Counter(dict(self.remembered(sql, MEMORY.folder)))

    def counts_by_status_and_type(self) -> list[tuple[str, str, int]]:
        sql = "SELECT status, type, count(*) FROM records WHERE kind = ? GROUP BY 1, 2 ORDER BY 3 DESC, 2"
        return self.db.execute(sql, [MEMORY.folder]).fetchall()

    def anchored(self, paths: Sequence[str] = ()) -> Iterator[tuple[str, list[str], list[str]]]:
        """The id, refs and anchors of each live memory that has anchors, oldest first: all, or those of some files."""
        of_paths = "WHERE path IN (SELECT value FROM json_each(?))" if paths else ""
        where = f"n IN (SELECT n FROM refs {of_paths}) AND +kind = '{MEMORY.folder}' AND +status = 'live'"
        parameters = [json.dumps(paths)] if paths else []
        header = (
            "SELECT json_extract(CAST(json AS TEXT), '$[0].refs', '$[0].anchors') FROM contents WHERE n = records.n"
        )
        sql = f"SELECT id, ({header}) FROM records WHERE {where} ORDER BY {Order.OLDEST.value}"
        for id, fields in self.remembered(sql, *parameters):
            refs, anchors = json.loads(fields)
            if anchors:
                yield id, refs, anchors

    def ref_paths(self) -> list[str]:
        return [path for (path,) in self.db.execute("SELECT DISTINCT path FROM refs")]

    def stamp_of_refs(self) -> str:
        """Changes when they do. Empty if there are none."""
        ((count, *sums),) = self.remembered("SELECT count(*), sum(n), sum(length(path)) FROM refs")
        return f"{count} {sums}" if count else ""

    def imported_ids(self, wanted: Filter) -> list[str]:
        where, parameters = wanted.within(self.area).sql()
        return [id for (id,) in self.db.execute(f"SELECT id FROM records WHERE {where} AND imported > ''", parameters)]

    def holding_together(self) -> list[tuple[str, str]]:
        """Each memory that has been said to hold with another, and that other."""
        return self.db.execute("SELECT id, other FROM holds_with CROSS JOIN records USING(n)").fetchall()

    def pinned_ids(self) -> list[str]:
        return [id for (id,) in self.db.execute("SELECT id FROM pins CROSS JOIN records USING(n)")]

    def helpful_votes(self) -> list[tuple[str, str | None, str, str]]:
        """The memory's id, the seat, the voice and the time of each "helped" vote on a live memory."""
        sql = "SELECT id, seat, voice, at FROM votes JOIN records USING(n) WHERE weight > 0 AND status = 'live'"
        return self.db.execute(sql).fetchall()

    def imported_files(self, formats: Iterable[str]) -> list[str]:
        """The distinct FORMAT:FILE# prefixes of the records' `imported` fields, for these formats."""
        sql = (
            "SELECT DISTINCT substr(imported, 1, instr(imported, '#')) FROM records WHERE imported > ? AND imported < ?"
        )
        return [file for format in formats for (file,) in self.db.execute(sql, [f"{format}:", f"{format};"])]

    def imported(self, reason: str) -> list[Imported]:
        """Every imported record, with the live ones last."""
        sql = """SELECT imported, id, status, own_status != 'live' AND instr(CAST(json AS TEXT), ?),
            (SELECT group_concat(old, ' ') FROM supersessions WHERE supersessions.n = records.n)
            FROM records JOIN contents USING(n) WHERE imported IS NOT NULL ORDER BY status = 'live', id"""
        rows = self.db.execute(sql, [reason])
        return [Imported(mark, id, status, bool(has), (old or "").split()) for mark, id, status, has, old in rows]

    # Links and conflicts

    def links(self) -> list[tuple[str, str, str | None]]:
        """Each superseding id, the id that it supersedes, and that record's status if it is here."""
        sql = "SELECT new, old, (SELECT status FROM records WHERE id = old) FROM supersessions"
        return self.db.execute(sql).fetchall()

    def corrections_on_branches(self) -> list[tuple[str, str, str, str, str | None]]:
        """For each live correction made on a side branch: the old id, the new id, the branch, the date and its tip."""
        return self.remembered("""SELECT old, new, branch, created,
            (SELECT json_extract(CAST(json AS TEXT), '$[0].branch_tip') FROM contents WHERE n = records.n)
            FROM records CROSS JOIN supersessions USING(n) WHERE branch IS NOT NULL AND +status = 'live'""")

    def rival_corrections(self) -> list[tuple[Stored, Stored]]:
        """Where one memory has several live corrections: the latest, with each of the others."""
        sql = """SELECT old, n FROM supersessions CROSS JOIN records USING(n)
            WHERE old IN (SELECT old FROM supersessions GROUP BY old HAVING count(*) > 1)
            AND +status = 'live' AND +origin = '' ORDER BY created DESC, id"""
        corrections: dict[str, list[int]] = {}
        for old, row in self.remembered(sql):
            corrections.setdefault(old, []).append(row)
        pairs = dict.fromkeys((latest, other) for latest, *others in corrections.values() for other in others)
        return [(self.at(latest), self.at(other)) for latest, other in pairs]

    def in_conflict(self) -> Iterator[Stored]:
        return self.select("n IN (SELECT n FROM conflicts)", [])

    # Tasks

    def prerequisites(self) -> list[Prerequisite]:
        """Those of which both tasks are there."""
        sql = """SELECT task.id, task.status, first.id, first.status, first.due IS NOT NULL
            FROM prerequisites CROSS JOIN records AS task USING(n)
            CROSS JOIN records AS first ON first.id = other AND +first.kind = task.kind"""
        return list(map(Prerequisite._make, self.db.execute(sql)))

    def claimed(self) -> Iterator[Stored]:
        return self.select("n IN (SELECT n FROM claimed)", [], Order.OLDEST.value)

    # Readings

    def has_readings(self, name: str) -> bool:
        return bool(self.value("SELECT EXISTS(SELECT 1 FROM readings WHERE name = ?)", name))

    def last_turn(self, name: str, date: str) -> int:
        sql = "SELECT max(turn) FROM readings WHERE name = ? AND is_day = ? AND date = ?"
        return int(self.value(sql, name, len(date) == 10, date) or 0)

    def readings_with_id_prefix(self, prefix: str) -> list[tuple[Stored, str]]:
        """Up to two readings whose id has this prefix, each as its file and its whole id."""
        rows = self.db.execute("SELECT n, id FROM readings WHERE id >= ?1 AND id < ?1 || '~' LIMIT 2", [prefix])
        return [(self.at(row), id) for row, id in rows.fetchall()]

    def values_since(self, name: str, day: str) -> list[tuple[str, float]]:
        """The date and value of each of a measure's readings, in order."""
        return self.remembered(
            "SELECT date, value FROM readings WHERE name = ? AND date >= ? ORDER BY date, turn", name, day
        )

    def latest_readings(
        self, name: str, limit: int, clock: Clock, first: Bound | None = None, last: Bound | None = None
    ) -> list[tuple[int, str]]:
        """A measure's latest readings, newest first, each as its file's row and its id."""
        found: list[tuple[Any, ...]] = []
        # A date with no time starts at the reader's midnight, which no index can know. So two lists are merged here.
        for is_day in (False, True):
            where, parameters = "name = ? AND is_day = ?", [name, is_day]
            for operator, bound in ((">=", first), ("<=", last)):
                if bound:
                    where += f" AND date {operator} ?"
                    parameters.append((bound.day or clock.day_of(bound.moment)) if is_day else bound.moment)
            sql = f"SELECT date, turn, id, n FROM readings WHERE {where} ORDER BY 1 DESC, 2 DESC, 3 DESC LIMIT {limit}"
            found += ((clock.start_of(date), *rest) for date, *rest in self.db.execute(sql, parameters))
        return [(row, id) for *_, id, row in sorted(found, reverse=True)[:limit]]

    # Files

    def file_count(self) -> int:
        """Roughly: it is too high after deletions."""
        return int(self.value("SELECT max(n) FROM files") or 0)

    def kinds_held(self) -> list[Kind]:
        sql = "SELECT EXISTS(SELECT 1 FROM records WHERE kind = ?)"
        return [kind for kind in self.area.kinds if self.counted(sql, kind.folder)]

    def problems(self) -> list[tuple[str, str]]:
        rows = self.db.execute("SELECT path, problem FROM files WHERE problem != '' ORDER BY path")
        return [(os.fsdecode(path), problem) for path, problem in rows]

    def blobs(self) -> dict[str, str]:
        return {os.fsdecode(path): blob for path, blob in self.db.execute("SELECT path, blob FROM files")}

    def duplicate_ids(self) -> list[str]:
        return [id for (id,) in self.db.execute(SHARED_IDS.format("ids_once_shared"))]

    def second_versions(self) -> list[str]:
        return [os.fsdecode(path) for (path,) in self.db.execute(f"SELECT path FROM files WHERE {SECOND_VERSION}")]

    def is_sound(self, scanner: Scanner) -> bool:
        """Checks SQLite's own structures, each row, and each file against its blob."""

        def differing(files: Sequence[tuple[str, str]]) -> list[str]:
            return [path for path, blob in files if blob_on_disk(root + path) != blob]

        root = self.area.file("")
        changed = scanner.begin(differing, list(self.blobs().items()))
        try:
            self.db.execute("INSERT INTO words(words) VALUES ('integrity-check')")
            rows = self.db.execute(
                "SELECT json, checksum FROM records CROSS JOIN files USING(n) CROSS JOIN contents USING(n)"
            )
            size = self.size()
            checked = self.area.brain.context.track(rows, size, "Checking") if size > _FEW else rows
            whole = sum(isinstance(content, bytes) and zlib.crc32(content) == checksum for content, checksum in checked)
            is_intact = whole == size and self.value("PRAGMA integrity_check") == "ok"
        finally:
            is_level = not changed()
        return is_intact and is_level
