"""Open the areas' caches for a question: fresh, shared within a command, and rebuilt where they are damaged."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import TypeVar

from gitbrain.base import durable, locks
from gitbrain.cache import haste
from gitbrain.cache.questions import Cache
from gitbrain.cache.rows import cache_path
from gitbrain.cache.scanner import Scanner
from gitbrain.cache.warm import Warm
from gitbrain.cache.words import is_busy
from gitbrain.home.brain import Area
from gitbrain.records.kind import Kind

T = TypeVar("T")

_FAILURES = (sqlite3.Error, OSError, UnicodeDecodeError)


class Pool:
    """The caches that one session has open."""

    def __init__(self, scanner: Scanner, warm: Warm | None) -> None:
        self.scanner, self.warm = scanner, warm
        self.open: dict[str, Cache] = {}

    def close(self) -> None:
        while self.open:
            _, cache = self.open.popitem()
            if self.warm:
                self.warm.give_back(cache_path(cache.area), cache)
            else:
                cache.close()


def pool_of(area: Area) -> Pool:
    pool = area.brain.context.caches
    assert isinstance(pool, Pool)
    return pool


def erase(area: Area) -> None:
    """Delete an area's cache, its vectors and other releases' caches of it, since all hold traces of its text."""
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
    areas: Sequence[Area], question: Callable[[list[Cache]], T], *, refresh: bool = True, only: Kind | None = None
) -> T:
    """Ask something of the areas' caches, which are rebuilt first if they are damaged.

    Where none can be written (a full disk, a read-only home), they are built in memory. A question that is
    `only` about one kind is spared a look at the other kinds' files.
    """

    def ask(is_in_memory: bool = False) -> T:
        caches = [_open(area, is_in_memory) for area in areas]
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
            if is_busy(error) and not areas[0].brain.context.may_wait:
                raise locks.Busy("busy", "Another command is indexing.", "Try again in a moment.") from None
            if is_busy(error):
                break
            for area in areas:
                discard(area)
    for area in areas:
        close(area)
    return ask(is_in_memory=True)


def _refresh(stale: list[Cache], only: Kind | None) -> None:
    began, began_ns, pool = time.monotonic(), time.time_ns(), pool_of(stale[0].area)
    stale = [cache for cache in stale if not (cache.is_built and _is_spared_a_scan(cache, pool))]
    for cache, stamps in zip(stale, pool.scanner.folder_stamps([cache.area for cache in stale], only), strict=True):
        with _unless_busy(cache):
            cache.refresh(stamps, only)
            if not (cache.in_memory or only):
                haste.note_full_scan(cache.area, began_ns, cache.file_count())
                if pool.warm:
                    pool.warm.note_scan(cache.area, began)


def _is_spared_a_scan(cache: Cache, pool: Pool) -> bool:
    if pool.warm and pool.warm.is_scanned(cache.area):
        return True
    if (folders := haste.folders_to_reread(cache.area, pool.scanner.hasty_from)) is not None:
        with _unless_busy(cache):
            cache.refresh_folders(folders)
    return folders is not None


def look_ahead(areas: Sequence[Area]) -> None:
    scanner = pool_of(areas[0]).scanner
    scanner.look_ahead([area for area in areas if haste.folders_to_reread(area, scanner.hasty_from) is None])


@contextmanager
def _unless_busy(cache: Cache) -> Iterator[None]:
    """A session that may not wait makes do with a cache that another process is writing."""
    try:
        yield
    except sqlite3.Error as error:
        if cache.area.brain.context.may_wait or not is_busy(error) or not cache.is_built:
            raise


def is_indexed(area: Area) -> bool:
    return os.path.exists(cache_path(area))


def in_memory(area: Area) -> Cache:
    """Build an area's cache in memory, for an outside brain that must leave none in the home. The caller closes it."""
    cache = Cache(area, in_memory=True)
    cache.refresh(Scanner().folder_stamps([area])[0])
    return cache


def discard_if_damaged(area: Area) -> bool:
    """Check a cache through and through. Returns whether it had to go."""
    if not is_indexed(area):
        return False
    pool = pool_of(area)
    with suppress(sqlite3.Error, UnicodeDecodeError), closing(Cache(area)) as cache:
        if not ((opened := pool.open.get(area.key)) and None in opened.fresh and not opened.in_memory):
            cache.refresh(pool.scanner.folder_stamps([area])[0])
        if cache.is_sound(pool.scanner):
            return False
    discard(area)
    return True


def amend(area: Area, change: Callable[[Cache], None]) -> None:
    """Change a cache if there is one. One that cannot take the change is dropped, not left stale."""
    opened = pool_of(area).open.get(area.key)
    if opened and opened.in_memory:
        discard(area)
    elif opened or is_indexed(area):
        try:
            if _open(area).is_built:
                change(_open(area))
        except _FAILURES:
            discard(area)


def _open(area: Area, in_memory: bool = False) -> Cache:
    pool = pool_of(area)
    if area.key not in pool.open:
        spare = pool.warm.take(cache_path(area)) if pool.warm and not in_memory else None
        pool.open[area.key] = spare or Cache(area, in_memory)
    cache = pool.open[area.key]
    # One project can lie in two brains, on a machine that has its own while another shared it.
    if (cache.area.brain, cache.area.folder) != (area.brain, area.folder):
        cache.fresh.clear()
    cache.area = area
    return cache


def close(area: Area) -> None:
    """Close an area's cache, so that the next question scans its files again even if this session already has."""
    pool = pool_of(area)
    haste.forget(area)
    if pool.warm:
        pool.warm.note_scan(area, float("-inf"))
    if opened := pool.open.pop(area.key, None):
        opened.close()
