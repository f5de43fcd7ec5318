"""What a server keeps between calls: its connections to the caches, and when it last looked at the files."""

from __future__ import annotations

import copy
import math
import os
import sys
import time
from contextlib import suppress

from gitbrain.cache import scanner
from gitbrain.cache.questions import Cache
from gitbrain.home.brain import Area

TRUSTED_SECONDS = 0.95
"""A hand edit may go unseen for this long."""


_SCANNED_WHOLE = 300
"""Up to this many files, even a hook looks at each."""


class Warm:
    def __init__(self) -> None:
        self._trusted_seconds = TRUSTED_SECONDS
        self._is_hasty = False
        self._scanned: dict[str, float] = {}
        self._surveys: dict[str, scanner.Survey] = {}
        self._spare: dict[str, list[Cache]] = {}

    def refresh(self, cache: Cache) -> None:
        """Bring a cache level with its files, unless that was done a moment ago."""
        root, began = cache.area.file(""), time.monotonic()
        if cache.is_built and began - self._scanned.get(root, -math.inf) < self._trusted_seconds:
            return
        is_partial = self._is_hasty and cache.is_built and cache.counted("SELECT count(*) FROM files") > _SCANNED_WHOLE
        earlier = self._surveys.get(root) if is_partial else None
        found = scanner.survey(cache.area, earlier)
        if found is not earlier:
            cache.refresh(found.stamps)
        cache.fresh.add(None)
        if not cache.in_memory:
            self._surveys[root] = found
            if earlier is None:
                self._scanned[root] = began

    def is_scanned(self, area: Area) -> bool:
        return time.monotonic() - self._scanned.get(area.file(""), -math.inf) < self._trusted_seconds

    def forget_scan(self, area: Area) -> None:
        self._scanned.pop(area.file(""), None)
        self._surveys.pop(area.file(""), None)

    def rescanning(self, *, is_hasty: bool = False) -> Warm:
        """A Warm that shares this one's state but trusts no earlier scan.

        One that `is_hasty`, for hooks, leaves a large area's files that were edited in place to the background scan.
        """
        other = copy.copy(self)
        other._trusted_seconds, other._is_hasty = 0, is_hasty
        return other

    def take(self, path: str) -> Cache | None:
        """Take a spare connection to a cache, if any. Those whose file a purge or repair has deleted are closed."""
        with suppress(IndexError):
            while cache := self._spare.get(path, []).pop():
                with suppress(OSError):
                    if os.stat(path).st_ino == cache.inode:
                        cache.fresh.clear()
                        return cache
                cache.close()
        return None

    def give_back(self, path: str, cache: Cache) -> None:
        # Windows cannot delete a file that is open.
        if cache.in_memory or sys.platform == "win32":
            cache.close()
        else:
            self._spare.setdefault(path, []).append(cache)

    def cool(self) -> None:
        for path in list(self._spare):
            while cache := self.take(path):
                cache.close()
