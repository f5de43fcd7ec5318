"""Each area's vectors, in a file of their own beside its cache, by the fingerprint of their text."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from gitbrain.cache.model import Model
from gitbrain.cache.pool import close, consult
from gitbrain.cache.questions import Cache
from gitbrain.cache.rows import vectors_path
from gitbrain.home.brain import Area
from gitbrain.records.kinds.memory import MEMORY

if TYPE_CHECKING:
    from numpy.typing import NDArray

_MEMORIES = "SELECT n, fingerprint FROM records WHERE kind = ?", MEMORY.folder
_BATCH = 64
_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS vectors(number INTEGER PRIMARY KEY AUTOINCREMENT, fingerprint UNIQUE, vector BLOB)"
)


class _Loaded(NamedTuple):
    last: tuple[int, str]
    """The last row read. If the file no longer has that row, everything is loaded again."""
    places: dict[str, int]
    matrix: NDArray[Any]
    """The vectors, at the rows that `places` gives. Spare rows at the end leave room for new ones."""
    memories: list[Any] | None = None
    rows: Any = None
    chosen: Any = None


_loaded: dict[str, _Loaded] = {}


def similarities(opened: Cache, model: Model, query: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any], bool]:
    """The cache rows that have a vector, their cosines, and whether every memory has one."""
    import numpy

    path, memories = _path(opened.area, model), opened.remembered(*_MEMORIES)
    loaded = _caught_up(path, len(query))
    if loaded.memories is not memories:
        pairs = [(n, loaded.places[fingerprint]) for n, fingerprint in memories if fingerprint in loaded.places]
        rows, chosen = numpy.array(pairs, numpy.int64).reshape(-1, 2).T
        loaded = loaded._replace(memories=memories, rows=rows, chosen=chosen)
    _loaded[path] = loaded
    return loaded.rows, (loaded.matrix[: len(loaded.places)] @ query)[loaded.chosen], len(loaded.rows) == len(memories)


def index(areas: list[Area], model: Model, *, threads: int = 1) -> int:
    """Embed what lacks a vector, and drop the vectors of texts that are gone. Returns how many were embedded."""
    pending = [(area, fingerprint) for area in areas for fingerprint in _lacking(area, model)]
    if not pending:
        return 0
    batch: list[str] = []
    with ThreadPoolExecutor(threads) as pool:
        for place, (area, fingerprint) in enumerate(
            areas[0].brain.context.track(pending, len(pending), "Embedding"), 1
        ):
            batch.append(fingerprint)
            if len(batch) == _BATCH or place == len(pending) or pending[place][0] != area:
                _embed(area, model, batch, pool)
                batch = []
    return len(pending)


def _lacking(area: Area, model: Model) -> list[str]:
    """The fingerprints that have no vector yet, last cached first. Also deletes the vectors of texts that are gone."""
    wanted = dict.fromkeys(f for _, f in reversed(consult([area], lambda caches: caches[0].remembered(*_MEMORIES))))
    if not wanted and not os.path.exists(_path(area, model)):
        return []
    present: set[str] = set()
    with suppress(OSError), _writing(area, model) as db:
        stored = {fingerprint for (fingerprint,) in db.execute("SELECT fingerprint FROM vectors")}
        db.executemany("DELETE FROM vectors WHERE fingerprint = ?", ([gone] for gone in stored - wanted.keys()))
        present = stored
    return [fingerprint for fingerprint in wanted if fingerprint not in present]


def _embed(area: Area, model: Model, fingerprints: list[str], pool: ThreadPoolExecutor) -> None:
    def question(caches: list[Cache]) -> dict[str, str]:
        found = (stored.record for f in fingerprints for stored in caches[0].select("fingerprint = ?", [f], "n", 1))
        return {record.fingerprint: f"{record.fields.get('title', '')}\n{record.body}".strip() for record in found}

    # Reopen the cache for each batch, so that text which was purged meanwhile is not stored as a vector.
    close(area)
    texts = consult([area], question, refresh=False)
    rows = [
        (f, vector.astype("float16").tobytes())
        for f, vector in zip(texts, pool.map(model.embed, texts.values()), strict=True)
    ]
    with _writing(area, model) as db:
        db.executemany("INSERT OR IGNORE INTO vectors(fingerprint, vector) VALUES (?, ?)", rows)


@contextmanager
def _writing(area: Area, model: Model) -> Iterator[sqlite3.Connection]:
    """Open the area's vectors in a transaction. A database error is raised as OSError, and a damaged file deleted."""
    path = _path(area, model)
    with closing(sqlite3.connect(path, timeout=30)) as db:
        try:
            db.execute("PRAGMA secure_delete = ON")
            db.execute(_SCHEMA)
            with db:
                yield db
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_FULL):
                with suppress(OSError):
                    os.remove(path)
            raise OSError(0, f"The vectors could not be stored ({error}), and are made again next time") from None


def _caught_up(path: str, width: int) -> _Loaded:
    import numpy

    empty = _Loaded((0, ""), {}, numpy.empty((0, width), numpy.float32))
    loaded = _loaded.get(path, empty)
    try:
        os.stat(path)
        with closing(sqlite3.connect(path, timeout=2)) as db:
            sql = "SELECT number, fingerprint, vector FROM vectors WHERE number >= ? AND length(vector) = ? ORDER BY 1"
            rows = db.execute(sql, [loaded.last[0], 2 * width]).fetchall()
            if loaded.places and [row[:2] for row in rows[:1]] != [loaded.last]:
                loaded, rows = empty, db.execute(sql, [0, 2 * width]).fetchall()
    except (OSError, sqlite3.DatabaseError):
        return empty
    fresh = [row for row in rows if row[1] not in loaded.places]
    if not fresh:
        return loaded._replace(last=rows[-1][:2]) if rows else loaded
    start, end = len(loaded.places), len(loaded.places) + len(fresh)
    matrix = loaded.matrix
    if end > len(matrix):
        matrix = numpy.empty((end + 256, width), numpy.float32)
        matrix[:start] = loaded.matrix[:start]
    matrix[start:end] = numpy.frombuffer(b"".join(row[2] for row in fresh), numpy.float16).reshape(-1, width)
    return _Loaded(rows[-1][:2], loaded.places | {row[1]: start + n for n, row in enumerate(fresh)}, matrix)


def _path(area: Area, model: Model) -> str:
    return vectors_path(area, model.key)
