"""One project's past in SQLite. It follows its sources, and can be deleted at any time."""

import json
import os
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from gitbrain.cache import terms
from gitbrain.cache.words import WORDS_TABLE, Words
from gitbrain.past.turns import Row

VERSION = 1
"""Raise this when the schema changes, or the way that sources become rows."""
COMMITS = "commits"
"""The name of the source that the checkout's history is."""
_SCHEMA = f"""
CREATE TABLE sources(name PRIMARY KEY, host, directory, stamp, progress) WITHOUT ROWID;
CREATE TABLE turns(n INTEGER PRIMARY KEY, name, position INT, id, source, at, is_session INT);
CREATE UNIQUE INDEX turns_by_place ON turns(name, position);
CREATE INDEX turns_by_id ON turns(id);
CREATE INDEX turns_by_source ON turns(source);
CREATE INDEX turns_by_time ON turns(at);
CREATE TABLE contents(n INTEGER PRIMARY KEY, json);
CREATE TABLE files(path, n INT, PRIMARY KEY(path, n)) WITHOUT ROWID;
{WORDS_TABLE}
"""
_LISTED = "(SELECT value FROM json_each(?))"
_HEADLINE = 120


class Source(NamedTuple):
    name: str
    """A transcript's path, with # and the session's id where one file has many."""
    host: str
    directory: str
    stamp: str
    """Changes when the source does."""
    progress: dict[str, Any]
    """What its reader needs in order to go on."""


class Wanted(NamedTuple):
    since: str = ""
    until: str = ""
    about: str = ""
    """A file or folder."""
    except_source: str = ""

    def sql(self) -> tuple[str, list[str]]:
        conditions = [("at >= ?", self.since), ("at <= ?", self.until), ("source != ?", self.except_source)]
        # "0" is the character after "/".
        under = "n IN (SELECT n FROM files, (SELECT ? AS p) WHERE path = p OR (path > p || '/' AND path < p || '0'))"
        chosen = [(test, value) for test, value in [*conditions, (under, self.about)] if value not in ("", ".")]
        return " AND ".join(["1", *(test for test, _ in chosen)]), [value for _, value in chosen]


class Index(Words):
    def __init__(self, path: str, timeout: float) -> None:
        os.makedirs(os.path.dirname(os.path.dirname(path)), mode=0o700, exist_ok=True)
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        super().__init__(path, timeout)

    # Writing

    def build(self) -> None:
        self.db.execute("PRAGMA journal_mode = WAL")
        with self.writing():
            if not self.is_built:
                for statement in _SCHEMA.split(";"):
                    self.db.execute(statement)
                self.db.execute(f"PRAGMA user_version = {VERSION}")

    @contextmanager
    def writing(self) -> Iterator[None]:
        self.db.execute("PRAGMA synchronous = NORMAL")
        self.db.execute("PRAGMA secure_delete = ON")
        self.db.execute("BEGIN IMMEDIATE")
        with self.db:
            yield

    def note(self, source: Source) -> None:
        self.db.execute("REPLACE INTO sources VALUES (?, ?, ?, ?, ?)", (*source[:4], json.dumps(source.progress)))

    def add(self, name: str, rows: Iterable[tuple[int | None, Row]]) -> None:
        """Each row comes with its turn's place in its session."""
        for position, row in rows:
            values = (name, position, row.id, row.source, row.at, bool(row.host))
            n = self.db.execute("INSERT INTO turns VALUES (NULL, ?, ?, ?, ?, ?, ?)", values).lastrowid
            self.db.execute("INSERT INTO contents VALUES (?, ?)", (n, json.dumps(row)))
            self.db.executemany("INSERT OR IGNORE INTO files VALUES (?, ?)", [(path, n) for path in row.files])
            headline = re.match(rf"(?s).{{0,{_HEADLINE}}}\S*", row.asked)
            cut = headline.end() if headline else 0
            body = "\n".join([row.asked[cut:], row.outcome, *row.errors])
            texts = map(terms.index_text, (row.asked[:cut], body, " ".join(row.files)))
            self.db.execute("INSERT INTO words(rowid, title, body, labels) VALUES (?, ?, ?, ?)", (n, *texts))

    def remove_turns(self, name: str, from_position: int = 0) -> None:
        self._remove("name = ? AND coalesce(position, 0) >= ?", [name, from_position])

    def remove_commits(self, hashes: list[str]) -> None:
        self._remove(f"source IN {_LISTED}", [json.dumps(hashes)])

    def forget(self, names: list[str]) -> None:
        """Remove sources, and leave none of their words in the file."""
        with self.writing():
            self._remove(f"name IN {_LISTED}", [json.dumps(names)])
            self.db.execute(f"DELETE FROM sources WHERE name IN {_LISTED}", [json.dumps(names)])
            self.db.execute("INSERT INTO words(words) VALUES ('optimize')")
        self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _remove(self, where: str, parameters: list[Any]) -> None:
        for n, row in self._rows(where, parameters):
            self.db.executemany("DELETE FROM files WHERE path = ? AND n = ?", [(path, n) for path in row.files])
            for table in ("turns", "contents", "words"):
                self.db.execute(f"DELETE FROM {table} WHERE rowid = ?", [n])

    # Reading

    def stamps(self) -> dict[str, tuple[str, str, str]]:
        """Each source's host, directory and stamp."""
        rows = self.db.execute("SELECT name, host, directory, stamp FROM sources")
        return {name: (host, directory, stamp) for name, host, directory, stamp in rows}

    def progress_of(self, name: str) -> dict[str, Any]:
        found = self.db.execute("SELECT progress FROM sources WHERE name = ?", [name]).fetchone()
        return dict(json.loads(found[0])) if found else {}

    def turn_of(self, name: str, position: int) -> Row | None:
        return next((row for _, row in self._rows("name = ? AND position = ?", [name, position])), None)

    def at_rows(self, rows: list[int]) -> dict[int, Row]:
        return dict(self._rows(f"n IN {_LISTED}", [json.dumps(rows)]))

    def sources_of(self, rows: list[int]) -> dict[int, tuple[str, str]]:
        """Each row's session or commit, and its time."""
        found = self.db.execute(f"SELECT n, source, at FROM turns WHERE n IN {_LISTED}", [json.dumps(rows)])
        return {n: (source, at) for n, source, at in found}

    def with_id_prefix(self, prefix: str) -> list[Row]:
        where = "(id >= ?1 AND id < ?1 || '~') OR (source >= ?1 AND source < ?1 || '~' AND NOT is_session) LIMIT 2"
        return [row for _, row in self._rows(where, [prefix])]

    def newest(self, wanted: Wanted, limit: int) -> tuple[list[Row], int]:
        """Also returns how many there are."""
        where, parameters = wanted.sql()
        latest = (
            f"n IN (SELECT n FROM turns WHERE {where} ORDER BY at DESC, n DESC LIMIT {limit}) ORDER BY at DESC, n DESC"
        )
        total = self.value(f"SELECT count(*) FROM turns WHERE {where}", *parameters)
        return [row for _, row in self._rows(latest, parameters)], total

    def of_sessions(self, limit: int) -> list[Row]:
        """The latest, oldest first."""
        return [row for _, row in self._rows(f"is_session ORDER BY at DESC, n DESC LIMIT {limit}", [])][::-1]

    def left_out(self, wanted: Wanted) -> set[int]:
        if wanted._replace(except_source="") == Wanted():
            return {n for (n,) in self.db.execute("SELECT n FROM turns WHERE source = ?", [wanted.except_source])}
        where, parameters = wanted.sql()
        return set(json.loads(self.value(f"SELECT json_group_array(n) FROM turns WHERE NOT ({where})", *parameters)))

    def counts(self) -> dict[str, int]:
        """How many turns each source gave."""
        return dict(self.db.execute("SELECT name, count(*) FROM turns GROUP BY name"))

    def _rows(self, where: str, parameters: list[Any]) -> list[tuple[int, Row]]:
        rows = self.db.execute(f"SELECT n, json FROM turns CROSS JOIN contents USING(n) WHERE {where}", parameters)
        try:
            return [(n, Row(*json.loads(content))) for n, content in rows]
        except (ValueError, TypeError):
            raise sqlite3.DatabaseError("a turn is damaged") from None
