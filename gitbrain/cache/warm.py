"""What a server keeps between calls: its connections to the caches, and when it last looked at the files."""

from __future__ import annotations

import copy
import math
import os
import sys
import time
from contextlib import suppress

from gitbrain.cache.questions import Cache
from gitbrain.home.brain import Area

TRUSTED_SECONDS = 0.95
"""A hand edit may go unseen for this long."""


class Warm:
    def __init__(self) -> None:
        self._trusted_seconds = TRUSTED_SECONDS
        self._scanned: dict[str, float] = {}
        self._spare: dict[str, list[Cache]] = {}

    def is_scanned(self, area: Area) -> bool:
        return time.monotonic() - self._scanned.get(area.file(""), -math.inf) < self._trusted_seconds

    def note_scan(self, area: Area, began: float) -> None:
        self._scanned[area.file("")] = began

    def rescanning(self) -> Warm:
        """A Warm that shares this one's state but trusts no earlier scan, for hooks and background scans."""
        other = copy.copy(self)
        other._trusted_seconds = 0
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
