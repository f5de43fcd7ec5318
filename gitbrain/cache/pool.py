"""Open the areas' caches for a question: fresh, shared within a command, and rebuilt where they are damaged."""

import os
import sqlite3
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from typing import TypeVar

from gitbrain.base import durable, locks
from gitbrain.cache import scan
from gitbrain.cache.rows import Cache, cache_path
from gitbrain.home.brain import Area
from gitbrain.records import kinds

T = TypeVar("T")

_FAILURES = (sqlite3.Error, OSError, UnicodeDecodeError)


def erase(area: Area) -> None:
    """With its vectors, and the caches of other releases, all of which hold something of its text."""
    close(area)
    folder = os.path.dirname(cache_path(area))
    for name in durable.names_in(folder):
        if name.startswith(f"{area.key}-"):
            with suppress(OSError):
                os.remove(os.path.join(folder, name))


def discard(area: Area) -> None:
    close(area)
    for suffix in ("", "-wal", "-shm"):
        with suppress(OSError):
            os.remove(cache_path(area) + suffix)


def consult(
    areas: Sequence[Area], question: Callable[[list[Cache]], T], *, refresh: bool = True, only: kinds.Kind | None = None
) -> T:
    """Ask something of the areas' caches, which are rebuilt first if they are damaged.

    Where none can be written (a full disk, a read-only home), they are built in memory. A question that is
    `only` about one kind is spared a look at the other kinds' files.
    """

    def ask(in_memory: bool = False) -> T:
        caches = [_open(area, in_memory) for area in areas]
        if stale := [c for c in caches if c.fresh.isdisjoint((None, only)) and (refresh or not c.is_built)]:
            _refresh(stale, only if only and all(cache.is_built for cache in stale) else None)
        with ExitStack() as stack:
            for cache in caches:
                # One snapshot for all the question's queries, and any within it, whatever writers do meanwhile.
                if not cache.db.in_transaction:
                    cache.db.execute("BEGIN")
                    stack.callback(cache.db.rollback)
            return question(caches)

    for _ in range(2):
        try:
            return ask()
        except _FAILURES as error:
            if _is_busy(error) and not areas[0].brain.home.may_wait:
                raise locks.Busy("busy", "Another command is indexing.", "Try again in a moment.") from None
            if _is_busy(error):
                break
            for area in areas:
                discard(area)
    for area in areas:
        close(area)
    return ask(in_memory=True)


def _refresh(stale: list[Cache], only: kinds.Kind | None) -> None:
    began = time.monotonic()
    stale = [c for c in stale if not ((warm := c.area.brain.home.warm) and warm.is_scanned(c.area) and c.is_built)]
    for cache, stamps in zip(stale, scan.folder_stamps([cache.area for cache in stale], only), strict=True):
        home = cache.area.brain.home
        try:
            cache.refresh(stamps, only)
        except sqlite3.Error as error:
            if home.may_wait or not _is_busy(error) or not cache.is_built:
                raise
        if home.warm and not (cache.in_memory or only):
            home.warm.note_scan(cache.area, began)


def _is_busy(error: Exception) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY


def amend(area: Area, change: Callable[[Cache], None]) -> None:
    """Change a cache if there is one. One that cannot take the change is dropped, not left stale."""
    opened = area.brain.home.caches.get(area.key)
    if opened and opened.in_memory:
        discard(area)
    elif opened or os.path.exists(cache_path(area)):
        try:
            if _open(area).is_built:
                change(_open(area))
        except _FAILURES:
            discard(area)


def _open(area: Area, in_memory: bool = False) -> Cache:
    caches = area.brain.home.caches
    if area.key not in caches:
        spare = area.brain.home.warm.take(cache_path(area)) if area.brain.home.warm and not in_memory else None
        caches[area.key] = spare or Cache(area, in_memory)
    # One project can lie in two brains, on a machine that has its own while another shared it.
    if caches[area.key].area[:2] != area[:2]:
        caches[area.key].fresh.clear()
    caches[area.key].area = area
    return caches[area.key]


def close(area: Area) -> None:
    """The next question then looks at the files again, though this command has looked before."""
    if area.brain.home.warm:
        area.brain.home.warm.note_scan(area, float("-inf"))
    if opened := area.brain.home.caches.pop(area.key, None):
        opened.close()
